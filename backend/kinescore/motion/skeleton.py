"""SMPL's 24-joint tree, and the standard body that the model is trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NAMES = (
    "pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee", "spine2", "left_ankle", "right_ankle",
    "spine3", "left_foot", "right_foot", "neck", "left_collar", "right_collar", "head", "left_shoulder",
    "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_hand", "right_hand",
)  # fmt: skip
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)
JOINT = {name: index for index, name in enumerate(NAMES)}
DIGITS = ("index", "middle", "pinky", "ring", "thumb")
FINGERS = [f"{side}_{digit}{bone}" for side in ("left", "right") for digit in DIGITS for bone in (1, 2, 3)]
"""As SMPL-H and SMPL-X name and order them."""


def pair(name: str) -> list[int]:
    """The left and the right joint of a kind, such as "knee"."""
    return [JOINT[f"left_{name}"], JOINT[f"right_{name}"]]


def other_side(name: str) -> str:
    """The mirror image of a joint's or a track's name."""
    side, _, rest = name.partition("_")
    return {"left": f"right_{rest}", "right": f"left_{rest}"}.get(side, name)


def without_side(name: str) -> str:
    """The kind of a joint or a track, such as "knee" or "arm"."""
    return name.rpartition("_")[2]


HIPS, KNEES, ANKLES, TOES = (pair(name) for name in ("hip", "knee", "ankle", "foot"))
MIRROR = [JOINT[other_side(name)] for name in NAMES]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A body in its T-pose, standing on the floor and facing +Z, with its left towards +X."""

    offsets: Array
    """[24, 3]: each joint from its parent; the pelvis from the floor."""

    @property
    def rest(self) -> Array:
        """[24, 3] joint positions in the T-pose."""
        points = self.offsets.copy()
        for joint, parent in enumerate(PARENTS[1:], 1):
            points[joint] += points[parent]
        return points

    @cached_property
    def leg(self) -> float:
        """Thigh plus shin, the length by which travel is scaled from one body to another."""
        return float(np.linalg.norm(self.offsets[KNEES + ANKLES], axis=1).sum() / 2)

    @property
    def size(self) -> float:
        """Leg length as a multiple of the standard body's."""
        return self.leg / STANDARD.leg


def _standard() -> Skeleton:
    centre_and_left = {
        "pelvis": (0, 0.965, 0),
        "spine1": (0, 0.11, -0.02),
        "spine2": (0, 0.135, 0),
        "spine3": (0, 0.055, 0.02),
        "neck": (0, 0.215, -0.04),
        "head": (0, 0.075, 0.04),
        "left_hip": (0.08, -0.09, 0),
        "left_knee": (0.02, -0.39, 0),
        "left_ankle": (0, -0.41, -0.04),
        "left_foot": (0.02, -0.055, 0.125),
        "left_collar": (0.075, 0.12, -0.03),
        "left_shoulder": (0.1, 0.03, -0.01),
        "left_elbow": (0.265, -0.01, -0.02),
        "left_wrist": (0.255, 0, 0),
        "left_hand": (0.085, 0, 0),
    }
    offsets = np.zeros((len(NAMES), 3))
    for name, (x, y, z) in centre_and_left.items():
        offsets[MIRROR[JOINT[name]]] = -x, y, z
        offsets[JOINT[name]] = x, y, z
    return Skeleton(offsets)


STANDARD = _standard()

PARTS = {
    **{f"{side}_arm": [f"{side}_{kind}" for kind in ("collar", "shoulder", "elbow")] for side in ("left", "right")},
    **{f"{side}_leg": [f"{side}_{kind}" for kind in ("hip", "knee", "ankle")] for side in ("left", "right")},
    "trunk": ["spine1", "spine2", "spine3"],
}
"""The parts that have a phase, and the joints that it is read from."""
