"""Where the body goes and which way it faces, on the generator's body and clock. Places are complex, as in `travel`."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from kinescore.motion import easing, features, travel
from kinescore.motion.features import FPS, STEP, TURN
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.skeleton import Array

TURNING = 0.3 * FPS  # frames over which a change of facing is spread, each way
BLUR = 0.25 * FPS
LONGEST_STRIDE = 1.25  # of the draft's own
JOURNEY = 0.45  # metres; a shorter way is shuffled, without turning to face it


class Route(NamedTuple):
    """For each frame."""

    places: Array
    facings: Array

    @classmethod
    def of(cls, frames: Array) -> "Route":
        facings = np.concatenate([[0], frames[:-1, TURN].cumsum(dtype=float)])
        steps = frames[:-1, STEP] @ (1j, 1) * np.exp(1j * facings[:-1])
        return cls(np.concatenate([[0], steps.cumsum()]), facings)

    @property
    def steps(self) -> Array:
        """[T, 3], as controls.STEPS."""
        ahead = np.gradient(self.places) * np.exp(-1j * self.facings)
        return smooth(np.stack([np.gradient(self.facings), ahead.imag, ahead.real], 1), BLUR) * FPS


@dataclass(eq=False)
class Anchors:
    """What is fixed, for each frame, with NaN for what is not."""

    places: Array
    facings: Array
    exact: dict[float, complex] = field(default_factory=dict)
    """By fractional frame. The other places guide the body, and leave it its sway."""
    leaning: float = 0.0
    """The facing to start with, if nothing else decides it."""

    @classmethod
    def free(cls, frames: int) -> "Anchors":
        return cls(np.full(frames, np.nan, complex), np.full(frames, np.nan))

    def fix(self, frame: float, place: complex, facing: float = np.nan) -> None:
        nearest = min(round(frame), len(self.places) - 1)
        self.places[nearest] = self.exact[frame] = place
        self.facings[nearest] = self.facings[nearest] if np.isnan(facing) else facing


def curve(times: Array, places: Array, closed: bool) -> CubicHermiteSpline:
    """Through waypoints with no overshoot: the body slows for a sharp corner, and stays put between equal ones."""
    legs = np.diff(places) / np.diff(times)
    before, after = np.append(legs[-1 if closed else 0], legs), np.append(legs, legs[0 if closed else -1])
    ways = (before / (np.abs(before) + 1e-9) + after / (np.abs(after) + 1e-9)) / 2
    speeds = 2 * np.abs(before * after) / (np.abs(before) + np.abs(after) + 1e-9)
    return CubicHermiteSpline(times, places, ways * speeds)


def through(draft: Route, anchors: Anchors) -> Route:
    """The draft, bent to pass through the anchors. It keeps its own way of facing, such as backward."""
    own = np.diff(_steady(draft.places))
    fixed = np.flatnonzero(~np.isnan(anchors.places))
    gaps = [(first, last) for first, last in pairwise(fixed) if last > first + 1]
    wanted, scales = np.diff(anchors.places), np.ones(len(own))
    wanted[np.isnan(wanted)] = 0
    for first, last in gaps:
        way, steps = anchors.places[last] - anchors.places[first], own[first:last]
        if abs(steps.sum()) > max(JOURNEY, 0.3 * np.abs(steps).sum()):
            scales[first:last] = scale = min(abs(way / steps.sum()), LONGEST_STRIDE)
            steps = steps * scale * np.exp(1j * np.angle(way / steps.sum()))
        elif np.abs(steps).sum() > 2 * JOURNEY:  # it roams, and comes back
            continue
        wanted[first:last] = _adding_up_to(way, steps) * (abs(way) > JOURNEY)

    # The turn away from the draft is known where the body travels, and at the anchors that have a facing.
    wanted = _blurred(np.append(wanted, wanted[-1]))
    turns = np.angle(wanted / (_blurred(np.gradient(draft.places)) * FPS + 0.12 * np.exp(1j * draft.facings)))
    weights = np.clip(np.abs(wanted) * FPS / 0.3 - 0.4, 0, 1) ** 2
    faced = ~np.isnan(anchors.facings)
    turns[faced] = (anchors.facings - draft.facings)[faced]
    if not faced[0] and not weights[0] and not np.isnan(anchors.leaning):
        turns[0], faced[0] = anchors.leaning, True
    seen = np.flatnonzero(faced | (weights > 0))
    turns = np.interp(np.arange(len(turns)), seen, np.unwrap(turns[seen])) if len(seen) else 0 * turns
    system = easing.bands(len(turns), TURNING)
    turns = easing.solved(system, turns[:, None], np.where(faced, turns, np.nan)[:, None])[:, 0]

    steps, places = own * np.exp(1j * turns[:-1]) * smooth(scales, BLUR), anchors.places.copy()
    for first, last in gaps:
        places[first + 1 : last + 1] = (
            places[first] + _adding_up_to(places[last] - places[first], steps[first:last]).cumsum()
        )
    gone = np.append(0, steps.cumsum())
    for end, free in ((fixed[0], slice(fixed[0])), (fixed[-1], slice(fixed[-1], None))):
        places[free] = places[end] + gone[free] - gone[end]
    return Route(places, draft.facings + turns)


def _adding_up_to(way: complex, steps: Array) -> Array:
    """A small correction is made while the body moves anyway, and a large one is spread over all the time."""
    left = way - steps.sum()
    arch = np.sin(np.linspace(0, np.pi, len(steps) + 2)[1:-1]) ** 0.7
    shares = arch * (np.abs(steps) * FPS + 0.15 + 8 * max(abs(left) - JOURNEY, 0) * FPS / len(steps))
    return steps + left * shares / shares.sum()


def _steady(places: Array, frames: float = BLUR) -> Array:
    return travel.steady(places.real, frames) + 1j * travel.steady(places.imag, frames)


def _blurred(steps: Array) -> Array:
    return gaussian_filter1d(steps, 1.5 * BLUR)


def steered(frames: Array, route: Route, anchors: Anchors) -> Motion:
    """Features as a motion. What little they miss the route by is taken out, and their own sway is left in."""
    own, at = Route.of(frames), np.arange(len(frames))
    turns = travel.steady(route.facings - own.facings, 2 * BLUR)
    if len(faced := np.flatnonzero(~np.isnan(anchors.facings))):
        turns += _between(faced, (route.facings - own.facings - turns)[faced], at)
    places = np.append(0, (np.diff(own.places) * np.exp(1j * turns[:-1])).cumsum())
    places += _steady(route.places - places, 2 * BLUR)
    times = np.array(sorted(anchors.exact))
    missed = np.array([anchors.exact[time] for time in times]) - np.interp(times, at, places)
    places += _between(times, missed.real, at) + 1j * _between(times, missed.imag, at)
    motion = features.to_motion(frames)
    return travel.placed(motion, turns, travel.spatial(places) + motion.root * (0, 1, 0))


def _between(times: Array, values: Array, at: Array) -> Array:
    """Level before the first value and after the last."""
    return PchipInterpolator([-1 + min(times[0], 0), *times, at[-1] + 2], np.pad(values, 1, "edge"))(at)
