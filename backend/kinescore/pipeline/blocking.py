"""The marks as the generator sees them, and the route that they leave open."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinescore.direction import PINS
from kinescore.errors import KinescoreError
from kinescore.motion import easing, features, travel
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.skeleton import PARENTS, STANDARD, Array
from kinescore.nets import controls
from kinescore.nets.controls import COURSE, STEPS
from kinescore.nets.shapes import STRIDE
from kinescore.pipeline import route
from kinescore.pipeline.finishing import BLEND
from kinescore.pipeline.marks import Marks
from kinescore.pipeline.route import Anchors, Route

FASTEST = 5.5  # metres a second, on the generator's body and clock
STILL = 0.15  # metres a second; a loop that drifts more slowly than this comes back to its start
_STANCES = [0.42 + 0.16j, 0.42 - 0.16j, 0.2 + 0.1j, 0.2 - 0.1j]  # where each pin is within easy reach: ahead, and left
_REACHES = [0.62, 0.62, 0.5, 0.5]


class Blocking:
    """It works on the standard body, at `rate` frames to a second, with lengths divided by the body's size."""

    def __init__(self, marks: Marks, rate: float, steps: int, stride: float) -> None:
        self.marks, self.direction, self.size = marks, marks.direction, marks.target.skeleton.size
        self.rate, self.stride, self.per_mark = rate, stride, rate / marks.target.fps
        self.count = STRIDE * steps + self.direction.loop
        """A loop ends with its first frame again."""
        self.nearest = np.minimum((np.arange(self.count) / self.per_mark).round().astype(int), len(marks.held) - 1)
        self.middles = STRIDE * np.arange(steps) + STRIDE // 2

    def standard(self, frames: slice) -> Motion:
        motion = self.marks.target[frames].on(STANDARD)
        return motion.moved(motion.root[0] * (1, 0, 1) * (1 / self.size - 1))

    def clip(self, frames: slice) -> tuple[Array, Motion]:
        """The generator's frames that fall within a clip, and the clip on them."""
        first, last = frames.start * self.per_mark, (frames.stop - 1) * self.per_mark
        at = np.arange(int(np.ceil(first - 1e-6)), min(int(last + 1e-6) + 1, self.count))
        return at, self.standard(frames).resampled(self.rate, len(at), (at[:1].sum() - first) / self.per_mark)

    def key_frames(self) -> list[int]:
        """The key poses, and the clips that are too short to be more than that."""
        brief = (clip.frames for clip in self.marks.clips if not clip.align)
        return self.marks.keys + [each.start for each in brief if (each.stop - each.start) * self.per_mark < 2]

    def pin(self, index: int) -> Array:
        """[count, 3]"""
        return self.marks.pins[self.nearest, index] / self.size

    def with_clips(self, motion: Motion) -> Motion:
        for at, clip in (self.clip(clip.frames) for clip in self.marks.clips):
            root, rotations, held = (
                motion.root.copy(),
                motion.rotations.copy(),
                np.zeros((self.count, len(PARENTS)), bool),
            )
            root[at] = np.where([self.direction.in_place, False, self.direction.in_place], root[at], clip.root)
            rotations[at], held[at] = clip.rotations, self.marks.held[self.nearest[at]]
            motion = easing.meet(motion, replace(motion, root=root, rotations=rotations), held, BLEND)
        return motion

    def anchors(self, told: Array) -> Anchors:
        """All that fixes the route before there is a draft. The path's course goes into `told`."""
        anchors, start, marks = Anchors.free(self.count), self.direction.start, self.marks
        anchors.leaning = np.nan if marks.clips else np.radians(start.facing)
        for key in self.key_frames():
            pose = self.standard(slice(key, key + 1))
            anchors.fix(key * self.per_mark, travel.flat(pose.root[0]), features.heading(pose)[0])
        for at, motion in (self.clip(clip.frames) for clip in marks.clips if not clip.align):
            rows = zip(at.tolist(), travel.flat(motion.root), features.heading(motion), strict=True)
            for row in (row for row in rows if marks.held[self.nearest[row[0]], 0]):
                anchors.fix(*row)
        if marks.clips and marks.clips[0].frames.start == 0 and not marks.held[0, 0]:  # a redo starts as its clip did
            first = self.standard(slice(round(0.3 * marks.target.fps) + 1))[: marks.clips[0].frames.stop]
            anchors.fix(0, travel.flat(first.root[0]), features.heading(first)[0])
        if self.direction.in_place:  # they hold in a frame that travels with the body
            anchors.places[:], anchors.exact = np.nan, {}
        path = {time * self.rate: complex(z, x) / self.size for time, x, z in self.direction.path}
        if (not marks.clips and min([*path, *anchors.exact, 1]) > 0.5) or not (path or anchors.exact):
            anchors.fix(
                0,
                travel.flat(np.array(start.position)) / self.size,
                np.nan if path or marks.held[0, 0] else anchors.leaning,
            )
        if path:
            self._lay_path(anchors, path, told)
        self._check_speeds(anchors)
        return anchors

    def settled(self, draft: Route, anchors: Anchors, told: Array) -> tuple[Route, Anchors]:
        """With the anchors that only a draft can settle: aligned clips, where to stand for a pin, and a loop's end."""
        while clip := next((clip for clip in self.marks.clips if clip.align), None):
            places, facings = route.through(draft, anchors)
            first, own = round(clip.frames.start * self.per_mark), features.heading(self.marks.target[clip.frames])[0]
            place = places[0 if self.direction.in_place else first] * self.size
            self.marks = self.marks.with_clip_at(clip, facings[first] - own, place)
            anchors = self.anchors(told)
        if self.direction.pins:
            self._stand_by_pins(anchors, draft)
        if self.direction.loop:
            self._close(anchors, draft)
        return route.through(draft, anchors), anchors

    def _lay_path(self, anchors: Anchors, path: dict[float, complex], told: Array) -> None:
        """A waypoint gives way to a pose or a clip on its frame. The finished take is checked against it."""
        if self.direction.loop and max(path) > self.count - 1.01 - self.rate / self.marks.fps:  # on its last frame
            path[self.count - 1] = path.pop(max(path))
        taken = ~np.isnan(anchors.places)
        points = anchors.exact | {f: place for f, place in path.items() if not taken[min(round(f), self.count - 1)]}
        if self.direction.loop and (max(path) < self.count - 1.5 or abs(path[max(path)] - points[min(points)]) > 0.02):
            raise KinescoreError("a path in a loop must end where it starts, and at the take's end")
        times = np.array([time for time in sorted(points) if time < max(path) + 0.5])
        anchors.exact = points
        if len(times) < 2:
            anchors.fix(times[0], points[times[0]])
            return
        at = np.arange(round(times[0]), min(round(times[-1]) + 1, self.count))
        places = route.curve(times, np.array([points[time] for time in times]), self.direction.loop)(at)
        anchors.places[at] = np.where(taken[at], anchors.places[at], places)
        if len(at) > STRIDE:
            course = smooth(controls.course(travel.spatial(places)[:, ::2]), 0.2 * FPS)
            within = np.isin(self.middles, at) & np.isnan(told[:, STEPS.start])
            told[within, COURSE] = course[self.middles[within] - at[0]] / self.stride

    def _check_speeds(self, anchors: Anchors) -> None:
        for (first, here), (last, there) in pairwise(sorted(anchors.exact.items(), key=lambda item: item[0])):
            if abs(there - here) - 0.05 > FASTEST * (last - first) / FPS and not (
                last - first == 1 and self.marks.clips
            ):
                metres, start, end = abs(there - here) * self.size, first / self.rate, last / self.rate
                raise KinescoreError(
                    f"going {metres:.3g} m between {start:.3g} and {end:.3g} s would take {metres / (end - start):.3g} "
                    f"m/s; this character can run at {FASTEST * self.size * self.rate / FPS:.2g} m/s at most"
                )

    def _pinned(self, index: int, start: float, end: float) -> Array:
        at = np.arange(int(start * self.rate), min(int(end * self.rate) + 2, self.count))
        return at[~np.isnan(self.pin(index)[at, 0])]

    def _stand_by_pins(self, anchors: Anchors, draft: Route) -> None:
        """Where nothing else says where the body is, it stays within reach of a pin, or else goes there."""
        for pin in sorted(self.direction.pins, key=lambda pin: pin.start) if not self.direction.in_place else ():
            at = self._pinned(index := PINS.index(pin.pin), pin.start, pin.end)
            fixed = np.flatnonzero(~np.isnan(anchors.places))
            if not len(at := np.setdiff1d(at, fixed)):
                continue
            points, (places, facings) = travel.flat(self.pin(index)[at]), route.through(draft, anchors)
            seen = (points - places[at]) * np.exp(-1j * facings[at])
            if np.abs(seen).max() < _REACHES[index] and seen.real.min() > -0.3:
                continue
            last = max(fixed[fixed < at[0]], default=fixed[0])
            way, facing = points[0] - places[last], facings[last]
            near = abs(way) < _REACHES[index] and (way * np.exp(-1j * facing)).real > -0.3
            facing = facing if near else np.angle(way) - np.arcsin(_STANCES[index].imag / max(abs(way), 0.3))
            stance = way if near else _STANCES[index] * np.exp(1j * facing)
            anchors.places[at] = places = points - stance
            anchors.fix(at[0], places[0], facing)
            anchors.fix(at[-1], places[-1], facing)
            self._check_speeds(anchors)

    def _close(self, anchors: Anchors, draft: Route) -> None:
        """A loop ends facing as it starts. Unless it travels on, it also ends in the same place."""
        places, facings = route.through(draft, anchors)
        anchors.fix(0, anchors.exact.get(0, places[0]), facings[0])
        anchors.facings[-1] = facings[0]
        way, steps = places[-1] - places[0], np.abs(np.diff(places)).sum()
        if abs(way) < max(STILL * self.count / FPS, 0.5 * steps) or self.direction.path:
            anchors.fix(self.count - 1, anchors.places[0])
        self._check_speeds(anchors)
