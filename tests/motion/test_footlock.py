from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore.motion.floor import contacts, ground
from kinescore.motion.footlock import plant, reach
from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import ANKLES, STANDARD, TOES
from support import knee_angles, skate, wiggle


def standing(heights):
    root = STANDARD.offsets[0] + np.outer(heights, (0, 1, 0))
    return Motion(STANDARD, root, np.tile(np.eye(3), (len(root), 24, 1, 1)), 20)


@pytest.mark.parametrize("fps", [20, 30, 120])
def test_a_sliding_hovering_walk_is_planted_without_popping_the_knees(walk, fps):
    clean = walk.motion.resampled(fps)
    sliding = replace(clean, root=clean.root * (1, 1, 1.1) + (0, 0.08, 0))
    planted = plant(sliding)
    assert np.median(skate(ground(sliding))) > 0.05
    assert np.percentile(skate(planted), 85) < 0.01
    before, after = (np.diff(knee_angles(m.resampled(20)), 2, axis=0).std() for m in (sliding, planted))
    assert after < 1.3 * before


def test_each_foot_of_a_walk_is_down_a_little_over_half_the_time(walk):
    down = contacts(walk.motion).any(2)
    assert (np.abs(down.mean(0) - 0.58) < 0.15).all()
    assert down.any(1).mean() > 0.95


def test_a_jump_keeps_its_height_and_a_hover_loses_it():
    times = np.arange(60) / 20
    flight = np.maximum(0.4 - 4.9 * (times - 1.5) ** 2, 0)
    np.testing.assert_allclose(ground(standing(flight + 0.2)).root, standing(flight).root, atol=0.005)


@given(st.integers(0, 2**32), st.integers(1, 40), st.floats(-1, 1))
def test_nothing_ends_in_the_floor(seed, frames, height):
    motion = wiggle(seed, frames)
    assert plant(motion.moved(np.array([0, height, 0]))).positions[..., 1].min() > -0.01


@given(st.tuples(*[st.floats(-0.12, 0.12)] * 3))
def test_legs_reach_their_targets_with_the_feet_as_they_were(shift):
    motion = standing(np.zeros(3))
    targets = motion.positions[:, ANKLES] + shift + (0, 0.2, 0)
    reached = reach(motion, targets)
    np.testing.assert_allclose(reached.positions[:, ANKLES], targets, atol=1e-9)
    np.testing.assert_allclose(reached.world[:, TOES], motion.world[:, TOES], atol=1e-9)
    assert (reached.rotations[:, 4, 2, 1] > 0).all(), "the knee bends backward"
