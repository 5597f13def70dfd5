"""What the generator may be told besides text: how the body travels, and where its joints are. No torch.

Controls are rows of SIZE numbers, with NaN for whatever is left free. None depends on where the body is or on
which way it faces, so they hold in a take of any length: a point in the world is given against the body's heading.
"""

import numpy as np

from kinescore.motion import features
from kinescore.motion.features import FPS, STEP, TURN
from kinescore.motion.kinematics import smooth
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import JOINT, STANDARD, Array, pair

_LIMBS = ("shoulder", "elbow", "wrist", "knee", "ankle", "foot")
PINNED = [0, JOINT["head"], *(joint for kind in _LIMBS for joint in pair(kind))]
"""The joints whose places can be given."""
COURSE = slice(0, 3)
"""A path, whichever way the body faces along it: speed, and acceleration along it and to its left."""
STEPS = slice(3, 6)
"""A path and a facing: the rate of turn, and the speeds to the left and forward."""
POINTS = slice(6, 6 + 3 * len(PINNED))
MOMENT = POINTS.stop
"""Which frame the points are of, counted from the middle one of the generator's step."""
SIZE = MOMENT + 1
ENCODED = SIZE + MOMENT // 3

_CENTRE, _GAIN = np.zeros(SIZE, np.float32), np.full(SIZE, 1.5, np.float32)
_CENTRE[POINTS], _GAIN[POINTS], _GAIN[MOMENT] = STANDARD.rest[PINNED].ravel(), 4, 1


def free(*shape: int) -> Array:
    return np.full((*shape, SIZE), np.nan, np.float32)


def course(ground: Array) -> Array:
    """[T, 3], for a path [T, (x, z)] at FPS."""
    velocity = np.gradient(ground, axis=0) * FPS
    speed, (ax, az) = norm(velocity), np.gradient(velocity, axis=0).T * FPS
    x, z = velocity.T / np.hypot(speed, 0.1)  # a body that hardly moves has no direction
    return np.stack([speed, x * ax + z * az, z * ax - x * az], 1)


def of(frames: Array, blur: float) -> Array:
    """[T, SIZE]: all that could be said of these features. The travel is blurred by seconds, as a drawn path is."""
    _, ground = features.travel(frames)
    ground = smooth(np.diff(ground, axis=0, append=2 * ground[-1:] - ground[-2:-1]), blur * FPS).cumsum(0)
    steps = smooth(frames[:, TURN : STEP.stop], blur * FPS) * FPS
    points = features.points(frames)[:, PINNED].reshape(len(frames), -1)
    return np.hstack([course(ground), steps, points, np.zeros((len(frames), 1))]).astype(np.float16)


def encode(controls: Array) -> Array:
    """[..., ENCODED]: the numbers, and a flag for each triple that is given. All are 0 where nothing is."""
    given = ~np.isnan(controls)
    values = np.where(given, ((controls - _CENTRE) * _GAIN).clip(-8, 8), 0)
    return np.concatenate([values, 1.5 * given[..., :MOMENT:3]], -1, dtype=np.float32)
