"""What anny's phenotypes leave out: the waist and limbs of each age, and the extremes of build."""

import numpy as np
from scipy.optimize import brentq

from kinescore.motion.skeleton import HIPS, JOINT, KNEES, NAMES, Array, Skeleton, pair
from mannequin.mesh import fair, ramp, to_blender, volume
from mannequin.source import Person


def mature(vertices: Array, weights: Array, skeleton: Skeleton, person: Person) -> Array:
    """Fill the waist and the belly, and in old age round the upper back and flatten the seat."""
    rest, (x, y, z) = to_blender(skeleton.rest), vertices.T

    def band(joint: str, lift: float, reach: float) -> Array:
        return ramp(abs(z - rest[JOINT[joint], 2] - lift), reach, 0)

    front, back = ramp(y, 0.02, -0.12), ramp(y, -0.02, 0.1)
    wider = person.waist * band("spine1", 0.04, 0.22) * x
    deeper = -0.19 * person.waist * band("spine1", -0.04, 0.25) * front
    deeper += person.frailty * back * (0.03 * band("neck", -0.12, 0.2) - 0.02 * band("left_hip", 0.02, 0.16))
    trunk = weights[:, [JOINT["pelvis"], *pair("collar"), *HIPS]].sum(1, keepdims=True)
    return vertices + trunk * np.stack([wider, deeper, np.zeros_like(z)], 1)


def thicken(vertices: Array, weights: Array, skeleton: Skeleton, trunk: float, limbs: float) -> tuple[Array, Skeleton]:
    """Scale the girth of the trunk and of the limbs. Hips and shoulders move apart with the trunk."""
    offsets = skeleton.offsets.copy()
    offsets[HIPS + pair("collar") + pair("shoulder"), 0] *= trunk
    wider, scales = Skeleton(offsets), np.ones((len(NAMES), 3))
    scales[[JOINT["pelvis"], *pair("collar")], :2] = trunk
    scales[JOINT["neck"], :2] = trunk**0.5
    scales[HIPS + KNEES, :2] = scales[pair("shoulder") + pair("elbow"), 1:] = limbs
    placed = to_blender(wider.rest) + (vertices[:, None] - to_blender(skeleton.rest)) * scales
    return np.einsum("vj,vja->va", weights, placed), wider


def figure(vertices: Array, faces: Array, weights: Array, skeleton: Skeleton, person: Person) -> tuple[Array, Skeleton]:
    """A fitted mesh and its skeleton, given a person's figure and volume."""
    # Closing full thighs pinches the suit where they meet.
    middle = vertices[abs(vertices[:, 0]) < 1e-4]
    distance = np.linalg.norm(vertices - middle[middle[:, 2].argmin()], axis=1)
    vertices = mature(fair(vertices, faces, 0.025 * ramp(distance, 0.11, 0.04), passes=2), weights, skeleton, person)

    def at(girth: float) -> tuple[Array, Skeleton]:
        return thicken(vertices, weights, skeleton, girth, girth * (1 - 0.1 * person.frailty))

    return at(brentq(lambda girth: volume(at(girth)[0], faces) - person.volume, 0.7, 1.4))
