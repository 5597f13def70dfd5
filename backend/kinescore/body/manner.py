"""How a person's movement differs from the capture's, in the terms that the codec is conditioned on."""

from typing import NamedTuple

import numpy as np

from kinescore.motion.skeleton import Array


class Manner(NamedTuple):
    """The defaults change nothing. Lengths are on the standard body, and angles in degrees."""

    gender: float = 0.5
    """From 0, female, to 1, male. Learnt from capture; all the others are learnt from warped copies of it."""
    stride: float = 1.0
    joint_range: float = 1.0
    arm_swing: float = 1.0
    stoop: float = 0.0
    step_width: float = 0.0
    arms_out: float = 0.0


LEAST = Manner(gender=0, stride=0.7, joint_range=0.7, arm_swing=0.5, stoop=-3, step_width=-0.03, arms_out=-3)
MOST = Manner(gender=1, stride=1.3, joint_range=1.2, arm_swing=1.5, stoop=16, step_width=0.08, arms_out=12)
"""With LEAST, the range that the codec is trained on."""


def scaled(manner: Manner | Array) -> Array:
    """What the networks take: 0 for no change, and a span of 2 over the trained range."""
    return (2 * (np.asarray(manner) - Manner()) / np.subtract(MOST, LEAST)).astype(np.float32)
