"""What is usual at each age, and the tempo and manner that follow from it.

Cadence and stride are published norms for a comfortable walk (see docs/attributes.md). Heights and the trends of
posture are round figures of our own. All are joined by monotone cubics, so nothing jumps between ages.
"""

from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from kinescore.body.manner import LEAST, MOST, Manner
from kinescore.motion.skeleton import STANDARD

# What a plain walk from the shipped model measures with no attributes, on the standard body.
PLAIN_CADENCE = 111.5  # steps a minute
PLAIN_STRIDE = 1.445  # metres


class _ByAge:
    def __init__(self, table: dict[float, Any]) -> None:
        """From ages to one value, or to a female and a male one."""
        self._curve = PchipInterpolator(list(table), [np.broadcast_to(value, 2) for value in table.values()])

    def __call__(self, age: float, gender: float = 0.5) -> float:
        return float(self._curve(age) @ (1 - gender, gender))


CADENCE = _ByAge(
    {5: 140, 7: 133, 10: 123, 12.5: 115, 24: (116, 106), 35: (118, 106), 55: (116, 106), 65: (114, 107)}
    | {72: (113, 102), 82: (110, 103), 87: (108, 102), 90: (107, 102)}
)
STRIDE = _ByAge(
    {5: 1.09, 7: 1.2, 10: 1.35, 12.5: 1.45, 24: (1.42, 1.5), 35: (1.38, 1.53), 55: (1.38, 1.56), 65: (1.33, 1.46)}
    | {72: (1.23, 1.39), 82: (1.11, 1.31), 87: (1.09, 1.19), 90: (1.07, 1.15)}
)
HEIGHT = _ByAge(
    {5: 1.1, 7: 1.22, 10: 1.39, 12.5: (1.54, 1.52), 15: (1.62, 1.7), 19: (1.64, 1.77), 45: (1.64, 1.77)}
    | {90: (1.56, 1.7)}
)
JOINT_RANGE = _ByAge({5: 1.0, 20: 1.0, 50: 1.0, 70: 0.93, 90: 0.84})
ARM_SWING = _ByAge({5: 1.3, 12: 1.15, 20: 1.05, 50: 1.05, 70: 0.85, 90: 0.6})
STOOP = _ByAge({5: 0, 50: 0, 70: 4.5, 90: 13})
STEP_WIDTH = _ByAge({5: 0.025, 14: (-0.005, 0.005), 55: (-0.01, 0.01), 90: (0.03, 0.045)})
ARMS_OUT = _ByAge({5: 4, 14: (2, 0), 60: (3, 1), 90: (4, 3)})


def tempo(age: float, gender: float, height: float) -> float:
    """How much faster than the capture a person moves. Limbs swing like pendulums, so longer ones are slower."""
    return CADENCE(age, gender) / PLAIN_CADENCE * (HEIGHT(age, gender) / height) ** 0.5


def manner(age: float, gender: float, leg_share: float, build: float) -> Manner:
    """`leg_share` is thigh plus shin over height, and `build` is weight over the usual weight."""
    heavy = max(build - 1, 0)
    stride = STRIDE(age, gender) * STANDARD.leg / (leg_share * HEIGHT(age, gender)) / PLAIN_STRIDE
    wanted = Manner(
        gender=gender,
        stride=stride * (1 - 0.1 * heavy),
        joint_range=JOINT_RANGE(age) * (1 - 0.1 * heavy),
        arm_swing=ARM_SWING(age),
        stoop=STOOP(age),
        step_width=STEP_WIDTH(age, gender) + 0.05 * (build - 1),
        arms_out=ARMS_OUT(age, gender) + 11 * (build - 1),
    )
    return Manner(*np.clip(wanted, LEAST, MOST).tolist())
