"""Batched 3x3 rotation matrices, with any leading shape."""

import warnings

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.motion.skeleton import Array

X, Y, Z = np.eye(3)


def norm(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(norm(vectors), 1e-12)[..., None]


def rotate(matrices: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def inverse(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def from_rotvec(rotvecs: Array) -> Array:
    return Rotation.from_rotvec(rotvecs.reshape(-1, 3)).as_matrix().reshape(*rotvecs.shape, 3)


def about(axis: Array, angles: Array) -> Array:
    """Right-handed turns about a unit axis, in radians."""
    return from_rotvec(np.asarray(angles)[..., None] * axis)


def swing(source: Array, target: Array) -> Array:
    """The rotation vectors of the shortest turns that take one direction to another."""
    axis = np.cross(source, target)
    return unit(axis) * np.arctan2(norm(axis), (source * target).sum(-1))[..., None]


def from_axes(x: Array, y: Array) -> Array:
    """The rotations whose first two columns lie nearest to x and y, with neither preferred."""
    x, y = unit(x), unit(y)
    middle, across = unit(x + y), unit(x - y)
    x, y = (middle + across) / np.sqrt(2), (middle - across) / np.sqrt(2)
    return np.stack([x, y, np.cross(x, y)], -1)


def flat(matrices: Array) -> Rotation:
    """One scipy Rotation over all leading axes."""
    return Rotation.from_matrix(matrices.reshape(-1, 3, 3), assume_valid=True)


def to_rotvec(matrices: Array) -> Array:
    return flat(matrices).as_rotvec().reshape(matrices.shape[:-1])


def continuous_quaternions(matrices: Array) -> Array:
    """[T, ..., 4] as (w, x, y, z), signed so that each frame is on the same side as the one before."""
    quaternions = flat(matrices).as_quat(canonical=True, scalar_first=True).reshape(*matrices.shape[:-2], 4)
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True) < 0, -1, 1)
    quaternions[1:] *= np.cumprod(flips, axis=0)
    return quaternions


def continuous_eulers(matrices: Array, order: str) -> Array:
    """[T, ..., 3] radians in scipy's order, with no jump between frames that a player would show as a spin."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # in gimbal lock, any answer is right
        angles = flat(matrices).as_euler(order).reshape(matrices.shape[:-1])
    twins = angles * (1, -1, 1) + np.pi

    def distance(a: Array, b: Array) -> Array:
        return np.abs((a - b + np.pi) % (2 * np.pi) - np.pi).sum(-1)

    swaps = distance(twins[1:], angles[:-1]) < distance(angles[1:], angles[:-1])
    angles[1:] = np.where(np.cumsum(swaps, axis=0)[..., None] % 2, twins[1:], angles[1:])
    return np.unwrap(angles, axis=0)


def mean_rotation(matrices: Array) -> Array:
    """Over the first axis."""
    return from_axes(matrices[..., 0].mean(0), matrices[..., 1].mean(0))
