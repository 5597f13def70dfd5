"""Which frames, paths and joints a training crop is given, in the patterns that an artist's direction has."""

import numpy as np

from kinescore.motion.skeleton import NAMES, Array
from kinescore.nets.controls import COURSE, MOMENT, PINNED, POINTS, STEPS
from kinescore.nets.shapes import STRIDE

DIRECTED = 0.5  # the share of crops that may get any of it
_NAMES = [NAMES[joint] for joint in PINNED]
_ENDS = [
    _NAMES.index(name) for name in ("head", *("left_wrist", "right_wrist") * 3, *("left_ankle", "right_ankle") * 2)
]
_ARM = ("shoulder", "elbow", "wrist")
_REDONE = [("head",), _ARM, ("head", *_ARM), ("knee", "ankle", "foot")]
_KEPT = np.array(
    [
        [not (name.startswith(side) and name.endswith(kinds)) for name in _NAMES]
        for kinds in _REDONE
        for side in ("left", "right", "")
    ]
)


def direct(
    truths: Array, frame: Array, take: Array, step: Array, steps: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """The controls [..., SIZE] and which steps are known, for places that each hold a `step` of a `take`.

    `truths` is all that is true of every frame, `frame` is each place's first, and `steps` is each take's length.
    """

    def draw() -> Array:
        return random.random(len(steps))[take]

    def below(counts: Array | int) -> Array:
        return (draw() * counts).astype(int)

    def span(longest: Array) -> Array:
        size = 1 + below(longest)
        start = below(length - size + 1)
        return (start <= step) & (step < start + size)

    length, directed = steps[take], draw() < DIRECTED
    ends, (first, last) = draw(), (1 + below(length // 3 + 1) for _ in range(2))
    known = ((step < first) & (ends < 0.8)) | ((step >= length - last) & (ends > 0.3))
    known &= directed & (draw() < 0.35)  # extend, bridge or redo

    travel, facing = directed & (draw() < 0.6) & ((draw() < 0.85) | span(length)), draw() < 0.55
    keyed = random.random(take.shape) < (0.5 + 3 * draw()) / length
    keyed |= ((step == 0) & (draw() < 0.35)) | ((step == length - 1) & (draw() < 0.35))
    keyed &= directed & (draw() < 0.4)
    given = _KEPT[below(len(_KEPT))] & (directed & (draw() < 0.12))[..., None] | keyed[..., None]
    pinned = directed & (draw() < 0.4)
    for chance in (1, 0.4):
        joint = np.take(_ENDS, below(len(_ENDS)))[..., None] == np.arange(len(PINNED))
        given |= joint & (pinned & (draw() < chance) & span(np.minimum(length, 24)))[..., None]

    moment = np.where(keyed, random.integers(STRIDE, size=take.shape), STRIDE // 2)
    told = truths[np.minimum(frame + moment, len(truths) - 1)].astype(np.float32)
    told[~travel | facing, COURSE] = told[~travel | ~facing, STEPS] = np.nan
    told[..., POINTS][~given.repeat(3, -1)] = np.nan
    told[..., MOMENT] = moment - STRIDE // 2
    return told, known
