"""Motions to test with, and measurements that share no code with what they check."""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import ANKLES, HIPS, KNEES, STANDARD, TOES

COMMAND = str(Path(sys.executable).with_name("kinescore"))


def wiggle(seed, frames=30, fps=20, size=0.5):
    """Smooth random motion. Toes and hands stay still, as they do in the model's."""
    random = np.random.default_rng(seed)
    curves = gaussian_filter1d(random.normal(size=(frames, 25, 3)), 4, axis=0) * 4 * size
    curves[:, [10, 11, 22, 23]] = 0
    rotations = Rotation.from_rotvec(curves[:, :24].reshape(-1, 3)).as_matrix().reshape(frames, 24, 3, 3)
    return Motion(STANDARD, curves[:, 24] * 0.3 + (0, 1, 0), rotations, fps)


def skate(motion):
    """Metres a second of the slower toe, on a standard-sized body, in each frame where one is down."""
    toes = motion.positions[:, TOES] / motion.skeleton.size
    speeds = np.linalg.norm(np.diff(toes[..., ::2], axis=0), axis=-1) * motion.fps
    slower = np.where(toes[1:, :, 1] < 0.04, speeds, np.inf).min(1)
    return slower[np.isfinite(slower)]


def knee_angles(motion):
    thigh, shin = (motion.positions[:, b] - motion.positions[:, a] for a, b in ((HIPS, KNEES), (KNEES, ANKLES)))
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=-1), (thigh * shin).sum(-1)))


def speed(motion):
    return np.linalg.norm(motion.root[-1, ::2] - motion.root[0, ::2]) * motion.fps / (len(motion) - 1)


def cadence(motion):
    """Steps a minute, from the strongest rhythm of one thigh against the other."""
    swing = motion.rotations[:, HIPS[0], 2, 1] - motion.rotations[:, HIPS[1], 2, 1]
    spectrum = np.abs(np.fft.rfft((swing - swing.mean()) * np.hanning(len(swing)), 8192))
    return 120 * np.fft.rfftfreq(8192, 1 / motion.fps)[spectrum.argmax()]


def lean(motion):
    """The trunk's mean forward tilt in degrees, for a body that faces +Z."""
    _, up, ahead = (motion.positions[:, 12] - motion.positions[:, 0]).mean(0)
    return np.degrees(np.arctan2(ahead, up))


def seam(motion):
    """The acceleration where a loop wraps, against the largest elsewhere. Its travel is taken as going on."""
    points = motion.positions - motion.root[:, None] * (1, 0, 1)
    bends = np.linalg.norm(np.diff(points, 2, axis=0, append=points[:2]), axis=-1).mean(1)
    return bends[-2:].max() / bends[:-2].max()
