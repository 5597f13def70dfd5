"""Finding SMPL's T-pose in somebody else's skeleton."""

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.errors import KinescoreError
from kinescore.motion.rotations import X, Y, from_rotvec, inverse, norm, rotate, swing, unit
from kinescore.motion.skeleton import ANKLES, HIPS, JOINT, NAMES, PARENTS, STANDARD, TOES, Array, pair

_NECK, _SHOULDERS = JOINT["neck"], pair("shoulder")
_LIMB_BONES = [
    (JOINT[f"{side}_{upper}"], JOINT[f"{side}_{lower}"])
    for side in ("left", "right")
    for upper, lower in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))
]


def standing_axes(rest: Array) -> Array | None:
    """The columns (left, up, forward) of a rest pose [24, 3] that stands along a coordinate axis, else None."""
    hips = rest[HIPS].mean(0)
    lefts = unit(np.stack([rest[left] - rest[right] for left, right in (HIPS, _SHOULDERS)]))
    ups = unit(np.stack([rest[_NECK] - hips, *(rest[HIPS] - rest[ANKLES])]))
    left, up = (np.sign(v[0]) * (np.abs(v[0]) == np.abs(v[0]).max()) for v in (lefts, ups))
    if (level := unit(lefts.sum(0) * (1 - np.abs(up)))) @ left < 0.995:  # it was turned, and that was applied
        left = level
    forward = np.cross(left, up)
    stands = (lefts @ left).min() > 0.9 and (ups @ up).min() > 0.8 and abs(norm(forward) - 1) < 1e-6
    return np.stack([left, up, forward], 1) if stands and ((rest[TOES] - rest[ANKLES]) @ forward).min() >= 0 else None


def t_pose_from_rest(rest: Array, axes: Array) -> Array:
    """[24, 3, 3]: what turns each part of the standard body onto a standing rest pose, such as an A-pose."""
    turns = np.tile(axes, (len(NAMES), 1, 1))
    for joint, child in _LIMB_BONES:
        above = turns[PARENTS[joint]]
        turns[joint] = from_rotvec(swing(above @ STANDARD.offsets[child], rest[child] - rest[joint])) @ above
    for joint in pair("wrist") + pair("hand"):
        turns[joint] = turns[PARENTS[joint]]
    return turns


def t_pose_from_motion(world: Array, points: Array) -> Array:
    """The same for a rest pose that is no pose at all, from where the joints go: [T, 24, 3, 3] and [T, 24, 3].

    Each part is aimed along its bone, and rolled by the hinge of its limb or by the line across the trunk.
    """

    def line(start: int, end: int) -> tuple[Array, Array]:
        return unit(points[:, end] - points[:, start]), STANDARD.rest[end] - STANDARD.rest[start]

    trunk, hips, shoulders = line(0, _NECK), line(HIPS[1], HIPS[0]), line(_SHOULDERS[1], _SHOULDERS[0])
    guides = dict.fromkeys(range(len(NAMES)), (trunk, shoulders))
    level = trunk[0] + 3 * Y * np.maximum(trunk[0][:, 1:2], 0), Y  # whoever is upright keeps the head nearly level
    guides |= {0: (hips, trunk), JOINT["spine1"]: (trunk, hips), JOINT["head"]: (level, shoulders)}
    for side, sign in (("left", 1), ("right", -1)):
        hip, knee, ankle, toe, collar, shoulder, elbow, wrist, hand = (
            JOINT[f"{side}_{kind}"]
            for kind in ("hip", "knee", "ankle", "foot", "collar", "shoulder", "elbow", "wrist", "hand")
        )
        thigh, shin, foot = line(hip, knee), line(knee, ankle), line(ankle, toe)
        upper, fore = line(shoulder, elbow), line(elbow, wrist)
        knees = np.cross(thigh[0], shin[0]) + 0.05 * hips[0], X
        elbows = np.cross(upper[0], fore[0]), -sign * Y
        guides |= {hip: (thigh, knees), knee: (shin, knees), ankle: (foot, knees), toe: (foot, knees)}
        guides |= {collar: (shoulders, trunk), shoulder: (upper, elbows)}
        guides |= dict.fromkeys((elbow, wrist, hand), (fore, elbows))
    turns = []
    for joint in range(len(NAMES)):
        seen = [rotate(inverse(world[:, joint]), path).mean(0) for path, _ in guides[joint]]
        if min(norm(np.stack(seen))) < 1e-6:
            raise KinescoreError(
                f"the rest pose does not stand, and the motion does not show the {NAMES[joint]}'s axes"
            )
        turns.append(Rotation.align_vectors(seen, [at_rest for _, at_rest in guides[joint]], [np.inf, 1])[0])
    return Rotation.concatenate(turns).as_matrix()
