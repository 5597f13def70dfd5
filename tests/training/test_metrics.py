import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from kinescore.evaluation import metrics
from kinescore.motion import features
from kinescore.pipeline import sampling
from support import wiggle


@given(st.integers(0, 99))
def test_fid_is_the_textbook_formula(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 40, 3)) * [[(1, 1, 1)], [(2, 1, 0.5)]]
    a, b = (np.cov(each.T, bias=True) for each in (first, second))
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert metrics.frechet(first, second) == pytest.approx(expected, abs=1e-3)


def test_recall_is_perfect_for_a_match_and_chance_for_noise():
    texts, noise = np.random.default_rng(0).normal(size=(2, 2000, 64))
    assert metrics.recall(texts, texts, np.arange(2000), 1) == pytest.approx(100)
    assert metrics.recall(noise, texts, np.arange(2000), 3) == pytest.approx(100 * 3 / 32, abs=1.5)


def test_a_copied_clip_is_at_no_distance():
    clips = [features.from_motion(wiggle(seed, 50)) for seed in range(3)]
    copied, new = metrics.nearest(clips[:2], clips[::2])
    assert copied < 0.002 < 0.1 < new


@given(st.integers(1, 700), st.booleans())
def test_windows_speak_for_every_step_once(steps, cyclic):
    windows, kept = sampling._windows(steps, cyclic)
    assert windows[kept].tolist() == list(range(steps))
