"""Where a body meets the floor: contact detection and grounding."""

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d

from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, norm, rotate
from kinescore.motion.skeleton import ANKLES, NAMES, TOES, Array, without_side

# Lengths and speeds are for the standard body, and scale with the legs.
LONGEST_FLIGHT = 0.9  # seconds
RAISED = 0.12
CONTACT_HEIGHT = 0.045
CONTACT_SPEED = 0.3  # metres a second, plus a share of the pelvis's own speed
CONTACT_SPEED_SHARE = 0.15
HEEL_BEHIND_ANKLE = 0.04
_FLESH = {"pelvis": 0.09, "hip": 0.08, "knee": 0.05, "ankle": 0.04, "foot": 0.015, "shoulder": 0.05}
_FLESH |= {"elbow": 0.035, "wrist": 0.02, "hand": 0.01}
FLESH = np.array([_FLESH.get(without_side(name), 0.07) for name in NAMES])
"""How far above the floor each joint stays when that part of the body rests on it."""
_BODY = [joint for joint in range(len(NAMES)) if joint not in ANKLES + TOES]


def soles(motion: Motion) -> Array:
    """[T, side, (heel, ball), 3]: the points that a foot stands on. Their height is 0 on the floor."""
    rest = motion.skeleton.rest
    under_ankle = np.zeros((2, 3))
    under_ankle[:, 1], under_ankle[:, 2] = -rest[ANKLES, 1], -HEEL_BEHIND_ANKLE * motion.skeleton.size
    heels = motion.positions[:, ANKLES] + rotate(motion.world[:, ANKLES], under_ankle)
    balls = motion.positions[:, TOES] - rest[TOES, 1:2] * Y
    return np.stack([heels, balls], 2)


def foot_clearance(motion: Motion) -> Array:
    """[T, side]: the height of each foot's lowest point, whichever way up it is."""
    ankles = motion.positions[:, ANKLES, 1] - FLESH[ANKLES] * motion.skeleton.size
    return np.minimum(soles(motion)[..., 1].min(2), ankles)


def body_clearance(motion: Motion) -> Array:
    """[T]: the height of the lowest point that is not on a foot."""
    return (motion.positions[:, _BODY, 1] - FLESH[_BODY] * motion.skeleton.size).min(1)


def contacts(motion: Motion) -> Array:
    """[T - 1, side, (heel, ball)]: whether the point is planted from each frame to the next."""
    points, size = soles(motion), motion.skeleton.size
    speed = norm(np.diff(points, axis=0)) * motion.fps
    travel = smooth(norm(np.diff(motion.root[:, ::2], axis=0)) * motion.fps, 0.2 * motion.fps)
    low = np.maximum(points[1:, ..., 1], points[:-1, ..., 1]) < CONTACT_HEIGHT * size
    return low & (speed < (CONTACT_SPEED * size + CONTACT_SPEED_SHARE * travel)[:, None, None])


def envelope(need: Array, fps: float, seconds: float = 0.06) -> Array:
    """A smooth curve that is nowhere below `need`."""
    reach = int(3 * seconds * fps + 0.5)
    return smooth(maximum_filter1d(need, 2 * reach + 1, axis=0, mode="nearest"), seconds * fps)


def lift_body(motion: Motion) -> Motion:
    """Raise the body wherever anything but a foot is in the floor."""
    return motion.moved(np.outer(envelope(np.maximum(-body_clearance(motion), 0), motion.fps), Y))


def ground(motion: Motion) -> Motion:
    """Take out hovering and sinking. Only a flight as short as a real jump keeps its height."""
    lowest = np.minimum(foot_clearance(motion).min(1), body_clearance(motion))
    floor = grey_opening(lowest, size=round(LONGEST_FLIGHT * motion.fps) | 1, mode="reflect")
    return lift_body(motion.moved(-np.outer(smooth(floor, 0.15 * motion.fps), Y)))


def level(motion: Motion) -> float:
    """The height of the floor that a motion is on. One that is near 0, or only under lifted feet, is at 0."""
    lowest = float(np.percentile(np.minimum(foot_clearance(motion).min(1), body_clearance(motion)), 30))
    raised, least = np.median(motion.root[:, 1]) - motion.skeleton.offsets[0, 1], RAISED * motion.skeleton.size
    return round(lowest, 4) if lowest < -least or min(lowest, raised) > least else 0.0
