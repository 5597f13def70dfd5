"""What the networks see of a motion: the same numbers wherever it is and whichever way it faces.

A frame holds the turn and the ground step to the next frame, the pelvis's height, and two axes of each body
part's rotation. Rotations are against the heading, not the parent, so errors do not add up along a limb.
"""

import numpy as np

from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, from_axes, inverse, rotate
from kinescore.motion.skeleton import JOINT, MIRROR, NAMES, PARENTS, STANDARD, TOES, Array, pair

FPS = 20
MOVING = [joint for joint in range(len(NAMES)) if joint not in TOES + pair("hand")]
"""The joints that the model moves. Toes and hands go with their parents."""
FOLLOWS = [MOVING.index(joint if joint in MOVING else PARENTS[joint]) for joint in range(len(NAMES))]
_MIRROR = [MOVING.index(MIRROR[joint]) for joint in MOVING]
TURN, STEP, HEIGHT, AXES = 0, slice(1, 3), 3, slice(4, None)
SIZE = 4 + 6 * len(MOVING)


def heading(motion: Motion) -> Array:
    """[T] radians about the vertical, positive to the left, unwrapped. Still defined for a body lying down."""
    trunk = 2 * motion.world[:, 0] + motion.world[:, JOINT["spine3"]]
    twist = np.stack([trunk[:, 0, 2] - trunk[:, 2, 0], trunk[:, 0, 0] + trunk[:, 2, 2]], 1)
    return np.unwrap(np.arctan2(*smooth(twist, 0.1 * motion.fps).T))


def from_motion(motion: Motion) -> Array:
    """[T, SIZE], for a motion of two frames or more on the standard body at FPS."""
    yaw = heading(motion)
    facing = inverse(about(Y, yaw))
    features = np.empty((len(motion), SIZE), np.float32)
    features[:-1, TURN] = np.diff(yaw)
    features[:-1, STEP] = rotate(facing[:-1], np.diff(motion.root, axis=0))[:, ::2]
    features[-1] = features[-2]
    features[:, HEIGHT] = motion.root[:, 1]
    features[:, AXES] = (facing[:, None] @ motion.world[:, MOVING])[..., :2].reshape(len(motion), -1)
    return features


def travel(features: Array) -> tuple[Array, Array]:
    """The heading [T, 3, 3] and the place on the floor [T, (x, z)], starting over the origin and facing +Z."""
    facing = about(Y, np.concatenate([[0], np.cumsum(features[:-1, TURN], dtype=float)]))
    ground = np.zeros((len(features), 2))
    ground[1:] = np.cumsum(rotate(facing[:-1, ::2, ::2], features[:-1, STEP]), axis=0)
    return facing, ground


def _lever_arms() -> Array:
    arms = np.zeros((len(MOVING), 3, 3, len(NAMES), 3), np.float32)
    for joint, parent in enumerate(PARENTS[1:], 1):
        arms[..., joint, :] = arms[..., parent, :]
        arms[FOLLOWS[parent], :, :, joint] += np.einsum("ik,j->jik", np.eye(3), STANDARD.offsets[joint])
    return arms.reshape(9 * len(MOVING), -1)


LEVER_ARMS = _lever_arms()
"""[9 * len(MOVING), 3 * 24]: joint positions about the pelvis are linear in the axes of the parts."""


def points(features: Array) -> Array:
    """[T, 24, 3]: the joints against the heading, from the floor under the pelvis."""
    x, y = np.moveaxis(features[:, AXES].reshape(len(features), -1, 3, 2), -1, 0)
    about_pelvis = np.stack([x, y, np.cross(x, y)], -2).reshape(len(features), -1) @ LEVER_ARMS
    return about_pelvis.reshape(len(features), -1, 3) + features[:, HEIGHT, None, None] * Y


def to_motion(features: Array) -> Motion:
    """The motion, starting over the origin and facing +Z."""
    features = features.astype(float)
    facing, ground = travel(features)
    root = np.insert(ground, 1, features[:, HEIGHT], axis=1)
    axes = features[:, AXES].reshape(len(features), -1, 3, 2)
    world = facing[:, None] @ from_axes(axes[..., 0], axes[..., 1])
    return Motion.from_world(STANDARD, root, world[:, FOLLOWS], FPS)


def mirrored(features: Array) -> Array:
    """Left for right, over any leading axes."""
    result = features.copy()
    result[..., [TURN, STEP.start]] *= -1
    axes = features[..., AXES].reshape(*features.shape[:-1], -1, 3, 2)[..., _MIRROR, :, :]
    result[..., AXES] = (axes * np.outer((-1, 1, 1), (-1, 1)).astype(np.int8)).reshape(*features.shape[:-1], -1)
    return result
