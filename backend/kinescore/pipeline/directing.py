"""Performing under direction: a draft finds how the body moves, and a second pass is told where it goes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinescore.body.manner import Manner, scaled
from kinescore.direction import PINS
from kinescore.errors import KinescoreError
from kinescore.motion import easing, features, travel
from kinescore.motion.features import FPS, STEP
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, norm, rotate
from kinescore.motion.skeleton import JOINT, PARENTS, STANDARD, Array
from kinescore.nets import controls
from kinescore.nets.controls import COURSE, MOMENT, PINNED, POINTS, STEPS
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import LATENT, STRIDE
from kinescore.pipeline import route
from kinescore.pipeline.finishing import BLEND
from kinescore.pipeline.marks import Marks
from kinescore.pipeline.restyling import hinged
from kinescore.pipeline.route import Anchors, Route
from kinescore.pipeline.sampling import Brief, sample

FASTEST = 5.5  # metres a second, on the generator's body and clock
CONTEXT = 6  # steps of a clip that the generator sees on each side
WRAP = 5  # steps that the decoder sees past each end of a loop
STILL = 0.15  # metres a second; a loop that drifts more slowly than this comes back to its start
_ENDS = [JOINT[name.replace("hand", "wrist")] for name in PINS]
_STANCES = [0.42 + 0.16j, 0.42 - 0.16j, 0.2 + 0.1j, 0.2 - 0.1j]  # where each pin is within easy reach: ahead, and left
_REACHES = [0.62, 0.62, 0.5, 0.5]
Report = Callable[[float], None]


class Director:
    """It works on the standard body, at `rate` frames to a second, with lengths divided by the body's size."""

    def __init__(self, networks: Networks, brief: Brief, marks: Marks, manner: Manner, rate: float, seed: int) -> None:
        self.networks, self.brief, self.marks, self.rate, self.seed = networks, brief, marks, rate, seed
        self.manner, self.direction, self.size = scaled(manner)[None], marks.direction, marks.target.skeleton.size
        self.stride = manner.stride
        self.steps = len(brief.slots)
        self.count = STRIDE * self.steps + brief.cyclic
        """A loop ends with its first frame again."""
        self.per_mark = rate / marks.target.fps
        self.nearest = np.minimum((np.arange(self.count) / self.per_mark).round().astype(int), len(marks.held) - 1)
        self.middles = STRIDE * np.arange(self.steps) + STRIDE // 2

    def perform(self, report: Report) -> Motion:
        """The motion on the standard body, starting in the score's own place. `marks` then has every clip placed."""
        start, steered = self.direction.start, self.direction.steers or self.brief.cyclic
        if not steered:
            motion = features.to_motion(self._frames(self.brief, report)[0])
            return travel.carried(motion, np.radians(start.facing), travel.flat(np.array(start.position)))
        told, known = self._told()
        anchors = self._anchors(told)
        frames, plain = self._frames(replace(self.brief, told=told, known=known), lambda done: report(done / 2))
        draft = Route.of(frames)
        while clip := next((clip for clip in self.marks.clips if clip.align), None):
            places, facings = route.through(draft, anchors)
            first, own = round(clip.frames.start * self.per_mark), features.heading(self.marks.target[clip.frames])[0]
            self.marks = self.marks.with_clip_at(clip, facings[first] - own, places[first] * self.size)
            anchors = self._anchors(told)
        if self.direction.pins:
            self._stand_by_pins(anchors, draft)
        if self.brief.cyclic:
            self._close(anchors, draft)
        way = route.through(draft, anchors)
        told[:, COURSE], told[:, STEPS] = np.nan, way.steps[self.middles]
        self._tell_pins(told, way, frames)
        told = self._plainly(told, frames, plain)
        frames, _ = self._frames(replace(self.brief, told=told, known=known), lambda done: report(0.5 + done / 2))
        motion = self._with_clips(route.steered(frames, way, anchors))
        return motion.moved(motion.root[0] * (1, 0, 1) * (self.size - 1))

    def _frames(self, brief: Brief, report: Report) -> Array:
        """[2, count, features.SIZE]: in the person's manner, and in none."""
        if brief.known is None or brief.told is None or brief.cyclic:
            latents = sample(self.networks, brief, self.seed, report)
        else:  # a prompt is about what is being made, not about all that is kept
            latents, made = brief.known.copy(), np.flatnonzero(np.isnan(brief.known[:, 0]))
            span = slice(max(made[0] - CONTEXT, 0), made[-1] + 1 + CONTEXT)
            near = replace(brief, slots=brief.slots[span], told=brief.told[span], known=latents[span])
            latents[span] = sample(self.networks, near, self.seed, report)
        pad = WRAP * brief.cyclic
        latents = latents.take(np.arange(-pad, self.steps + pad), 0, mode="wrap")
        manners = np.concatenate([self.manner, 0 * self.manner])[: 1 + (self.manner.any() and brief.told is not None)]
        frames = self.networks.decode(np.tile(latents, (len(manners), 1, 1)), manners)
        return frames[[0, -1], STRIDE * pad : STRIDE * pad + self.count]

    def _plainly(self, told: Array, frames: Array, plain: Array) -> Array:
        """The generator knows no manner. What the person's does to the draft is taken out of what it is told."""
        own, usual = (smooth(norm(each[:, STEP]), FPS)[self.middles, None] + 0.005 for each in (frames, plain))
        told[:, STEPS.start + 1 : STEPS.stop] *= usual / own
        shifts = smooth(features.points(plain) - features.points(frames), FPS / 2)
        told[:, POINTS] += shifts[self.middles][:, PINNED].reshape(self.steps, -1)
        return told

    def _standard(self, frames: slice) -> Motion:
        motion = self.marks.target[frames].on(STANDARD)
        return motion.moved(motion.root[0] * (1, 0, 1) * (1 / self.size - 1))

    def _clip(self, frames: slice) -> tuple[Array, Motion]:
        """The generator's frames that fall within a clip, and the clip on them."""
        first, last = frames.start * self.per_mark, (frames.stop - 1) * self.per_mark
        at = np.arange(int(np.ceil(first - 1e-6)), min(int(last + 1e-6) + 1, self.count))
        return at, self._standard(frames).resampled(self.rate, len(at), (at[:1].sum() - first) / self.per_mark)

    def _with_clips(self, motion: Motion) -> Motion:
        for at, clip in (self._clip(clip.frames) for clip in self.marks.clips):
            root, rotations, held = (
                motion.root.copy(),
                motion.rotations.copy(),
                np.zeros((self.count, len(PARENTS)), bool),
            )
            root[at] = np.where([self.direction.in_place, False, self.direction.in_place], root[at], clip.root)
            rotations[at], held[at] = clip.rotations, self.marks.held[self.nearest[at]]
            motion = easing.meet(motion, replace(motion, root=root, rotations=rotations), held, BLEND)
        return motion

    def _told(self) -> tuple[Array, Array]:
        """What the clips and the key poses say of each step, whichever way the body goes."""
        told, known = controls.free(self.steps), np.full((self.steps, LATENT), np.nan, np.float32)
        for clip in self.marks.clips:
            at, motion = self._clip(clip.frames)
            skipped = int(-at[:1].sum() % STRIDE)
            if not len(steps := at[skipped + STRIDE - 1 :: STRIDE] // STRIDE):
                continue
            motion = replace(motion.moved(travel.treadmill(motion)) if self.direction.in_place else motion, fps=FPS)
            frames = features.from_motion(hinged(motion))[skipped:][: STRIDE * len(steps)]
            held = self.marks.held[self.nearest[STRIDE * steps[:, None] + np.arange(STRIDE)]].all(1)
            whole, truth = held.all(1), controls.of(frames, 0.25)[STRIDE // 2 :: STRIDE]
            known[steps[whole]] = self.networks.encode(frames[None], self.manner)[0, whole]
            for joint, parent in enumerate(PARENTS[1:], 1):
                held[:, joint] &= held[:, parent]
            given = np.zeros(truth.shape, bool)
            given[:, STEPS], given[:, POINTS] = held[:, :1], held[:, PINNED].repeat(3, 1)
            told[steps] = np.where(given & ~whole[:, None], truth, np.nan)
        made = (np.flatnonzero(~self.marks.held.all(1)) * self.per_mark / STRIDE).astype(int)
        known[np.minimum(made, self.steps - 1)] = np.nan
        for key in self.marks.keys:
            step, moment = divmod(min(round(key * self.per_mark), STRIDE * self.steps - 1), STRIDE)
            pose = replace(self._standard(slice(key, key + 1)), fps=FPS).resampled(FPS, 2)
            told[step, POINTS] = features.points(features.from_motion(pose))[0, PINNED].ravel()
            told[step, MOMENT] = moment - STRIDE // 2
        return told, known

    def _anchors(self, told: Array) -> Anchors:
        """All that fixes the route before there is a draft. The path's course goes into `told`."""
        anchors, start, marks = Anchors.free(self.count), self.direction.start, self.marks
        anchors.leaning = np.nan if marks.clips else np.radians(start.facing)
        for key in marks.keys:
            pose = self._standard(slice(key, key + 1))
            anchors.fix(key * self.per_mark, travel.flat(pose.root[0]), features.heading(pose)[0])
        for at, motion in (self._clip(clip.frames) for clip in marks.clips if not clip.align):
            rows = zip(at.tolist(), travel.flat(motion.root), features.heading(motion), strict=True)
            for row in (row for row in rows if marks.held[self.nearest[row[0]], 0]):
                anchors.fix(*row)
        if self.direction.in_place:  # they hold in a frame that travels with the body
            anchors.places[:], anchors.exact = np.nan, {}
        path = {time * self.rate: complex(z, x) / self.size for time, x, z in self.direction.path}
        if (not marks.clips and min([*path, *anchors.exact, 1]) > 0.5) or not (path or anchors.exact):
            anchors.fix(
                0,
                travel.flat(np.array(start.position)) / self.size,
                np.nan if path or 0 in marks.keys else anchors.leaning,
            )
        if path:
            self._lay_path(anchors, path, told)
        self._check_speeds(anchors)
        return anchors

    def _lay_path(self, anchors: Anchors, path: dict[float, complex], told: Array) -> None:
        """A waypoint gives way to a pose or a clip on its frame. The finished take is checked against it."""
        taken = ~np.isnan(anchors.places)
        points = anchors.exact | {f: place for f, place in path.items() if not taken[min(round(f), self.count - 1)]}
        if self.brief.cyclic and (max(path) < self.count - 1.5 or abs(path[max(path)] - points[min(points)]) > 0.02):
            raise KinescoreError("a path in a loop must end where it starts, and at the take's end")
        times = np.array([time for time in sorted(points) if time < max(path) + 0.5])
        anchors.exact = points
        if len(times) < 2:
            anchors.fix(times[0], points[times[0]])
            return
        at = np.arange(round(times[0]), min(round(times[-1]) + 1, self.count))
        places = route.curve(times, np.array([points[time] for time in times]), self.brief.cyclic)(at)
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

    def _pin(self, index: int) -> Array:
        """[count, 3]"""
        return self.marks.pins[self.nearest, index] / self.size

    def _pinned(self, index: int, start: float, end: float) -> Array:
        at = np.arange(int(start * self.rate), min(int(end * self.rate) + 2, self.count))
        return at[~np.isnan(self._pin(index)[at, 0])]

    def _stand_by_pins(self, anchors: Anchors, draft: Route) -> None:
        """Where nothing else says where the body is, it stays within reach of a pin, or else goes there."""
        for pin in sorted(self.direction.pins, key=lambda pin: pin.start) if not self.direction.in_place else ():
            at = self._pinned(index := PINS.index(pin.pin), pin.start, pin.end)
            fixed = np.flatnonzero(~np.isnan(anchors.places))
            if not len(at := np.setdiff1d(at, fixed)):
                continue
            points, (places, facings) = travel.flat(self._pin(index)[at]), route.through(draft, anchors)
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

    def _tell_pins(self, told: Array, way: Route, draft: Array) -> None:
        points = features.points(draft[self.middles])
        under = way.places[0] if self.direction.in_place else way.places[self.middles]
        for index, joint in enumerate(_ENDS):
            pin = np.stack([self._pin(index)[self.middles + offset] for offset in (0, -1, 1, -2)])
            pin = pin[np.isnan(pin[..., 0]).argmin(0), np.arange(self.steps)]  # a brief pin may miss a step's middle
            seen = rotate(about(Y, -way.facings[self.middles]), pin - travel.spatial(under))
            # The generator places wrists and ankles; a pin holds the palm, or the ball of the foot.
            if joint in features.MOVING:
                arm = seen - points[:, PARENTS[PARENTS[joint]]]
                seen -= 0.07 * arm / norm(arm)[:, None]
            else:
                seen, joint = (
                    seen + STANDARD.rest[PARENTS[joint], 1] * Y - STANDARD.offsets[joint] * (1, 0, 1),
                    PARENTS[joint],
                )
            column = POINTS.start + 3 * PINNED.index(joint)
            free = np.isnan(told[:, column])
            told[free, column : column + 3] = seen[free]
