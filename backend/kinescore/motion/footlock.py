"""Foot locking: planted feet stop sliding, and the legs follow by inverse kinematics."""

from dataclasses import replace

import numpy as np

from kinescore.motion.easing import bands, solved
from kinescore.motion.floor import contacts, envelope, foot_clearance, ground, lift_body, soles
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import X, Y, about, from_rotvec, inverse, norm, rotate, swing
from kinescore.motion.skeleton import ANKLES, HIPS, KNEES, TOES, Array
from kinescore.motion.travel import treadmill

BLEND = 0.09  # seconds over which a foot's correction fades once it lifts
FURTHEST = 0.15  # a foot that would have to be held further than this from its own path slides instead
LEAST_BEND = np.radians(8)  # nearer to straight, a millimetre at the ankle is degrees at the knee
BEND_KEPT = 0.7  # a knee keeps this share of its own bend, so it never snaps straight
NEARLY_FLAT = np.radians(11)
TOE_LENGTH = 0.07


def plant(motion: Motion) -> Motion:
    """Ground the body and lock its feet."""
    return lock(ground(motion))


def lock(motion: Motion, fixed: Array | None = None, planted: Array | None = None) -> Motion:
    """With `fixed`, the root keeps its way, and each foot is shifted by [T, side, 3] wherever that is not NaN."""
    if len(motion) < 3:
        return lift_body(motion.moved(np.outer(np.maximum(-foot_clearance(motion).min(1), 0), Y)))
    if planted is None:
        planted = contacts(motion if fixed is None else motion.moved(treadmill(motion)))  # a steered body may slide
    down = _frames_of(planted.any(2))
    flattened = _flatten_feet(motion, down)
    if fixed is None:
        flattened, fixed = _carry_root(flattened, planted), np.full((len(motion), 2, 3), np.nan)
    else:
        fixed = fixed + soles(motion)[:, :, 1] - soles(flattened)[:, :, 1]
    motion = reach(flattened, flattened.positions[:, ANKLES] + _corrections(flattened, planted, down, fixed))
    return _bend_toes(lift_body(motion))


def _frames_of(steps: Array) -> Array:
    """The frames at either end of the given steps between frames."""
    padded = np.pad(steps, ((1, 1), (0, 0)))
    return padded[1:] | padded[:-1]


def _slides(motion: Motion, planted: Array) -> Array:
    """[T - 1, side, (x, z)]: how far each foot's pivot moves. That is its ball, or its heel until the ball lands."""
    moves = np.diff(soles(motion)[..., ::2], axis=0)
    return np.where(planted[:, :, 1, None], moves[:, :, 1], moves[:, :, 0])


def _flatten_feet(motion: Motion, down: Array) -> Motion:
    """Lay a planted foot flat where it nearly is."""
    feet = motion.world[:, ANKLES]
    tilt = swing(feet[..., 1], Y)
    share = smooth(down, 0.05 * motion.fps) * np.exp(-((norm(tilt) / NEARLY_FLAT) ** 2))
    rotations = motion.rotations.copy()
    rotations[:, ANKLES] = inverse(motion.world[:, KNEES]) @ from_rotvec(tilt * share[..., None]) @ feet
    return replace(motion, rotations=rotations)


def _carry_root(motion: Motion, planted: Array) -> Motion:
    """Let the feet set the pace of a standing body, so that little is left for the legs to correct."""
    slides = _slides(motion, planted)
    trust = planted.any(2) / (norm(slides) * motion.fps / motion.skeleton.size + 0.05) ** 2
    steps = np.flatnonzero(trust.any(1))
    if not len(steps):
        return motion
    shared = (slides[steps] * trust[steps, :, None]).sum(1) / trust[steps].sum(1, keepdims=True)
    drift = np.stack([np.interp(np.arange(len(slides)), steps, axis) for axis in shared.T], 1)
    standing = np.clip((motion.root[1:, 1:2] / motion.skeleton.offsets[0, 1] - 0.65) / 0.15, 0, 1)
    shift = np.zeros_like(motion.root)
    shift[1:, ::2] = -np.cumsum(smooth(drift * standing, 0.1 * motion.fps), axis=0)
    return motion.moved(shift)


