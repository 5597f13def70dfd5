"""How closely the generator follows known frames, paths and pinned joints from the test split, before any clean-up."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from kinescore.body.manner import Manner, scaled
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import JOINT, Array
from kinescore.nets import controls
from kinescore.nets.controls import COURSE, PINNED, POINTS, STEPS
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import SLOTS, STRIDE
from kinescore.pipeline.sampling import Brief, sample
from kinescore.pipeline.text import TextEncoder
from kinescore.training import corpus

LENGTH = 20  # steps
CLIPS = 40
MIDDLE = STRIDE * np.arange(LENGTH) + STRIDE // 2
PIN, KEY, KNOWN = np.arange(8, 13), 10, 5
WRIST = JOINT["right_wrist"]
PLAIN = scaled(Manner())[None]


def path_miss(made: Array, true: Array) -> float:
    """The mean distance on the floor, once the take is turned about its start to fit best."""
    ours, theirs = (features.travel(frames)[1] @ (1, 1j) for frames in (made, true))
    return float(np.abs(ours * np.exp(1j * np.angle(np.vdot(ours, theirs))) - theirs).mean())


def misses(networks: Networks, words: list[Array], true: Array) -> dict[str, tuple[float, float]]:
    """For each control, the miss in metres with it and without it."""
    slots = np.zeros((LENGTH, SLOTS), np.int64)
    slots[:, 0], truth = 1, controls.of(true, 0.25)[MIDDLE]

    def made(*given: tuple[object, object], known: Array | None = None) -> Array:
        told = controls.free(LENGTH)
        for place in given:
            told[place] = truth[place]
        return networks.decode(sample(networks, Brief(words, slots, told, known), 1)[None], PLAIN)[0]

    def in_world(frames: Array) -> float:
        ours, theirs = (features.to_motion(f).positions[MIDDLE[PIN], WRIST] for f in (frames, true))
        return float(norm(ours - theirs).mean())

    def on_body(frames: Array, at: Array, joints: list[int]) -> float:
        return float(norm(features.points(frames[at]) - features.points(true[at]))[:, joints].mean())

    known = networks.encode(true[None], PLAIN)[0].copy()
    known[KNOWN:-KNOWN] = np.nan
    beside = np.array([KNOWN * STRIDE + 1, -KNOWN * STRIDE - 2])
    wrist = POINTS.start + 3 * PINNED.index(WRIST)
    pinned = made((slice(None), STEPS), (PIN, slice(wrist, wrist + 3)))
    trials = {
        "Path": (made((slice(None), COURSE)), lambda frames: path_miss(frames, true)),
        "Key pose": (made((KEY, POINTS)), lambda frames: on_body(frames, MIDDLE[[KEY]], PINNED)),
        "Pinned wrist, against the body": (pinned, lambda frames: on_body(frames, MIDDLE[PIN], [WRIST])),
        "Pinned wrist, in the world": (pinned, in_world),
        "Joints 0.1 s from known frames": (made(known=known), lambda frames: on_body(frames, beside, PINNED)),
    }
    free = made()
    return {name: (miss(frames), miss(free)) for name, (frames, miss) in trials.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="for the corpus's cache")
    options = parser.parse_args()
    networks, encoder = Networks(options.model, "auto"), TextEncoder()
    clips = [clip for clip in corpus.load(options.corpus, options.work)[0]["test"] if len(clip) >= 4 * FPS]
    found = defaultdict(list)
    for clip in clips[:: max(len(clips) // CLIPS, 1)][:CLIPS]:
        true = clip.versions[0, : LENGTH * STRIDE].astype(np.float32)
        for name, pair in misses(networks, encoder(clip.labels.captions[:1]), true).items():
            found[name].append(pair)
    print("| Control | Median miss | Without the control |")
    for name, pairs in found.items():
        print("| {} | {:.1f} cm | {:.1f} cm |".format(name, *100 * np.median(pairs, 0)))


if __name__ == "__main__":
    main()
