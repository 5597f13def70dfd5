"""After an edit of the legs, the pelvis goes where the feet now carry it."""

from dataclasses import replace

import numpy as np

from kinescore.motion import features, travel
from kinescore.motion.floor import body_clearance, contacts, foot_clearance, level
from kinescore.motion.footlock import lock
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, from_rotvec, inverse, norm, to_rotvec
from kinescore.motion.skeleton import ANKLES, Array
from kinescore.phase.retiming import Clock
from kinescore.phase.rhythm import Reading

BOTH = ("left_leg", "right_leg")
LIMP = 0.1  # of a cycle: the furthest that one stepping leg can lag the other
TREADMILL = 0.25  # metres a second at which planted feet must slide for a motion to count as in place


def stepping(reading: Reading) -> bool:
    """Whether both feet move against the body, so that neither can keep a time of its own."""
    return bool(norm(np.ptp(features.points(reading.frames)[:, ANKLES], axis=0)).min() > 0.25)


def clocks(reading: Reading, times: Array, curves: dict[str, dict[str, Array]]) -> dict[str, Clock]:
    """Legs that step keep one beat. One that was not edited follows the other as far as it must."""
    parts = reading.parts
    edited = {leg: curves[leg] for leg in BOTH if leg in curves}
    if not edited or not stepping(reading):
        return {leg: Clock.of(parts[leg], times, own["frequency"], own["shift"]) for leg, own in edited.items()}
    left, right = (parts[leg] for leg in BOTH)
    beat = left._replace(
        cycles=(left.cycles + right.cycles) / 2, steadiness=np.maximum(left.steadiness, right.steadiness)
    )
    frequency, shift = (
        _shared([own[knob] for own in edited.values()], rest) for knob, rest in (("frequency", 1), ("shift", 0))
    )
    ankles = features.points(reading.frames)[:, ANKLES]
    left_swing, right_swing = (ankles - ankles.mean(0)).swapaxes(0, 1)
    in_turn = (left_swing * right_swing)[:, 1:].sum() < 0  # or they jump together, and must go on doing so
    shifts = [edited[leg]["shift"] if leg in edited else 0 * times for leg in BOTH]
    most = in_turn * LIMP / np.interp(times, left.times, left.frequency) / frequency
    most /= 1 + (shifts[0] * shifts[1] < 0)
    return {
        leg: Clock.of(beat, times, frequency, np.clip(own, shift - most, shift + most))
        for leg, own in zip(BOTH, shifts, strict=True)
    }


def _shared(curves: list[Array], rest: float) -> Array:
    """The further a leg's knob is from rest, the more it counts."""
    return np.average(curves, 0, np.square(np.subtract(curves, rest)) + 1e-12)


def carried(motion: Motion, source: Motion, clocks: dict[str, Clock]) -> Motion:
    """`motion` has the new legs under the source's pelvis."""
    lost = travel.treadmill(source)
    in_place = norm(np.diff(lost, axis=0)).mean() * source.fps > TREADMILL * source.skeleton.size
    shift = lost * in_place - level(source) * Y
    source, motion = source.moved(shift), motion.moved(shift)
    if len(clocks) == len(BOTH):
        motion = _with_pelvis_retimed(motion, list(clocks.values()))
    planted, heights = contacts(source), foot_clearance(source)
    for side, leg in enumerate(BOTH):
        if leg in clocks:
            planted[:, side], heights[:, side] = (
                clocks[leg].pick(planted[:, side])[:-1],
                clocks[leg].pick(heights[:, side]),
            )
    down = np.vstack([planted.any(2), planted[-1:].any(2)])
    if len(frames := np.flatnonzero(down.any(1))):
        rise = np.where(down, heights - foot_clearance(motion), -np.inf).max(1)[frames]
        standing = _on_its_feet(source)
        motion = motion.moved(
            np.outer(smooth(np.interp(np.arange(len(down)), frames, rise) * standing, 0.04 * motion.fps), Y)
        )
    motion = lock(motion, planted=planted)
    return motion.moved(-shift * Y - (travel.travel(motion) if in_place else 0))


def _on_its_feet(motion: Motion) -> Array:
    """[T]: 1 where the legs carry the body, as in a squat, and 0 where a seat or the floor does."""
    size, high = motion.skeleton.size, motion.root[:, 1] / motion.skeleton.offsets[0, 1]
    behind = norm((motion.positions[:, ANKLES].mean(1) - motion.root)[:, ::2]) / size
    squatting = np.clip((0.33 - behind) / 0.08, 0, 1) * np.clip(body_clearance(motion) / (0.05 * size), 0, 1)
    return np.maximum(np.clip((high - 0.65) / 0.15, 0, 1), squatting)


def _with_pelvis_retimed(motion: Motion, clocks: list[Clock]) -> Motion:
    """Its bob and its sway go with the legs. Its heading keeps its own time."""
    facing = about(Y, travel.root_bone(motion)[1])
    signal = np.column_stack([to_rotvec(inverse(facing) @ motion.rotations[:, 0]), motion.root[:, 1]])
    signal, rotations = np.mean([clock(signal) for clock in clocks], 0), motion.rotations.copy()
    rotations[:, 0] = facing @ from_rotvec(signal[:, :3])
    return replace(motion, root=motion.root * (1 - Y) + signal[:, 3:] * Y, rotations=rotations)
