"""From a performance to the frames that are seen: on the body itself, with feet locked and every mark hit."""

import math
from dataclasses import replace

import numpy as np

from kinescore.direction import PINS
from kinescore.errors import KinescoreError
from kinescore.motion import arms, travel
from kinescore.motion.easing import meet
from kinescore.motion.features import FPS
from kinescore.motion.floor import ground, soles
from kinescore.motion.footlock import lock, plant
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, norm
from kinescore.motion.skeleton import pair
from kinescore.pipeline.marks import Marks

BLEND, TOUCH_UP = 0.16, 0.08  # seconds; a correction fades over three times as long
WRAP = 2  # seconds of a loop's other end that each end sees
MISS = 0.01  # metres, on the standard body


def finish(performance: Motion, marks: Marks) -> Motion:
    direction, body, count = marks.direction, marks.target.skeleton, len(marks.held)
    if not direction.loop:
        motion = performance.on(body).resampled(marks.target.fps, count)
    else:
        period, whole = len(performance) - 1, travel.closed(performance).on(body)
        shift, pad = (whole.root[-1] - whole.root[0]) * (1, 0, 1), 2 * FPS
        motion = replace(travel.cycled(whole, period, shift, pad), fps=period * marks.target.fps / count)
        motion = motion.resampled(marks.target.fps, count + 1, pad)
    motion = _held(motion, marks)
    _check(motion, marks)
    return replace(
        motion[:: marks.finer], root=motion.root[:: marks.finer] + direction.start.position[1] * Y, fps=marks.fps
    )


def _held(motion: Motion, marks: Marks) -> Motion:
    """A loop comes with its first frame again at the end, and leaves without it."""
    direction, count = marks.direction, len(marks.held)
    target, held, pins = marks.target, marks.held, marks.pins
    pad = math.ceil(WRAP * motion.fps) * direction.loop
    if pad:
        shift, frames = (motion.root[-1] - motion.root[0]) * (1, 0, 1), np.arange(-pad, count + pad)
        if marks.clips and held[0, 0] and held[-1, 0] and not direction.in_place:
            shift = travel.next_cycle(target)
        motion, target = (
            travel.cycled(motion, count, shift, pad),
            travel.cycled(target, count, shift * (not direction.in_place), pad),
        )
        held, pins = (
            held[frames % count],
            pins[frames % count] + (frames // count)[:, None, None] * shift * (not direction.in_place),
        )

    if not direction.steers and not direction.loop:
        motion = plant(motion)
    way = travel.travel(motion) if direction.in_place else np.zeros_like(motion.root)
    if direction.in_place and pad:
        way = way - way[pad]
        way += (motion.root[pad] - np.array(direction.start.position) if direction.steers else 0) * np.array((1, 0, 1))
    if direction.steers or direction.loop:
        carried, points = replace(target, root=target.root + way), pins + way[:, None]
        motion = meet(ground(motion), carried, held, BLEND)
        whole = held[:, pair("ankle"), None] & held[:, :1, None]
        motion = lock(motion, np.where(whole, 0, points[:, 2:] - soles(motion)[:, :, 1]))
        motion = meet(motion, carried, held, TOUCH_UP)
        motion = arms.hold(motion, points[:, :2])
    motion = motion.moved(-way)
    if held.any():  # to the last bit
        motion = replace(
            motion,
            root=np.where(held[:, :1], target.root, motion.root),
            rotations=np.where(held[..., None, None], target.rotations, motion.rotations),
        )
    return motion[pad : pad + count]


def _check(motion: Motion, marks: Marks) -> None:
    """Refuse a take that cannot hit its marks, rather than hand it over wrong."""
    direction, size = marks.direction, motion.skeleton.size
    if direction.pins:
        ends = np.concatenate([motion.positions[:, pair("hand")], soles(motion)[:, :, 1]], 1)
        misses = np.nan_to_num(norm(ends - marks.pins))
        frame, index = divmod(int(misses.argmax()), len(PINS))
        if misses.max() > MISS * size:
            why = (
                "a key pose or a clip has it elsewhere"
                if marks.held[frame, pair("wrist")[index % 2] if index < 2 else pair("ankle")[index % 2]]
                else "the body cannot reach it from where it is"
            )
            raise KinescoreError(
                f"the pin of {PINS[index]} is {100 * misses.max():.0f} cm off at {frame / motion.fps:.3g} s: {why}"
            )
    for time, x, z in direction.path if marks.held.any() else ():
        frame = round(time * motion.fps)
        if (
            frame < len(motion)
            and (miss := math.dist(motion.root[frame, ::2], (x, z))) > (0.03 + 4 / motion.fps) * size
        ):
            raise KinescoreError(f"the waypoint at {time:g} s is {100 * miss:.0f} cm from a key pose or a clip there")
    if direction.loop and marks.clips and marks.held[[0, -1]].all() and len(motion) > 4:
        about_pelvis = motion.positions - motion.root[:, None] * (1, 0, 1)
        steps = norm(np.diff(about_pelvis, axis=0, append=about_pelvis[:1])).mean(1)
        if steps[-1] > 1.5 * steps[:-1].max():
            raise KinescoreError("the clip does not loop, and both of its ends are kept; redo or extend one end")
