"""Bone transforms as Blender keys them: [..., 10], a location, a rotation in the bone's own mode, and a scale."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.errors import KinescoreError
from kinescore.motion.rotations import continuous_eulers, continuous_quaternions, from_rotvec, norm, to_rotvec, unit
from kinescore.motion.skeleton import Array

LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
CHANNELS = (LOCATION, ROTATION, SCALE)


def at_rest(modes: Sequence[str]) -> Array:
    """[B, 10]"""
    rotations = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, 0, 1, 0)}
    return np.array([(0, 0, 0, *rotations.get(mode, (0, 0, 0, 0)), 1, 1, 1) for mode in modes], "f").reshape(-1, 10)


def matrices(values: Array, mode: str) -> Array:
    """[T, 3, 3], from [T, 4]. An Euler rotation leaves its fourth number unused."""
    if not np.isfinite(values).all() or (mode == "QUATERNION" and not norm(values).all()):
        raise KinescoreError("a bone's rotation is not a number, or is a quaternion of length 0")
    if mode == "QUATERNION":
        return Rotation.from_quat(values, scalar_first=True).as_matrix()
    if mode == "AXIS_ANGLE":
        return from_rotvec(unit(values[:, 1:]) * values[:, :1])
    return Rotation.from_euler(mode.lower(), values[:, ["XYZ".index(axis) for axis in mode]]).as_matrix()


def values(rotations: Array, mode: str) -> Array:
    """[T, ..., 4], with no jump from one frame to the next."""
    if mode == "QUATERNION":
        return continuous_quaternions(rotations)
    if mode == "AXIS_ANGLE":
        turns = to_rotvec(rotations)
        return np.concatenate([norm(turns)[..., None], unit(turns)], -1)
    angles = continuous_eulers(rotations, mode.lower())
    return np.concatenate([angles[..., [mode.index(axis) for axis in "XYZ"]], 0 * angles[..., :1]], -1)


def near(new: Array, old: Array, mode: str) -> Array:
    """[T, 4], written in the way that lies nearest to `old` on the first frame where that is not NaN."""
    frame = np.isnan(old[:, 0]).argmin()
    if mode == "AXIS_ANGLE" or np.isnan(old[frame, 0]):
        return new
    if mode == "QUATERNION":
        return new if new[frame] @ old[frame] >= 0 else -new
    middle = np.array([axis == mode[1] for axis in "XYZ "])
    twin = np.where(middle, -new, new) + np.pi * (np.arange(4) < 3)
    ways = [way + 2 * np.pi * np.round((old[frame] - way[frame]) / (2 * np.pi)) for way in (new, twin)]
    return min(ways, key=lambda way: norm(way[frame] - old[frame]))
