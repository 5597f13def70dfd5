"""A body's way over the floor, apart from its sway. Places on the floor are complex: z + ix, so angles are headings."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from kinescore.motion.features import heading
from kinescore.motion.floor import soles
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, from_rotvec, inverse, rotate, to_rotvec
from kinescore.motion.skeleton import Array

SWAY = 0.4  # seconds; what is quicker than this is not travel


def flat(points: Array) -> Any:
    return points[..., 2] + 1j * points[..., 0]


def spatial(places: Array) -> Array:
    return np.stack([places.imag, np.zeros(places.shape), places.real], -1)


def steady(signal: Array, frames: float) -> Array:
    """A blur that keeps both ends where they are, and a steady rate steady."""
    pad = int(3 * frames) + 1
    longer = np.pad(signal, [(pad, pad)] + [(0, 0)] * (signal.ndim - 1), "reflect", reflect_type="odd")
    return smooth(longer, frames)[pad:-pad]


def travel(motion: Motion) -> Array:
    """[T, 3]: from where it starts."""
    way = steady(motion.root * (1, 0, 1), SWAY * motion.fps)
    return way - way[0]


def treadmill(motion: Motion) -> Array:
    """[T, 3]: the travel that was taken out of a motion in place, as its lower foot tells it."""
    if len(motion) < 2:
        return np.zeros((1, 3))
    points = soles(motion).reshape(len(motion), -1, 3)
    lowest = np.gradient(points, axis=0)[np.arange(len(motion)), points[..., 1].argmin(1)] * (1, 0, 1)
    steps = -smooth(median_filter(lowest, (round(2 * SWAY * motion.fps) | 1, 1)), SWAY * motion.fps / 2)
    return steps.cumsum(0) - steps[0]


def placed(motion: Motion, turns: Array | float, root: Array) -> Motion:
    """Turned about the vertical by radians, and with this root."""
    rotations = motion.rotations.copy()
    rotations[:, 0] = about(Y, np.asarray(turns)) @ rotations[:, 0]
    return replace(motion, root=root, rotations=rotations)


def carried(motion: Motion, turn: float, place: complex) -> Motion:
    """The whole motion, turned about its first frame, which then stands at a place."""
    about_first = motion.root - motion.root[0] * (1, 0, 1)
    return placed(motion, turn, rotate(about(Y, np.array(turn)), about_first) + spatial(np.array(place)))


def cycled(motion: Motion, period: int, shift: Array, pad: int) -> Motion:
    """The first `period` frames, continued for `pad` more at each end. Each cycle is carried on by [3] metres."""
    cycles, frames = np.divmod(np.arange(-pad, period + pad), period)
    return replace(motion, root=motion.root[frames] + cycles[:, None] * shift, rotations=motion.rotations[frames])


def next_cycle(motion: Motion) -> Array:
    """[3]: how far on a loop's next cycle starts, as its first and last steps tell."""
    first, second, before_last, last = motion.root[[0, 1, -2, -1]]
    return (last - first + (second - first + last - before_last) / 2) * (1 - Y)


def closed(motion: Motion) -> Motion:
    """With its last pose made its first, by a correction that is spread over all frames."""
    share = np.linspace(0, 1, len(motion))[:, None]
    turns = to_rotvec(motion.rotations[0] @ inverse(motion.rotations[-1]))
    root = motion.root + share * (motion.root[0] - motion.root[-1]) * Y
    return replace(motion, root=root, rotations=from_rotvec(share[..., None] * turns) @ motion.rotations)


def root_bone(motion: Motion, floor: float = 0) -> tuple[Array, Array]:
    """[T, 3] and [T] radians: where a bone on the floor under the body is, and which way it faces."""
    return travel(motion) + motion.root[0] * (1, 0, 1) + floor * Y, steady(heading(motion), SWAY * motion.fps)
