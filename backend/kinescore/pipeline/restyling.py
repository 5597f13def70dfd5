"""A motion in another manner, through the codec."""

from dataclasses import replace

import numpy as np

from kinescore.body.manner import Manner, scaled
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, about, from_rotvec, to_rotvec
from kinescore.motion.skeleton import HIPS, KNEES
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import STRIDE

_SPLAY = np.radians([[0, 0, 3], [0, 0, -3]])  # of the capture's knees, against the standard body's


def in_manner(networks: Networks, motion: Motion, old: Manner, new: Manner) -> Motion:
    """Only the difference between two decodings is added, so what the codec would lose of the motion is kept."""
    padded = replace(motion, fps=FPS).resampled(FPS, (len(motion) // STRIDE + 1) * STRIDE)
    latents = networks.encode(features.from_motion(hinged(padded))[None], scaled(old)[None])
    before, after = networks.decode(latents.repeat(2, 0), np.stack([scaled(old), scaled(new)]))
    changed = features.to_motion(features.from_motion(padded) + after - before)
    facing = about(Y, features.heading(padded)[0])
    root = changed.root @ facing.T + motion.root[0] * (1, 0, 1)
    return Motion.from_world(motion.skeleton, root, facing @ changed.world, motion.fps)[: len(motion)]


def hinged(motion: Motion) -> Motion:
    """The encoder has only seen knees that hinge, and reads nonsense from one that twists."""
    world = motion.world.copy()
    world[:, KNEES] = world[:, HIPS] @ from_rotvec(to_rotvec(motion.rotations[:, KNEES]) * (1, 0, 0) + _SPLAY)
    return Motion.from_world(motion.skeleton, motion.root, world, motion.fps)
