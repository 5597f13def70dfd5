"""Keeping an edited body human: joints within their ranges, and hands out of the trunk."""

from dataclasses import replace

import numpy as np

from kinescore.motion import arms
from kinescore.motion.floor import envelope
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import from_rotvec, norm, to_rotvec, unit
from kinescore.motion.skeleton import JOINT, NAMES, Array, pair, without_side

_SPINE = (-25, -30, -25), (45, 30, 25)
_RANGES = {
    "collar": ((-30, -35, -25), (30, 30, 45)),
    "shoulder": ((-110, -135, -110), (110, 70, 100)),
    "elbow": ((-110, -150, -70), (110, 0, 70)),
    "wrist": ((-100, -45, -80), (100, 45, 80)),
    "hip": ((-135, -55, -30), (40, 55, 70)),
    "knee": ((0, -30, -20), (155, 30, 20)),
    "ankle": ((-40, -40, -35), (60, 40, 35)),
}
"""Degrees about the T-pose's axes, on the left side."""
_SOLIDS = {
    ("pelvis", "spine3"): 0.15,
    ("spine3", "neck"): 0.13,
    ("left_hip", "left_knee"): 0.1,
    ("right_hip", "right_knee"): 0.1,
}
"""Metres from a bone that a palm cannot be within, on the standard body."""


def within_range(motion: Motion, source: Motion, joints: list[int]) -> Motion:
    """A joint may go as far as any human's, or as far as it went in the source."""
    mirrors = np.array([(1, -1, -1) if NAMES[joint].startswith("right") else (1, 1, 1) for joint in joints])
    low, high = np.radians([_RANGES.get(without_side(NAMES[joint]), _SPINE) for joint in joints]).swapaxes(0, 1)
    turns, own = (to_rotvec(each.rotations[:, joints]) * mirrors for each in (motion, source))
    under, over = np.minimum(low, own.min(0)) - turns, turns - np.maximum(high, own.max(0))
    if max(under.max(), over.max()) < 1e-6:
        return motion
    turns += envelope(np.maximum(under, 0), motion.fps, 0.04) - envelope(np.maximum(over, 0), motion.fps, 0.04)
    rotations = motion.rotations.copy()
    rotations[:, joints] = from_rotvec(turns * mirrors)
    return replace(motion, rotations=rotations)


def _depths(motion: Motion, side: int) -> tuple[Array, Array]:
    """[T] and [T, 3]: how deep a hand is in the body, and the way out."""
    at, hand = motion.positions, motion.positions[:, pair("hand")[side], None]
    starts, ends = (at[:, [JOINT[bone[end]] for bone in _SOLIDS]] for end in (0, 1))
    along = np.clip(((hand - starts) * (ends - starts)).sum(-1) / norm(ends - starts) ** 2, 0, 1)
    ways = hand - starts - along[..., None] * (ends - starts)
    depths = np.maximum(motion.skeleton.size * np.array(list(_SOLIDS.values())) - norm(ways), 0)
    return depths.max(1), (unit(ways) * (depths[..., None] + 1e-6 * np.eye(len(_SOLIDS))[0, :, None])).sum(1)


def hands_clear(motion: Motion, source: Motion, sides: list[int]) -> Motion:
    """No deeper in the body than they ever were in the source."""
    for side in sides:
        depth, way = _depths(motion, side)
        if (excess := np.maximum(depth - _depths(source, side)[0].max() - 0.002, 0)).any():
            push = unit(smooth(way, 0.1 * motion.fps)) * envelope(excess, motion.fps)[:, None]
            motion = arms.shifted(motion, ("left", "right")[side], push)
    return motion
