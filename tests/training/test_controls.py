import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore.motion import features
from kinescore.motion.rotations import inverse, rotate
from kinescore.nets import controls
from kinescore.nets.shapes import STRIDE
from kinescore.training.directing import direct
from support import wiggle


@given(st.integers(0, 99))
def test_points_are_the_joints_against_the_heading(seed):
    frames = features.from_motion(wiggle(seed))
    motion, (facing, _) = features.to_motion(frames), features.travel(frames)
    seen = rotate(inverse(facing)[:, None], motion.positions - motion.root[:, None] * (1, 0, 1))
    np.testing.assert_allclose(features.points(frames), seen, atol=1e-5)


@given(st.floats(0, 7))
def test_a_left_hand_circle_is_the_same_course_wherever_it_starts(start):
    angles = start + np.arange(40) / features.FPS
    speed, along, left = controls.course(2 * np.stack([-np.cos(angles), np.sin(angles)], 1))[20]
    assert (speed, along, left) == pytest.approx((2, 0, 2), abs=0.01)


def test_nothing_given_is_all_zeros():
    assert not controls.encode(controls.free(3)).any()


@given(st.integers(0, 999), st.integers(4, 20))
def test_direction_is_true_of_its_crop(seed, steps):
    truth = controls.of(features.from_motion(wiggle(seed, STRIDE * steps)), 0.2)
    step = np.arange(steps)
    told, _ = direct(truth, STRIDE * step, 0 * step, step, np.array([steps]), np.random.default_rng(seed))
    frames = STRIDE * np.arange(steps) + STRIDE // 2 + told[:, controls.MOMENT].astype(int)
    points = told[:, controls.POINTS]
    np.testing.assert_array_equal(points[~np.isnan(points)], truth[frames, controls.POINTS][~np.isnan(points)])
