"""The direct edit of one part's signals: larger, faster or later, with its slow changes of posture left in time."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d
from scipy.special import softmax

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
        if rhythm.steadiness.max() < 0.5 or np.ptp(cycles) < 1.2:  # a gesture has no cycles: all of it is sped up
            slow = np.clip(times - shift + np.append(0, (faster * np.diff(times)).cumsum()), 0, times[-1])
            return cls(times, cycles, slow, np.stack([slow, slow]), 0 * times, 0 * times)
        slow = np.clip(times - shift, 0, times[-1])
        wanted = cycles_at(times - shift) + np.append(0, (faster * np.diff(cycles)).cumsum())
        whole, share = np.divmod(cycles_at(slow) - wanted, 1)
        near = wanted + whole + np.arange(2)[:, None]
        # Towards either end, only the cycle that lies within the take can be used.
        room = np.clip(np.minimum(near - cycles[0], cycles[-1] - near) / 0.25, 0, 1) * np.stack([1 - share, share]) ** 2
        share = np.where(room.any(0), room[1] / (room.sum(0) + 1e-30), share.round())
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
