"""Warping capture into another manner. The results are the codec's training pairs; generation never runs this."""

from dataclasses import replace

import numpy as np

from kinescore.body.manner import Manner
from kinescore.motion.features import heading
from kinescore.motion.floor import foot_clearance, lift_body
from kinescore.motion.footlock import reach
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import X, Y, about, from_axes, from_rotvec, inverse, norm, swing, to_rotvec, unit
from kinescore.motion.skeleton import ANKLES, JOINT, KNEES, TOES, Array, pair

SIDES = np.array([1, -1])
STOOP_SHARES = {"spine1": 0.5, "spine2": 0.9, "spine3": 1.3, "left_collar": 1.3, "right_collar": 1.3}
STOOP_SHARES |= {"neck": 1.5, "head": 0.3}
"""How far each part tips forward, in the world, for a degree of stoop. The gaze stays nearly level."""
PUSH_OFF = 1.5  # radians of extra heel rise behind the body, for a stride twice as long
BALL_AHEAD = 0.2  # a longer step is gained mostly behind the body: this is the point that keeps its place
SAG = 0.0008  # metres that the pelvis sinks for a degree of stoop


def warp(motion: Motion, manner: Manner) -> Motion:
    """The same performance, frame for frame, in a manner. Gender is left as it is."""
    travel = smooth(np.gradient(motion.root, axis=0) * (1, 0, 1) * motion.fps, 0.3 * motion.fps)
    upright = np.interp(motion.world[:, JOINT["spine2"], 1, 1], (0.5, 0.85), (0, 1))
    standing = smooth(upright * np.interp(motion.root[:, 1], (0.68, 0.82), (0, 1)), 0.2 * motion.fps)
    gait = standing * np.interp(norm(travel), (0.2, 0.6), (0, 1))
    facing = about(Y, heading(motion))
    motion = _swing_arms(motion, 1 + (manner.arm_swing - 1) * gait)
    motion = _carry_trunk(motion, manner, facing, smooth(upright, 0.2 * motion.fps))
    return lift_body(_step(motion, manner, facing, travel, standing, gait))


def _hanging(motion: Motion) -> Array:
    """[T, side]: 1 where the arm is down and idle, so that a gesture keeps its size."""
    arms = unit(motion.positions[:, pair("wrist")] - motion.positions[:, pair("shoulder")])
    return smooth(np.interp(-arms[..., 1], (0.3, 0.75), (0, 1)), 0.25 * motion.fps)


def _swing_arms(motion: Motion, gain: Array) -> Motion:
    joints = pair("shoulder") + pair("elbow")
    axes = smooth(motion.rotations[:, joints], 0.5 * motion.fps)
    centre = from_axes(axes[..., 0], axes[..., 1])
    gains = 1 + (gain[:, None] - 1) * np.tile(_hanging(motion), 2)
    rotations = motion.rotations.copy()
    rotations[:, joints] = centre @ from_rotvec(to_rotvec(inverse(centre) @ rotations[:, joints]) * gains[..., None])
    return replace(motion, rotations=rotations)


def _carry_trunk(motion: Motion, manner: Manner, facing: Array, upright: Array) -> Motion:
    turns = np.zeros(motion.positions.shape)
    for name, share in STOOP_SHARES.items():
        turns[:, JOINT[name]] = np.radians(manner.stoop * share) * upright[:, None] * facing[..., 0]
    out = np.radians(manner.arms_out) * SIDES * _hanging(motion) * upright[:, None]
    for kind in ("shoulder", "elbow", "wrist", "hand"):
        turns[:, pair(kind)] = out[..., None] * facing[:, None, :, 2]
    return Motion.from_world(motion.skeleton, motion.root, from_rotvec(turns) @ motion.world, motion.fps)


def _step(motion: Motion, manner: Manner, facing: Array, travel: Array, standing: Array, gait: Array) -> Motion:
    if manner.stride > 1:  # norms are for a comfortable walk: a dawdle and a run are not made longer
        share = np.interp(norm(travel), (0.3, 0.7, 1.0, 1.45, 1.9, 2.4), (0, 0.5, 1, 1, 0.35, 0))
    else:
        share = np.interp(norm(travel), (1.3, 2.2), (1, 0.6))
    longer, way = (manner.stride - 1) * share * gait, unit(travel)

    def stretch(vectors: Array) -> Array:
        return np.einsum("t...i,ti,tj,t->t...j", vectors, way, way, longer, optimize=True)

    gain = 1 + (manner.joint_range - 1) * gait
    feet, balls = motion.world[:, ANKLES], motion.positions[:, TOES]
    roll = (gain - 1)[:, None] * np.interp(feet[..., 1, 1], (-0.3, 0.5), (0, 1))
    behind = np.interp(((motion.root[:, None] - balls) * facing[:, None, :, 2]).sum(-1), (0, 0.3), (0, 1))
    heel_rise = (PUSH_OFF * longer[:, None] * behind * np.clip(feet[..., 1, 1], 0, 1))[..., None] * feet[..., 0]
    rotations = motion.rotations.copy()
    tilted = from_rotvec(swing(Y, feet[..., 1]) * roll[..., None] + heel_rise * (manner.stride > 1)) @ feet
    rotations[:, ANKLES] = inverse(motion.world[:, KNEES]) @ tilted
    rolled = replace(motion, rotations=rotations)

    carried = np.cumsum(stretch(np.diff(motion.root, axis=0, prepend=motion.root[:1])), axis=0)
    ankles = rolled.positions[:, ANKLES] + (balls - rolled.positions[:, TOES]) * (1, 0, 1)
    ankles += carried[:, None] + stretch(balls - motion.root[:, None] - BALL_AHEAD * facing[:, None, :, 2])
    ankles += np.einsum("t,s,ti->tsi", standing * manner.step_width / 2, SIDES, facing @ X)
    ankles[..., 1] += foot_clearance(motion) * gain[:, None] - foot_clearance(rolled)
    return reach(rolled.moved(carried - np.outer(standing * SAG * max(manner.stoop, 0), Y)), ankles, 0.12)