def _corrections(motion: Motion, planted: Array, down: Array, fixed: Array) -> Array:
    """[T, side, 3]: the smallest smooth shift of each foot that holds it still, and on the floor, while planted.

    Each axis minimises  stiffness * (what is left to hold)^2 + BLEND^4 * acceleration^2 + shift^2,
    which is a banded linear system.
    """
    frames = len(motion)
    slides, clearance = _slides(motion, planted), foot_clearance(motion)
    ease, shifts = bands(frames, BLEND * motion.fps), np.empty((frames, 2, 3))
    free = np.isnan(fixed[..., 0])
    for side in range(2):
        hold = (planted[:, side].any(1) & (free[1:, side] | free[:-1, side])) * (20 * motion.fps) ** 2
        system = ease.copy()
        system[0] += np.convolve(hold, [1, 1])
        system[1, :-1] -= hold
        pull = np.diff(hold[:, None] * slides[:, side], axis=0, prepend=0, append=0)
        shifts[:, side, ::2] = solved(system, pull, fixed[:, side, ::2])
        press = down[:, side] * 300.0
        system = ease.copy()
        system[0] += press
        shifts[:, side, 1:2] = solved(system, -(press * clearance[:, side])[:, None], fixed[:, side, 1:2])
    furthest = np.maximum(FURTHEST * motion.skeleton.size, np.nan_to_num(norm(fixed)).max(0))
    shifts[..., ::2] /= np.maximum(norm(shifts[..., ::2]) / furthest, 1)[..., None]
    shifts[..., 1] = np.maximum(shifts[..., 1], -clearance)
    return np.where(free[..., None], shifts, fixed)


def reach(motion: Motion, targets: Array, deepest_drop: float = 0.05) -> Motion:
    """Put the ankles at [T, side, 3], with the feet turned as they were.

    The knee only hinges. Where it would have to straighten much, the pelvis comes down instead.
    """
    thigh = motion.skeleton.offsets[KNEES]
    shin = rotate(motion.rotations[:, KNEES], motion.skeleton.offsets[ANKLES])
    # By the cosine rule about the hinge, hip to ankle squared is fixed + varying * cos(bend).
    fixed = norm(thigh) ** 2 + norm(shin) ** 2 + 2 * thigh[:, 0] * shin[..., 0]
    varying = 2 * norm(thigh[:, 1:]) * norm(shin[..., 1:])
    bend = np.arctan2(np.cross(thigh, shin)[..., 0], (thigh * shin)[..., 1:].sum(-1))
    least = np.hypot(BEND_KEPT * bend, LEAST_BEND)

    leg = targets - motion.positions[:, HIPS]
    tallest = np.sqrt(np.maximum(fixed + varying * np.cos(least) - norm(leg[..., ::2]) ** 2, 0))
    grounded = np.clip(2 - targets[..., 1] / (0.15 * motion.skeleton.size), 0, 1)
    lacking = np.clip(-leg[..., 1] - tallest, 0, deepest_drop * motion.skeleton.size) * grounded
    drop = np.outer(envelope(lacking.max(1), motion.fps, 0.04), Y)
    leg += drop[:, None]

    wanted = np.maximum(np.arccos(np.clip((norm(leg) ** 2 - fixed) / varying, -1, 1)), least)
    hinge = about(X, wanted - bend)
    thighs = motion.world[:, HIPS]
    thighs = from_rotvec(swing(rotate(thighs, thigh + rotate(hinge, shin)), leg)) @ thighs
    rotations = motion.rotations.copy()
    rotations[:, HIPS] = inverse(motion.world[:, :1]) @ thighs
    rotations[:, KNEES] = hinge @ rotations[:, KNEES]
    rotations[:, ANKLES] = inverse(thighs @ rotations[:, KNEES]) @ motion.world[:, ANKLES]
    return replace(motion, root=motion.root - drop, rotations=rotations)


def _bend_toes(motion: Motion) -> Motion:
    """Bend the toes up as far as keeps their tips out of the floor."""
    feet = motion.world[:, TOES]
    forward, up = feet[..., 1, 2], feet[..., 1, 1]
    room = np.clip(soles(motion)[:, :, 1, 1] / (TOE_LENGTH * motion.skeleton.size), 0, 1)
    pitch = np.arcsin(np.clip(-forward, -1, 1))
    sole_down = np.clip(1 + 2 * up, 0, 1)  # a foot that lies on its instep keeps its toes straight
    rotations = motion.rotations.copy()
    lift = -np.clip(pitch - np.arcsin(room), 0, np.radians(60)) * sole_down
    rotations[:, TOES] = rotations[:, TOES] @ about(X, lift)
    return replace(motion, rotations=rotations)
