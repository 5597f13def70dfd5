"""Fit a body onto a skeleton in its T-pose."""

import numpy as np

from kinescore.motion.skeleton import HIPS, JOINT, NAMES, PARENTS, Array, Skeleton, pair
from mannequin.mesh import X, Y, Z, fair, ramp, to_blender, turn, unit
from mannequin.sculpt import SIDES, hand_axes
from mannequin.source import Body


def t_pose(body: Body, weights: Array, rest: Array) -> Array:
    """The vertices on a skeleton whose joints are at `rest`.

    Skinning is inverted rather than applied: the result is the T-pose that turns back into the modelled
    shoulders when the arms are lowered, instead of losing volume once on the way up and again on the way down.
    """
    points, heads = body.vertices, body.heads
    # MakeHuman's hip pivots lie outside and behind the hip sockets.
    hips = {side: heads[f"upperleg01.{side}"] * (0.78, 1, 1) - 0.02 * Y for side in "LR"}
    source = np.array([hips["L"], heads["upperarm01.L"], heads["neck01"]])
    shifts = (rest[[HIPS[0], JOINT["left_shoulder"], JOINT["neck"]]] + np.outer([0, 0, 0.025], Z) - source) * (0, 1, 1)
    trunk = points + np.stack([np.interp(points[:, 2], source[:, 2], shift) for shift in shifts.T], 1)
    placed, rotations = np.tile(trunk, (len(NAMES), 1, 1)), np.tile(np.eye(3), (len(NAMES), 1, 1))
    for side, prefix, sign in SIDES:
        shoulder, elbow, wrist, knee, ankle = (
            heads[f"{bone}.{side}"] for bone in ("upperarm01", "lowerarm01", "wrist", "lowerleg01", "foot")
        )
        along, across = hand_axes(body, side)
        limbs = (
            ("shoulder", shoulder, elbow, -Y), ("elbow", elbow, wrist, across),
            ("hip", hips[side], knee, -Y), ("knee", knee, ankle, -Y),
        )  # fmt: skip
        for kind, start, end, front in limbs:
            joint = JOINT[f"{prefix}_{kind}"]
            span, target = end - start, rest[PARENTS.index(joint)] - rest[joint]
            stretch = np.eye(3) + (np.linalg.norm(target) / np.linalg.norm(span) - 1) * np.outer(unit(span), unit(span))
            rotations[joint] = turn([span, front], [target, -Y])
            placed[joint] = rest[joint] + (points - start) @ (rotations[joint] @ stretch).T
        hand = [JOINT[f"{prefix}_wrist"], JOINT[f"{prefix}_hand"]]
        rotations[hand] = turn([along, across], [sign * X, -Y])
        placed[hand] = rest[hand[0]] + (points - wrist) @ rotations[hand[0]].T
        joint, ball = JOINT[f"{prefix}_ankle"], 0.9 * (heads[f"toe3-1.{side}"] - ankle) * (1, 1, 0)
        target = (rest[PARENTS.index(joint)] - rest[joint]) * (1, 1, 0)
        scale = 1, np.linalg.norm(target) / np.linalg.norm(ball), rest[joint, 2] / ankle[2]
        placed[joint] = rest[joint] + (points - ankle) * scale @ turn(ball, target).T
    blended = np.einsum("vj,jab->vba", weights, rotations)
    lowered = np.einsum("vj,jab,jva->vb", weights, rotations, placed)
    posed = np.linalg.solve(blended, lowered[..., None])[..., 0]
    # Closing the legs must not push the thighs into each other.
    gap = 0.012 * np.tanh(points[:, 0] / 0.016)
    posed[:, 0] = np.where(posed[:, 0] * gap < gap**2, gap, posed[:, 0])
    return posed


def fit(body: Body, weights: Array, skeleton: Skeleton) -> Array:
    """The vertices that the faces use, standing on the floor in the skeleton's T-pose."""
    # Re-posing leaves creases where the upper arms and thighs meet their neighbours.
    limb = weights[:, pair("shoulder") + HIPS].sum(1)
    creases = 0.015 * ramp(limb * (1 - limb), 0, 0.1)
    posed = t_pose(body, weights, to_blender(skeleton.rest))
    vertices = fair(posed, body.faces, creases, passes=2)[np.unique(body.faces)]
    # Press the soles flat onto the floor.
    height = vertices[:, 2]
    height -= (height.min() + 0.004) * ramp(height, 0.07, 0.01)
    height[:] = height.clip(0)
    return vertices
