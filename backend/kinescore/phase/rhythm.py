"""A motion's own phase, in real units."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, product
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import maximum_filter1d

from kinescore.errors import KinescoreError
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import norm, to_rotvec
from kinescore.motion.skeleton import JOINT, PARTS, STANDARD, Array
from kinescore.nets.shapes import STRIDE

STEP = STRIDE / FPS  # seconds
STILL = 0.5  # degrees
TOLERANCE = 0.12  # of a curve's mean, for its keys
_TO_A_CYCLE = 16  # samples
CURVES = {"amplitude": "degrees", "frequency": "hertz", "shift": "seconds", "offset": "degrees"}


class Rhythm(NamedTuple):
    """Of one part, at each of `times`."""

    times: Array
    amplitude: Array
    """How far its joints together swing to either side."""
    frequency: Array
    shift: Array
    """When its first swing peaks."""
    offset: Array
    """How far the middle of its swing is from its mean pose."""
    cycles: Array
    """How many it has been through. This always rises."""
    steadiness: Array
    """From 0 to 1: how well a cycle is repeated by the one before or after it."""


@dataclass(frozen=True, eq=False)
class Reading:
    frames: Array
    """The motion's features, a whole number of the generator's steps."""
    phase: Array
    """As the extractor gives it."""
    parts: dict[str, Rhythm]


def features_of(motion: Motion) -> Array:
    frames = STRIDE * max(int(np.ceil(len(motion) / motion.fps / STEP - 1e-6)), 2)
    return features.from_motion(motion.on(STANDARD).resampled(FPS, frames))


def read(extract: Callable[[Array], Array], motion: Motion) -> Reading:
    frames = features_of(motion)
    phase, rotations = extract(frames[None])[0], features.to_motion(frames).rotations
    angles = (
        to_rotvec(rotations[:, [JOINT[name] for name in names]]).reshape(len(frames), -1) for names in PARTS.values()
    )
    return Reading(
        frames, phase, dict(zip(PARTS, map(_rhythm, cycle(phase.astype(float).swapaxes(0, 1)), angles), strict=True))
    )


def _rhythm(phase: Array, angles: Array) -> Rhythm:
    times, hertz = (np.arange(len(phase)) + 0.5) * STEP, phase[:, -1]
    a, b, _ = np.split(phase[:, :-1], 3, 1)
    waves, usual = a - 1j * b, (hertz[1:] + hertz[:-1]) / 2 * STEP
    # The turn of the fitted waves from step to step is a finer measure than their frequency.
    extra = np.angle((waves[1:] * waves[:-1].conj()).sum(1) * np.exp(-2j * np.pi * usual)) / (2 * np.pi)
    advance, degrees = usual + np.clip(extra, -usual / 3, usual / 3), np.degrees(norm(np.hstack([a, b])))
    steadiness = _steadiness(angles, times, np.append(0, advance.cumsum())) * np.clip(2 * degrees / STILL - 1, 0, 1)
    if (steady := np.minimum(steadiness[1:], steadiness[:-1]) > 0.5).any():  # elsewhere it keeps the nearest beat
        advance = np.interp(times[1:], times[1:][steady], advance[steady])
    else:
        advance = np.full(len(advance), np.average(advance, weights=degrees[1:] ** 2 + 1e-9))
    cycles, frequency = np.append(0, advance.cumsum()), smooth(np.append(advance, advance[-1]), 1.5) / STEP
    strongest = waves[:, np.abs(waves).sum(0).argmax()]
    ahead = np.angle(strongest @ np.exp(-2j * np.pi * cycles)) / (2 * np.pi)
    shift = np.full(len(times), (times[0] - ahead / frequency[0]) % (1 / frequency[0]))
    middle = cycle_mean(angles, extended(times, cycles)(np.arange(len(angles)) / FPS))[STRIDE // 2 :: STRIDE]
    return Rhythm(times, degrees, frequency, shift, np.degrees(norm(middle - angles.mean(0))), cycles, steadiness)


def extended(x: Array, y: Array) -> Callable[[Array], Array]:
    """Straight lines through the points, which go on past both ends."""
    return make_interp_spline(x, y, 1)


def cycle_mean(signal: Array, cycles: Array) -> Array:
    """[T, C], averaged twice over the cycle around each frame, which leaves nothing of its rhythm."""
    half = min(0.5, np.ptp(cycles) / 2)
    middle = np.clip(cycles, cycles[0] + half, cycles[-1] - half)
    for _ in range(2):
        areas = np.diff(cycles)[:, None] * (signal[1:] + signal[:-1]) / 2
        total = extended(cycles, np.vstack([0 * areas[:1], areas.cumsum(0)]))
        signal = (total(middle + half) - total(middle - half)) / (2 * half)
    return signal


def _steadiness(angles: Array, times: Array, cycles: Array) -> Array:
    own = extended(times, cycles)(np.arange(len(angles)) / FPS)
    even = np.arange(own[0], own[-1], 1 / _TO_A_CYCLE)
    swing, likeness = extended(own, angles - cycle_mean(angles, own))(even), np.zeros((2, len(even)))
    if len(even) > 1.4 * _TO_A_CYCLE:
        first, second = swing[:-_TO_A_CYCLE], swing[_TO_A_CYCLE:]
        shared, power = (smooth(x.sum(1), 0.4 * _TO_A_CYCLE) for x in (2 * first * second, first**2 + second**2))
        likeness[0, :-_TO_A_CYCLE] = likeness[1, _TO_A_CYCLE:] = shared / (power + 1e-9)
        likeness = maximum_filter1d(likeness, _TO_A_CYCLE // 2 + 1)
    return np.clip((np.interp(cycles, even, likeness.max(0)) - 0.35) / 0.3, 0, 1)


def rhythmic_in_both(first: dict[str, Rhythm], second: dict[str, Rhythm]) -> list[str]:
    return [part for part in first if min(first[part].steadiness.max(), second[part].steadiness.max()) > 0.5]


def driven_by(own: dict[str, Rhythm], other: dict[str, Rhythm], loop: bool) -> dict[str, dict[str, object]]:
    """The knobs that give each rhythmic part of one motion the size, and but for a loop the tempo, of another."""
    knobs: dict[str, dict[str, object]] = {part: {} for part in rhythmic_in_both(own, other)}
    if not knobs:
        raise KinescoreError("no body part has a rhythm in both motions")
    for part, knob in product(knobs, ("amplitude", "frequency")[: 2 - loop]):
        mine, theirs = own[part], other[part]
        ratio = np.interp(mine.times, theirs.times, getattr(theirs, knob)) / np.maximum(getattr(mine, knob), 1e-3)
        knobs[part][knob] = np.column_stack([mine.times, smooth(ratio.clip(0.25, 3), 4)]).tolist()
    return knobs


def keys(rhythm: Rhythm, name: str, seconds: float) -> list[list[float]]:
    """A few (time, value) that follow a curve: its ends, its middle, and wherever a line would miss it most."""
    times = np.linspace(0, seconds, max(len(rhythm.times), 3) | 1)
    values = np.interp(times, rhythm.times, smooth(getattr(rhythm, name), 1.5))
    values = np.maximum(values, STILL) if name == "amplitude" else values
    kept = [0, len(times) // 2, len(times) - 1]
    while len(kept) < 3 + seconds:
        misses = np.abs(np.interp(times, times[kept], values[kept]) - values)
        if misses.max() <= TOLERANCE * values.mean():
            break
        kept = sorted([*kept, int(misses.argmax())])
    return np.column_stack([times[kept], values[kept]]).tolist()
