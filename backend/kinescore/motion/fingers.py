"""Hand poses. The capture has no fingers, so these are posed, not generated."""

from collections.abc import Mapping, Sequence

import numpy as np

from kinescore.motion.kinematics import smooth
from kinescore.motion.rotations import from_rotvec, unit
from kinescore.motion.skeleton import FINGERS, JOINT, Array

WRISTS = [JOINT[f"{name.partition('_')[0]}_wrist"] for name in FINGERS]
CHANGE = 0.06  # seconds
_FIST, _FLAT = (80, 100, 60), (0, 0, 0)
_CURLS = {
    "relaxed": [(14, 20, 10), (18, 26, 13), (26, 34, 17), (22, 30, 15), (8, 10, 10)],
    "open": [_FLAT] * 5,
    "fist": [_FIST] * 4 + [(25, 40, 50)],
    "point": [_FLAT] + [_FIST] * 3 + [(25, 40, 50)],
    "grip": [(45, 55, 35)] * 4 + [(25, 20, 25)],
}
"""Degrees at each joint of each digit."""
_KNUCKLES = [(0.09, 0, 0.025), (0.095, 0, 0.003), (0.08, 0, -0.037), (0.088, 0, -0.018), (0.025, -0.012, 0.025)]
_BONES = [(0.033, 0, 0), (0.034, 0, 0), (0.022, 0, 0), (0.03, 0, 0), (0.022, -0.006, 0.021)]
_LEFT = np.stack([_KNUCKLES, _BONES, np.multiply(_BONES, 0.8)], 1).reshape(-1, 3)
OFFSETS = np.concatenate([_LEFT, _LEFT * (-1, 1, 1)])
"""[30, 3], on the standard body, for files that need fingers."""
_TOWARDS = [(0, -1, 0)] * 4 + [(0.3, -0.6, -0.75)]  # which way each closes, on the left hand in the T-pose
_AXES = unit(np.cross(_BONES, _TOWARDS)).repeat(3, 0)


def posed(hands: Mapping[str, Sequence[tuple[float, float, str]]], frames: int, fps: float, cyclic: bool) -> Array:
    """[T, 30, 3, 3], each against its parent. A hand is relaxed but for its timed poses."""
    times, pad = np.arange(frames) / fps, int(3 * CHANGE * fps) + 1
    curls = np.tile(np.ravel(_CURLS["relaxed"]), (frames, 2, 1))
    for index, side in enumerate(("left", "right")):
        for start, end, pose in hands.get(side, ()):
            curls[(times > start - 1e-6) & (times < end + 1e-6), index] = np.ravel(_CURLS[pose])
    curls = smooth(np.pad(curls, ((pad, pad), (0, 0), (0, 0)), "wrap" if cyclic else "edge"), CHANGE * fps)[pad:-pad]
    return from_rotvec(np.radians(curls).reshape(frames, -1, 1) * np.concatenate([_AXES, _AXES * (1, -1, -1)]))
