"""Corrections that are exact on some frames and fade smoothly away on the others."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import from_rotvec, inverse, to_rotvec
from kinescore.motion.skeleton import Array


def bands(frames: int, reach: float) -> Array:
    """[3, frames]: the diagonal and the two bands below it, of  reach^4 * acceleration^2 + value^2."""
    ease, bend = np.zeros((3, frames)), np.full(max(frames - 2, 0), reach**4)
    ease[0] = 1
    if len(bend):
        ease[0] += np.convolve(bend, [1, 4, 1])
        ease[1, :-1] = np.convolve(bend, [-2, -2])
        ease[2, :-2] = bend
    return ease


def solved(system: Array, pull: Array, fixed: Array) -> Array:
    """The [T, C] that minimises a banded system, and equals `fixed` in the rows where that is not NaN."""
    held = ~np.isnan(fixed[:, 0])
    firm, system = held * 1e8 * system[0].max(), system.copy()
    system[0] += firm
    return solveh_banded(system[: len(held)], pull + firm[:, None] * np.nan_to_num(fixed), lower=True)


def eased(fixed: Array, reach: float) -> Array:
    """Fill the NaN rows of [T, C]. It leaves a given stretch at that stretch's own slope, and fades over 3 reaches."""
    if np.isnan(fixed).all():
        return np.zeros_like(fixed)
    return solved(bands(len(fixed), reach), np.zeros_like(fixed), fixed)


def meet(motion: Motion, target: Motion, held: Array, seconds: float) -> Motion:
    """The motion with the target's own numbers wherever [T, 24] holds. The pelvis's column holds the root too."""
    if not held.any():
        return motion
    reach, rotations = seconds * motion.fps, motion.rotations.copy()
    for mask in np.unique(held[:, held.any(0)], axis=1).T:
        joints = np.flatnonzero((held == mask[:, None]).all(0))
        turns = np.full((len(motion), len(joints), 3), np.nan)
        turns[mask] = to_rotvec(inverse(rotations[mask][:, joints]) @ target.rotations[mask][:, joints])
        rotations[:, joints] @= from_rotvec(eased(turns.reshape(len(mask), -1), reach).reshape(turns.shape))
    rotations[held] = target.rotations[held]
    root = motion.root + eased(np.where(held[:, :1], target.root - motion.root, np.nan), reach)
    return replace(motion, root=np.where(held[:, :1], target.root, root), rotations=rotations)
