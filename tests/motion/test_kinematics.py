import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinescore.motion import features
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, about, continuous_quaternions
from kinescore.motion.skeleton import JOINT, MIRROR, PARENTS, STANDARD
from support import wiggle

seeds = st.integers(0, 2**32)


def spinning(frames, fps, turns_a_second=1.0):
    rotations = np.tile(np.eye(3), (frames, 24, 1, 1))
    rotations[:, 0] = about(Y, 2 * np.pi * turns_a_second * np.arange(frames) / fps)
    return Motion(STANDARD, np.tile(STANDARD.offsets[0], (frames, 1)), rotations, fps)


def test_a_quarter_turn_left_puts_the_left_hand_behind():
    x, y, z = STANDARD.rest[JOINT["left_hand"]]
    np.testing.assert_allclose(spinning(2, 4).positions[1, JOINT["left_hand"]], (z, y, -x), atol=1e-12)


@given(seeds)
def test_bones_keep_their_length(seed):
    points = wiggle(seed, 5).resampled(47).positions
    lengths = np.linalg.norm(points[:, 1:] - points[:, PARENTS[1:]], axis=-1)
    np.testing.assert_allclose(lengths - np.linalg.norm(STANDARD.offsets[1:], axis=1), 0, atol=1e-9)


@pytest.mark.parametrize(("source", "target"), [(20, 24), (20, 29.97), (20, 120), (120, 20)])
def test_resampling_follows_a_spin_through_many_turns(source, target):
    got = spinning(3 * source + 1, source).resampled(target)
    assert len(got) == int(3 * target) + 1
    np.testing.assert_allclose(got.positions[1:-1], spinning(len(got), target).positions[1:-1], atol=1e-3)


def test_quaternions_never_flip():
    motion = spinning(100, 20)
    quaternions = continuous_quaternions(motion.rotations)
    assert (quaternions[1:] * quaternions[:-1]).sum(-1).min() > 0.9
    np.testing.assert_allclose(
        Rotation.from_quat(quaternions[:, 0], scalar_first=True).as_matrix(), motion.rotations[:, 0], atol=1e-9
    )


@given(seeds)
def test_features_lose_only_the_start_and_the_heading(seed):
    motion = wiggle(seed)
    turn = about(Y, features.heading(motion)[0])
    back = features.to_motion(features.from_motion(motion)).positions @ turn.T + motion.root[0] * (1, 0, 1)
    np.testing.assert_allclose(back, motion.positions, atol=1e-5)


@given(seeds)
def test_mirrored_features_are_the_mirror_image(seed):
    frames = features.from_motion(wiggle(seed))
    image = features.to_motion(frames).positions[:, MIRROR] * (-1, 1, 1)
    np.testing.assert_allclose(features.to_motion(features.mirrored(frames)).positions, image, atol=1e-6)
