"""How closely takes hit paths, key poses and pins that are taken from the test split, before and after clean-up."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from kinescore import Kinescore, KinescoreError
from kinescore.motion import features, travel
from kinescore.motion.features import FPS
from kinescore.motion.floor import soles
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import JOINT, Array
from kinescore.pipeline import route
from kinescore.pipeline.marks import pose_of
from kinescore.training import corpus

SECONDS, CLIPS = 4, 40
KEYS, PINNED, WAYPOINTS = [20, 60], np.arange(32, 53), [0, 20, 40, 60, 79]


def sharpest(motion: Motion, frames: Array) -> float:
    """The largest mean acceleration of the joints within two frames of these."""
    bends = norm(np.diff(motion.positions, 2, axis=0)).mean(1)
    return float(bends[np.add.outer(frames, np.arange(-3, 2)).clip(0, len(bends) - 1)].max())


def performed(model: Kinescore, text: str, **direction: Any) -> tuple[Motion, Motion]:
    """The generator's own output, started in the route's place and facing, and the finished take."""
    with mock.patch.object(route, "steered", wraps=route.steered) as steered:
        take = model.generate(text, duration=SECONDS, fps=FPS, seed=1, **direction)
    frames, way, _ = steered.call_args.args
    return travel.carried(features.to_motion(frames), way.facings[0], way.places[0])[: len(take.motion)], take.motion


def trials(true: Motion) -> dict[str, tuple[dict[str, Any], Any, Array]]:
    """For each control: the score's keys, where a motion has what they fix, and the frames where a jolt would show."""
    path = [[frame / FPS, *true.root[frame, ::2]] for frame in WAYPOINTS]

    def pinned(name: str, points: Any) -> tuple[dict[str, Any], Any, Array]:
        timed = np.column_stack([PINNED / FPS, points(true)]).tolist()
        return (
            {"path": path, "poses": [{"pin": name, "start": timed[0][0], "end": timed[-1][0], "point": timed}]},
            points,
            PINNED[[0, -1]],
        )

    def on_body(motion: Motion) -> Array:
        return features.points(features.from_motion(replace(motion, fps=FPS)))[KEYS]

    poses = {"poses": [pose_of(true, frame, frame / FPS) for frame in KEYS]}
    return {
        "Waypoints, a second apart": (
            {"path": path},
            lambda motion: motion.root[WAYPOINTS[1:], ::2],
            np.array(WAYPOINTS[1:-1]),
        ),
        "Two key poses": (poses, lambda motion: motion.positions[KEYS], np.array(KEYS)),
        "The same, against the body": (poses, on_body, np.array(KEYS)),
        "A hand pinned for 1 s, on a path": pinned("right_hand", lambda m: m.positions[PINNED, JOINT["right_hand"]]),
        "A foot pinned for 1 s, on a path": pinned("left_foot", lambda m: soles(m)[PINNED, 0, 1]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="for the corpus's cache")
    options = parser.parse_args()
    model = Kinescore(options.model)
    clips = [clip for clip in corpus.load(options.corpus, options.work)[0]["test"] if len(clip) >= SECONDS * FPS]
    found, chosen = defaultdict(list), clips[:: max(len(clips) // CLIPS, 1)][:CLIPS]
    for clip in chosen:
        true = features.to_motion(clip.versions[0, : SECONDS * FPS])
        actions = [b for b in clip.labels.tracks["action"] if b.start < clip.start / FPS + SECONDS / 2]
        for name, (direction, where, near) in trials(true).items():
            try:
                raw, final = performed(model, actions[-1].text if actions else "", **direction)
            except KinescoreError:
                continue
            misses = (100 * norm(where(motion) - where(true)).mean() for motion in (raw, final))
            found[name].append([*misses, sharpest(final, near) / sharpest(true, near)])
    print("| Control | Refused | Median miss before clean-up | Worst after it | Jolt, to the capture's |")
    for name, rows in found.items():
        (before, _, jolt), worst = np.median(rows, 0), np.max(rows, 0)[1]
        print(f"| {name} | {len(chosen) - len(rows)} | {before:.1f} cm | {worst:.2f} cm | {jolt:.2f} |")


if __name__ == "__main__":
    main()
