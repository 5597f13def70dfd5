"""Turning a finished motion's phase knobs: the direct edit, and the rest of the body's answer to it."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kinescore.direction import Direction
from kinescore.errors import KinescoreError
from kinescore.knobs import AT_REST, Knobs
from kinescore.motion import arms, easing, travel
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, from_rotvec, inverse, mean_rotation, to_rotvec
from kinescore.motion.skeleton import JOINT, NAMES, PARTS, Array, pair
from kinescore.phase import answering, legs, limits, rhythm
from kinescore.phase.retiming import Clock, centre, has_rhythm
from kinescore.phase.rhythm import Reading

if TYPE_CHECKING:
    from kinescore.nets.runtime import Networks

WRAP = 3  # seconds of a loop's other end that each end sees
_HANGING = {"left_shoulder": (0, 0, -1.3), "right_shoulder": (0, 0, 1.3)}


class Editor:
    """One motion, read once. Every edit starts from it."""

    def __init__(self, networks: "Networks", motion: Motion, direction: Direction | None = None) -> None:
        if len(motion) < 4:
            raise KinescoreError(f"a motion of {len(motion)} frames is too short to have a phase")
        self.networks, self.motion, self.direction = networks, motion, direction or Direction()
        self._pad, self._source = round(WRAP * motion.fps) * self.direction.loop, motion
        if self._pad:
            self._source = travel.cycled(motion, len(motion), travel.next_cycle(motion), self._pad)
        self._reading = rhythm.read(networks.phase, self._source)

    @cached_property
    def reading(self) -> Reading:
        return rhythm.read(self.networks.phase, self.motion) if self._pad else self._reading

    def notes(self, knobs: Knobs) -> list[str]:
        """What an artist might not expect of these knobs."""
        parts = self._reading.parts
        notes = [
            f"{part} hardly moves, so its phase knobs do little"
            for part in knobs
            if parts[part].amplitude.max() < 2 * rhythm.STILL
        ]
        for part in (part for part in knobs if "frequency" in knobs[part] and parts[part].amplitude.max() > 2):
            if np.average(parts[part].steadiness, weights=parts[part].amplitude) < 0.4:
                acts = (
                    "acts only where it has one" if has_rhythm(parts[part]) else "speeds up or slows all that it does"
                )
                notes.append(f"{part} has little steady rhythm, so its frequency {acts}")
        left, right = (knobs.get(leg, {}) for leg in legs.BOTH)
        if legs.stepping(self._reading) and any(left.get(k) != right.get(k) for k in ("frequency", "shift")):
            notes.append("the legs move as a pair, so they share one frequency, and neither lags the other far")
        return notes

    def edit(self, knobs: Knobs, answered: bool = True) -> Motion:
        """With `answered`, the ControlNet lets the trunk follow the limbs."""
        if not knobs:
            return self.motion
        self._check(knobs)
        source, parts = self._source, self._reading.parts
        times = np.arange(len(source)) / source.fps
        seconds = (np.arange(len(source)) - self._pad) % len(self.motion) / source.fps
        curves = {
            part: {
                knob: np.interp(seconds, *np.transpose(own.get(knob, [(0, rest)]))) for knob, rest in AT_REST.items()
            }
            for part, own in knobs.items()
        }
        for own in curves.values() if self._pad else ():  # a curve's two ends may differ
            own |= {
                knob: smooth(curve, 0.15 * source.fps)
                for knob, curve in own.items()
                if curve[self._pad - 1] != curve[self._pad]
            }
        clocks = {
            part: Clock.of(parts[part], times, own["frequency"], own["shift"])
            for part, own in curves.items()
            if part not in legs.BOTH
        }
        clocks |= legs.clocks(self._reading, times, curves)
        rotations, moved = source.rotations.copy(), []
        for part, clock in clocks.items():
            joints = [JOINT[name] for name in PARTS[part]] + (
                [JOINT[part.replace("arm", "wrist")]] if "arm" in part else []
            )
            rotations[:, joints] = _turned(
                source.rotations[:, joints], joints, clock, curves.get(part, AT_REST)["amplitude"]
            )
            moved += joints
        motion = limits.within_range(replace(source, rotations=rotations), source, moved)
        if set(legs.BOTH) & set(knobs):
            motion = legs.carried(motion, source, clocks)
        if answered and self.networks.steerable and "trunk" not in knobs:
            motion = answering.answered(self.networks, self._reading, motion)
        motion = limits.hands_clear(
            motion, source, [side for side, part in enumerate(PARTS) if side < 2 and part in knobs]
        )
        return self._held(motion[self._pad : self._pad + len(self.motion)])

    def _check(self, knobs: Knobs) -> None:
        if self.direction.loop and any("frequency" in own for own in knobs.values()):
            raise KinescoreError("another frequency would not fit the loop; change the loop's duration instead")
        if set(legs.BOTH) & set(knobs) and self.direction.has_marks:
            raise KinescoreError("the legs' phase changes the stride, and would miss the path, key poses or pins")

    def _held(self, motion: Motion) -> Motion:
        """It starts where it did, with key poses and pinned hands where they were."""
        source, last = self.motion, len(motion) - 1
        if (shift := (source.root[0] - motion.root[0]) * (1 - Y)).any():
            motion = motion.moved(shift)
        held, points = np.zeros((len(motion), len(NAMES)), bool), np.full((len(motion), 2, 3), np.nan)
        held[[min(round(pose.time * motion.fps), last) for pose in self.direction.poses]] = True
        for side, hand in enumerate(pair("hand")):
            for pin in (pin for pin in self.direction.pins if pin.pin == NAMES[hand]):
                frames = slice(min(round(pin.start * motion.fps), last), round(pin.end * motion.fps) + 1)
                points[frames, side] = source.positions[frames, hand]
        return arms.hold(easing.meet(motion, source, held, 0.12), points)


def _turned(rotations: Array, joints: list[int], clock: Clock, gain: Array | float) -> Array:
    middle = mean_rotation(rotations)
    signal = clock(to_rotvec(inverse(middle) @ rotations).reshape(len(rotations), -1))
    if np.any(gain != 1):
        neutral = to_rotvec(
            inverse(middle) @ from_rotvec(np.array([_HANGING.get(NAMES[j], (0, 0, 0)) for j in joints], float))
        )
        signal += (np.reshape(gain, (-1, 1)) - 1) * (signal - centre(signal, clock, neutral.ravel()))
    return middle @ from_rotvec(signal.reshape(len(rotations), -1, 3))
