"""The score's `phase`: how much larger, faster and later each part moves than it did."""

from typing import Any

from kinescore import checks
from kinescore.direction import LONGEST
from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import PARTS

AT_REST = {"amplitude": 1.0, "frequency": 1.0, "shift": 0.0}
RANGES = {"amplitude": (0, 4), "frequency": (0.1, 4), "shift": (-10, 10)}
MOST_POINTS = 40_000
Knobs = dict[str, dict[str, list[tuple[float, float]]]]
"""By part and by knob, (time, value) in order. Knobs at rest are left out."""


def parse(value: object) -> Knobs:
    knobs: Knobs = {}
    for part, given in checks.mapping("phase", value, PARTS).items():
        for knob, curve in checks.mapping(f"the phase of {part}", given, AT_REST).items():
            points = _curve(f"the {knob} of {part}", curve, RANGES[knob])
            if any(value != AT_REST[knob] for _, value in points):
                knobs.setdefault(part, {})[knob] = points
    return knobs


def _curve(name: str, value: object, limits: tuple[float, float]) -> list[tuple[float, float]]:
    rows = value if isinstance(value, list | tuple) else [(0, value)]
    if not 0 < len(rows) <= MOST_POINTS or any(not isinstance(row, list | tuple) or len(row) != 2 for row in rows):
        raise KinescoreError(f"{name} must be a number, or from 1 to {MOST_POINTS} pairs of [time, value]")
    points = [
        (checks.number(f"a time in {name}", t, 0, LONGEST, "seconds"), checks.number(name, v, *limits)) for t, v in rows
    ]
    return sorted(points, key=lambda point: point[0])


def to_dict(knobs: Knobs, slower: float = 1) -> dict[str, Any]:
    """The JSON form, for a take that is so many times as long."""
    return {
        part: {
            knob: [(time * slower, value) for time, value in points] if len(points) > 1 else points[0][1]
            for knob, points in own.items()
        }
        for part, own in knobs.items()
    }
