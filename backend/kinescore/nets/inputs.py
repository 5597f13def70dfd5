"""The generator's inputs other than text, made the same way in training and in use. No torch."""

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets.shapes import LATENT

REACH = 24
"""Steps each way that a step attends to. It is the same in a take of any length."""
SHARED_NOISE = 0.15
LONGEST_CROP = 64
"""Steps. A longer take is not told how far through it is."""


def noise(random: np.random.Generator, steps: int) -> Array:
    """[steps, LATENT]. A longer take starts with the same numbers.

    Part of it is shared by all steps. That part settles what lasts through a performance, such as its posture
    or the hand that it uses, so one seed stays one performance at any tempo.
    """
    drawn = random.standard_normal((1 + steps, LATENT), np.float32)
    return mixed(drawn[0], drawn[1:])


def mixed(shared: Array, own: Array) -> Array:
    return SHARED_NOISE**0.5 * shared + (1 - SHARED_NOISE) ** 0.5 * own


def place(step: Array, steps: Array | int) -> Array:
    """[..., PLACE]: how far through its take each step is, and how near to either end."""
    waves = [np.cos(np.pi * turns * (step + 0.5) / steps) * (steps <= LONGEST_CROP) for turns in (1, 2, 3, 4)]
    return np.stack([*waves, np.exp(-step / 2), np.exp((step + 1 - steps) / 2)], -1).astype(np.float32)


def visible(takes: Array, reach: int = REACH) -> Array:
    """[..., N, N]: which steps see each other, given the take [..., N] that each is in."""
    step = np.arange(takes.shape[-1])
    return (takes[..., None] == takes[..., None, :]) & (np.abs(step[:, None] - step) <= reach)


def owners(lengths: Array) -> Array:
    """[P, M]: 1 where a prompt owns a token, for prompts of these lengths laid end to end."""
    return np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)
