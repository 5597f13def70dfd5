"""Labelled stretches of motion, at the three levels that are evaluated."""

from typing import NamedTuple

import numpy as np

from kinescore.motion.features import FPS
from kinescore.motion.skeleton import Array
from kinescore.nets.shapes import STRIDE
from kinescore.score import TRACKS, Block
from kinescore.training.scenes import Scene, Tracks

LEVELS = ("sequence", *TRACKS)
PATCHES = 24
SHORTEST = 0.5  # seconds


class Segment(NamedTuple):
    scene: int
    level: str
    block: Block


def tracks_of(scene: Scene) -> Tracks:
    """The written labels, and for the trajectory, if it has none, the measured ones."""
    return scene.written | {"trajectory": scene.written.get("trajectory") or scene.measured["trajectory"]}


def captions_of(scene: Scene) -> list[str]:
    return next((focus.captions for focus in scene.foci if focus.kind == "caption"), [])


def segments(scenes: list[Scene]) -> list[Segment]:
    found = []
    for index, scene in enumerate(scenes):
        tracks = tracks_of(scene) | {"sequence": [Block(0, scene.seconds, text) for text in captions_of(scene)[:1]]}
        found += [
            Segment(index, level, b) for level, blocks in tracks.items() for b in blocks if b.end - b.start >= SHORTEST
        ]
    return found


def patches(frames: Array, start: float, end: float) -> Array:
    """[PATCHES, STRIDE, features.SIZE]: glimpses at their own speed, spread evenly over a span of any length."""
    firsts = np.linspace(start * FPS, end * FPS - STRIDE, PATCHES).round().astype(int)
    return frames.take(firsts[:, None] + np.arange(STRIDE), 0, mode="clip")
