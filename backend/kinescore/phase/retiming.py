"""The direct edit of one part's signals: larger, faster or later, with its slow changes of posture left in time."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d
from scipy.special import softmax

from kinescore.motion.floor import envelope
from kinescore.motion.kinematics import smooth
from kinescore.motion.skeleton import Array
from kinescore.phase.rhythm import STEP, Rhythm, cycle_mean, extended

POSTURE = np.radians(25)  # a slow change that is larger than this is another posture, and is not scaled with a swing
MEMORY = 6  # seconds each way, over which the middle of a swing is found


class Clock(NamedTuple):
    """Where each frame of the result is taken from, in seconds of the source."""

    times: Array
    cycles: Array
    """The source's own, at `times`."""
    slow: Array
    """For posture."""
    swings: Array
    """[2, T]: two neighbouring cycles, at the wanted point of the swing."""
    share: Array
    """Of the second."""
    steadiness: Array

    @classmethod
    def of(cls, rhythm: Rhythm, times: Array, frequency: Array, shift: Array) -> "Clock":
        """Frequency is integrated, so a change in it never makes the part jump."""
        cycles_at, time_at = extended(rhythm.times, rhythm.cycles), extended(rhythm.cycles, rhythm.times)
        cycles, faster = cycles_at(times), (frequency[1:] + frequency[:-1]) / 2 - 1
        if not has_rhythm(rhythm):  # a gesture has no cycles: all of it is sped up
            slow = _within(times - shift + np.append(0, (faster * np.diff(times)).cumsum()), times)
            return cls(times, cycles, slow, np.stack([slow, slow]), 0 * times, 0 * times)
        slow, fps = _within(times - shift, times), 1 / times[1]
        wanted = cycles_at(times - shift) + np.append(0, (faster * np.diff(cycles)).cumsum())
        # Whole cycles are added to stay near the same moment, as far as they lie within the take.
        least, most = np.ceil(cycles[0] - wanted - 1e-6), np.floor(cycles[-1] - wanted + 1e-6)
        added = np.clip(cycles_at(slow) - wanted, envelope(least, fps, 0.1), -envelope(-most, fps, 0.1))
        whole, share = np.divmod(added + 1e-9, 1)
        near, share = wanted + whole + np.arange(2)[:, None], share**2 * (3 - 2 * share)
        steadiness = np.interp(slow, rhythm.times, smooth(maximum_filter1d(rhythm.steadiness, 3), 0.7))
        return cls(times, cycles, slow, np.clip(time_at(near), 0, times[-1]), share, steadiness)

    def __call__(self, signal: Array) -> Array:
        """[T, C], retimed."""
        slow = cycle_mean(signal, self.cycles)
        both = CubicSpline(self.times, np.stack([slow, signal - slow], 1))
        posture, own = np.moveaxis(both(self.slow), 1, 0)
        first, second = both(self.swings)[:, :, 1]
        return posture + own + self.steadiness[:, None] * (first + self.share[:, None] * (second - first) - own)

    def pick(self, signal: Array) -> Array:
        """[T, ...], retimed to the nearest frames, for what cannot be blended."""
        at = np.where(self.steadiness > 0.5, np.where(self.share > 0.5, *self.swings[::-1]), self.slow)
        return signal[np.minimum((at / self.times[1]).round().astype(int), len(signal) - 1)]


def has_rhythm(rhythm: Rhythm) -> bool:
    return bool(rhythm.steadiness.max() > 0.5 and np.ptp(rhythm.cycles) > 1.2)


def _within(wanted: Array, times: Array) -> Array:
    """Eased into a hold at either end of the take."""
    return np.clip(wanted - smooth(wanted - np.clip(wanted, 0, times[-1]), 0.1 / times[1]), 0, times[-1])


def centre(signal: Array, clock: Clock, neutral: Array) -> Array:
    """[T, C]: what a change of amplitude scales about. That is the middle of a swing, or the rest before a gesture."""
    every = max(round(STEP / clock.times[1]), 1)
    slow = cycle_mean(signal, clock.cycles)
    swinging = smooth(maximum_filter1d(clock.steadiness, 8 * every + 1), 1.5 * every)[::every, None]
    poses = signal[::every] + swinging * (slow - signal)[::every]
    apart = np.arange(-round(MEMORY / STEP), round(MEMORY / STEP) + 1)
    near = np.arange(len(poses))[:, None] + apart
    others, like = poses.take(near, 0, mode="clip"), neutral + swinging * (poses - neutral)
    fit = -np.square(others - like[:, None]).sum(-1) / POSTURE**2 - np.square(apart * STEP / MEMORY) * 2
    weights = softmax(np.where((near >= 0) & (near < len(poses)), fit, -np.inf), 1)
    found = smooth(np.einsum("nw,nwc->nc", weights, others), 1)
    return (
        found[0]
        if len(found) < 2
        else CubicSpline(clock.times[::every], found)(np.minimum(clock.times, clock.times[::every][-1]))
    )
