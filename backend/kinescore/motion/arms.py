"""Putting a hand on a point."""

from dataclasses import replace

import numpy as np

from kinescore.motion.easing import eased
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import from_rotvec, inverse, norm, rotate, swing, unit
from kinescore.motion.skeleton import JOINT, PARENTS, Array, pair

EASE = 0.12  # seconds
FOLDED, STRAIGHTEST = 0.33, 0.985  # of the arm's length
LEANS = {"spine1": 0.25, "spine2": 0.2, "collar": 0.2}  # radians that each may give, in each of a few rounds


def hold(motion: Motion, points: Array) -> Motion:
    """The hand joints at [T, side, 3], where that is not NaN. Beyond an arm's reach, the back and the collar help."""
    held = np.flatnonzero(~np.isnan(points[..., 0]).all(0))
    for _ in range(3):
        for side in held:
            motion = _lean(motion, ("left", "right")[side], points[:, side])
    for side in held:
        misses = points[:, side] - motion.positions[:, pair("hand")[side]]
        motion = shifted(motion, ("left", "right")[side], eased(misses, EASE * motion.fps))
    return motion


def _arm(side: str) -> list[int]:
    return [JOINT[f"{side}_{kind}"] for kind in ("shoulder", "elbow", "wrist", "hand")]


def _turned(motion: Motion, joint: int, turns: Array) -> Motion:
    """By rotation vectors in the world."""
    rotations = motion.rotations.copy()
    rotations[:, joint] = inverse(motion.world[:, PARENTS[joint]]) @ from_rotvec(turns) @ motion.world[:, joint]
    return replace(motion, rotations=rotations)


def _lean(motion: Motion, side: str, points: Array) -> Motion:
    shoulder, elbow, _, hand = _arm(side)
    for name, most in LEANS.items():
        joint, at = JOINT.get(name) or JOINT[f"{side}_{name}"], motion.positions
        length = norm(at[:, elbow] - at[:, shoulder]) + norm(at[:, hand] - at[:, elbow])
        way = points - at[:, shoulder]
        lacking = norm(way) - np.clip(norm(way), FOLDED * length, STRAIGHTEST * length)
        if not (np.abs(lacking) > 1e-4).any():
            break
        axis = np.cross(at[:, shoulder] - at[:, joint], unit(way))
        turns = unit(axis) * np.clip(lacking / (norm(axis) + 0.02 * motion.skeleton.size), -most, most)[:, None]
        motion = _turned(motion, joint, eased(turns, 1.5 * EASE * motion.fps))
    return motion


def shifted(motion: Motion, side: str, shifts: Array) -> Motion:
    """With a hand moved by [T, 3]. The elbow bends in its own plane, and the wrist keeps its own bend."""
    joints = _arm(side)
    shoulder, elbow, _, hand = np.moveaxis(motion.positions[:, joints], 1, 0)
    upper, lower, way = elbow - shoulder, hand - elbow, hand + shifts - shoulder
    cosine = (norm(way) ** 2 - norm(upper) ** 2 - norm(lower) ** 2) / (2 * norm(upper) * norm(lower))
    # An arm that is all but straight has no plane of its own, and takes the one that an elbow bends in.
    usual = motion.world[:, joints[0], :, 1] * (-0.3 if side == "left" else 0.3) * np.tanh(norm(shifts) / 0.05)[:, None]
    axis = unit(np.cross(upper, np.cross(swing(upper, lower) + usual, upper)))
    wanted = (
        rotate(from_rotvec(axis * np.arccos(np.clip(cosine, -0.9, 1))[:, None]), unit(upper)) * norm(lower)[:, None]
    )
    return _turned(_turned(motion, joints[1], swing(lower, wanted)), joints[0], swing(upper + wanted, way))
