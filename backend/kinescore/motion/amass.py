"""Motion in the layout of AMASS's npz files: SMPL-H poses as rotation vectors, Z up."""

import io

import numpy as np

from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import X, about, to_rotvec
from kinescore.motion.skeleton import Array

SIGNATURE = b"kinescore_rest.npy"
"""The first member's name, which stands at the start of the archive."""
_BODY_JOINTS = 22
_Z_UP = about(X, np.array(np.pi / 2))


def encode(motion: Motion, fingers: Array, gender: str) -> bytes:
    rotations = motion.rotations[:, :_BODY_JOINTS].copy()
    rotations[:, 0] = _Z_UP @ rotations[:, 0]
    poses = to_rotvec(np.concatenate([rotations, fingers], 1))
    file = io.BytesIO()
    np.savez(
        file,
        kinescore_rest=motion.skeleton.rest,
        trans=motion.root @ _Z_UP.T,
        poses=poses.reshape(len(motion), -1),
        betas=np.zeros(16),
        dmpls=np.zeros((len(motion), 8)),
        gender=gender,
        mocap_framerate=motion.fps,
    )
    return file.getvalue()
