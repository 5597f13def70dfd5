"""Performing under direction: a draft finds how the body moves, and a second pass is told where it goes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kinescore.body.manner import Manner, scaled
from kinescore.direction import PINS
from kinescore.motion import features, travel
from kinescore.motion.features import FPS, STEP
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, norm, rotate
from kinescore.motion.skeleton import JOINT, PARENTS, STANDARD, Array
from kinescore.nets import controls
from kinescore.nets.controls import COURSE, MOMENT, PINNED, POINTS, STEPS
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import LATENT, STRIDE
from kinescore.pipeline import route
from kinescore.pipeline.blocking import Blocking
from kinescore.pipeline.restyling import hinged
from kinescore.pipeline.route import Route
from kinescore.pipeline.sampling import Brief, sample

CONTEXT = 6  # steps of a clip that the generator sees on each side
WRAP = 5  # steps that the decoder sees past each end of a loop
_ENDS = [JOINT[name.replace("hand", "wrist")] for name in PINS]
Report = Callable[[float], None]


class Director:
    def __init__(
        self,
        networks: Networks,
        words: Callable[[str], Array],
        brief: Brief,
        blocking: Blocking,
        manner: Manner,
        seed: int,
    ) -> None:
        self.networks, self.words, self.brief, self.blocking, self.seed = networks, words, brief, blocking, seed
        self.manner, self.direction, self.steps = scaled(manner)[None], blocking.direction, len(brief.slots)

    def perform(self, report: Report) -> Motion:
        """On the standard body, starting in the score's own place. Its marks then have every clip placed."""
        start, steered = self.direction.start, self.direction.steers or self.brief.cyclic
        if not steered:
            motion = features.to_motion(self._frames(self.brief, report)[0])
            return travel.carried(motion, np.radians(start.facing), travel.flat(np.array(start.position)))
        told, known = self._told()
        placing = self.blocking.marks
        for attempt in range(2):
            self.blocking.marks = placing
            anchors = self.blocking.anchors(told)
            frames, plain = self._frames(replace(self.brief, told=told, known=known), lambda done: report(done / 2))
            way, anchors = self.blocking.settled(draft := Route.of(frames), anchors, told)
            if attempt or self.brief is (walking := self._on_foot(way, draft)):
                break
            self.brief = walking
        told[:, COURSE], told[:, STEPS] = np.nan, way.steps[self.blocking.middles]
        self._tell_pins(told, way, frames)
        told = self._plainly(told, frames, plain)
        frames, _ = self._frames(replace(self.brief, told=told, known=known), lambda done: report(0.5 + done / 2))
        motion = self.blocking.with_clips(route.steered(frames, way, anchors))
        return motion.moved(motion.root[0] * (1, 0, 1) * (self.blocking.size - 1))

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
        return frames[[0, -1], STRIDE * pad : STRIDE * pad + self.blocking.count]

    def _on_foot(self, way: Route, draft: Route) -> Brief:
        """Where the route travels and the words leave the body standing, it is told to walk or run as well."""
        wanted, own = (norm(each.steps[self.blocking.middles, 1:]) for each in (way, draft))
        lagging = smooth((wanted > 0.3) & (own < 0.7 * wanted), 2.5) > 0.3
        slots, gaits = self.brief.slots.copy(), [self.words(gait) for gait in ("walk forward", "run forward")]
        slots[:, 1] = np.where(lagging & (slots[:, 1] == 0), len(self.brief.words) + 1 + (wanted > 2.1), slots[:, 1])
        return replace(self.brief, words=[*self.brief.words, *gaits], slots=slots) if lagging.any() else self.brief

    def _plainly(self, told: Array, frames: Array, plain: Array) -> Array:
        """The generator knows no manner. What the person's does to the draft is taken out of what it is told."""
        own, usual = (smooth(norm(each[:, STEP]), FPS)[self.blocking.middles, None] + 0.005 for each in (frames, plain))
        told[:, STEPS.start + 1 : STEPS.stop] *= usual / own
        shifts = smooth(features.points(plain) - features.points(frames), FPS / 2)
        told[:, POINTS] += shifts[self.blocking.middles][:, PINNED].reshape(self.steps, -1)
        return told

    def _told(self) -> tuple[Array, Array]:
        """What the clips and the key poses say of each step, whichever way the body goes."""
        told, known = controls.free(self.steps), np.full((self.steps, LATENT), np.nan, np.float32)
        for clip in self.blocking.marks.clips:
            at, motion = self.blocking.clip(clip.frames)
            skipped = int(-at[:1].sum() % STRIDE)
            if not len(steps := at[skipped + STRIDE - 1 :: STRIDE] // STRIDE):
                continue
            motion = replace(motion.moved(travel.treadmill(motion)) if self.direction.in_place else motion, fps=FPS)
            frames = features.from_motion(hinged(motion))[skipped:][: STRIDE * len(steps)]
            held = self.blocking.marks.held[self.blocking.nearest[STRIDE * steps[:, None] + np.arange(STRIDE)]].all(1)
            whole, truth = held.all(1), controls.of(frames, 0.25)[STRIDE // 2 :: STRIDE]
            known[steps[whole]] = self.networks.encode(frames[None], self.manner)[0, whole]
            for joint, parent in enumerate(PARENTS[1:], 1):
                held[:, joint] &= held[:, parent]
            given = np.zeros(truth.shape, bool)
            given[:, STEPS], given[:, POINTS] = held[:, :1], held[:, PINNED].repeat(3, 1)
            told[steps] = np.where(given & ~whole[:, None], truth, np.nan)
        made = (np.flatnonzero(~self.blocking.marks.held.all(1)) * self.blocking.per_mark / STRIDE).astype(int)
        known[np.minimum(made, self.steps - 1)] = np.nan
        for key in self.blocking.key_frames():
            step, moment = divmod(min(round(key * self.blocking.per_mark), STRIDE * self.steps - 1), STRIDE)
            pose = replace(self.blocking.standard(slice(key, key + 1)), fps=FPS).resampled(FPS, 2)
            told[step, POINTS] = features.points(features.from_motion(pose))[0, PINNED].ravel()
            told[step, MOMENT] = moment - STRIDE // 2
        return told, known

    def _tell_pins(self, told: Array, way: Route, draft: Array) -> None:
        points = features.points(draft[self.blocking.middles])
        under = way.places[0] if self.direction.in_place else way.places[self.blocking.middles]
        for index, joint in enumerate(_ENDS):
            pin = np.stack([self.blocking.pin(index)[self.blocking.middles + offset] for offset in (0, -1, 1, -2)])
            pin = pin[np.isnan(pin[..., 0]).argmin(0), np.arange(self.steps)]  # a brief pin may miss a step's middle
            seen = rotate(about(Y, -way.facings[self.blocking.middles]), pin - travel.spatial(under))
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
