"""People dawdle on a small capture stage. Their walks are brought up to the pace that the words mean."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinescore.body.manner import Manner
from kinescore.labels import measured, wording
from kinescore.motion import features
from kinescore.motion.features import FPS, STEP, TURN
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import ANKLES, Array
from kinescore.score import Block
from kinescore.training.scenes import Focus, Scene, names_of, pace_of, pace_weight
from kinescore.training.warp import warp

QUICKEST, LONGEST_STRIDE = 1.4, 1.2  # the most that a walk's cadence and stride are raised by
LOOPED = 13 * FPS  # frames


def paced(scene: Scene, random: np.random.Generator) -> Iterator[Scene]:
    for action in scene.written["action"]:
        frames, names = scene.cut(action.start, action.end), names_of(action.text)
        if len(frames) < 1.8 * FPS:
            continue
        for pace in sorted({pace for _, name in names if (pace := pace_of(name))}):
            if (walk := _at_pace(frames, *pace * random.normal(1, 0.02, 2))) is not None:
                yield _named(walk, scene.manner, [n for n in names if pace_of(n[1]) == pace])


def _at_pace(frames: Array, cadence: float, stride: float) -> Array | None:
    lead = np.subtract(*features.points(frames)[:, ANKLES, 2].T)
    spectrum = np.abs(np.fft.rfft((lead - lead.mean()) * np.hanning(len(lead)), 4096))
    own_cadence = max(120 * np.fft.rfftfreq(4096, 1 / FPS)[spectrum.argmax()], 1)
    own_stride = np.median(norm(frames[:, STEP])) * FPS * 120 / own_cadence
    if not 0.85 < cadence / own_cadence < QUICKEST or own_stride < 0.7 * stride:
        return None
    motion = replace(features.to_motion(frames), fps=FPS * cadence / own_cadence).resampled(FPS)
    motion = warp(motion, Manner(stride=float(np.clip(stride / own_stride, 1, LONGEST_STRIDE))))
    return _looped(features.from_motion(motion))


def _looped(frames: Array) -> Array:
    """Whole strides, repeated, if some are alike enough. Or only slow walks would fill a long take."""
    poses = np.hstack([frames[:-1], 2 * np.diff(frames, axis=0)])
    poses[:, STEP] *= 20
    starts, ends = np.triu_indices(len(poses), int(0.85 * FPS))
    gaps = norm(poses[starts] - poses[ends])
    if not len(gaps) or gaps[best := (gaps / (ends - starts) ** 0.5).argmin()] > 0.75:
        return frames
    start, end = starts[best], ends[best]
    cycle = frames[start:end] + np.linspace(0, frames[start] - frames[end], end - start, endpoint=False)
    if abs(turn := cycle[:, TURN].mean()) * FPS < 0.15:  # a slight veer would add up to a curve
        cycle[:, TURN] -= turn
    return np.resize(cycle, (LOOPED, features.SIZE)).astype(np.float32)


def _named(frames: Array, manner: Array, names: list[tuple[str, str]]) -> Scene:
    whole = (0, len(frames) / FPS)
    walk = Scene(frames, manner, {"action": [Block(*whole, names[0][1])]}, measured.label(features.to_motion(frames)))
    for kind, name in names:
        weight = pace_weight(walk, Block(*whole, name))
        walk.foci.append(Focus(kind, whole, whole, wording.of_action(name), ("action",), weight))
    return walk
