"""Which frames, paths and joints a training crop is given, in the patterns that an artist's direction has."""

import numpy as np

from kinescore.motion.skeleton import NAMES, Array
from kinescore.nets import controls
from kinescore.nets.controls import COURSE, MOMENT, PINNED, POINTS, STEPS
from kinescore.nets.shapes import STRIDE

DIRECTED = 0.3  # the share of crops that get any of it
_NAMES = [NAMES[joint] for joint in PINNED]
_ENDS = [_NAMES.index(name) for name in ("head", "left_wrist", "right_wrist", "left_ankle", "right_ankle")]
_REDONE = [("head",), ("shoulder", "elbow", "wrist"), ("knee", "ankle", "foot")]


def direct(truth: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The controls [N, SIZE] and the known steps [N] of a crop, from all that is true of its [STRIDE * N] frames."""
    by_step = truth.reshape(-1, STRIDE, controls.SIZE)
    steps, middle = len(by_step), by_step[:, STRIDE // 2]
    told, known = controls.free(steps), np.zeros(steps, bool)
    if random.random() < 0.4:  # extend, bridge or redo
        first, last = random.integers(1, steps // 3 + 2, 2) * random.permutation([1, random.integers(2)])
        known[:first] = known[steps - last :] = True
    if random.random() < 0.5:
        span = _span(steps, steps, random) if random.random() < 0.2 else slice(None)
        travel = COURSE if random.random() < 0.6 else STEPS
        told[span, travel] = middle[span, travel]
    given, frame, pattern = np.zeros((steps, len(PINNED)), bool), np.full(steps, STRIDE // 2), random.random()
    if pattern < 0.25:  # key poses, on any frame
        keys = random.integers(steps, size=random.integers(1, 5))
        given[keys], frame[keys] = True, random.integers(STRIDE, size=len(keys))
    elif pattern < 0.52:  # pins
        for joint in random.choice(_ENDS, random.integers(1, 3), p=(0.1, 0.3, 0.3, 0.15, 0.15)):
            given[_span(steps, 14, random), joint] = True
    elif pattern < 0.6:  # all but a part
        side, kinds = random.choice(["left", "right", ""]), _REDONE[random.integers(len(_REDONE))]
        given[:] = [not (name.startswith(side) and name.endswith(kinds)) for name in _NAMES]
    told[:, POINTS] = np.where(given.repeat(3, 1), by_step[np.arange(steps), frame, POINTS], np.nan)
    told[:, MOMENT] = frame - STRIDE // 2
    return told, known


def _span(steps: int, longest: int, random: np.random.Generator) -> slice:
    length = random.integers(min(longest, steps)) + 1
    start = random.integers(steps - length + 1)
    return slice(start, start + length)
