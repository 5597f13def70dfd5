"""Redo, extend and bridge, as scores whose clips are takes."""

from typing import Any

from kinescore.direction import LONGEST
from kinescore.pipeline.take import Take

FIRST, SECOND = "the take", "the second take"
_WHOLE_TAKE = ("seed", "start", "loop", "in_place", "root_motion")


def _like(take: Take) -> dict[str, Any]:
    return (take.score.to_dict() if take.score else {}) | {
        "fps": take.fps,
        "attributes": take.person.attributes.to_dict(),
    }


def _seconds(take: Take) -> float:
    return len(take.motion) / take.fps


def redo(take: Take, start: float, end: float | None, parts: list[str]) -> dict[str, Any]:
    """Its own score, with the next seed."""
    score, span = _like(take), {"start": start, "end": LONGEST if end is None else end, "parts": parts}
    return score | {
        "seed": score.get("seed", 0) + 1,
        "duration": _seconds(take),
        "clips": [{"source": FIRST}],
        "redo": span,
        "phase": None,
    }


def extend(take: Take, text: str, before: float, after: float) -> dict[str, Any]:
    score, before = _like(take), round(before * take.fps) / take.fps
    hands = {
        side: [pose | {key: pose[key] + before for key in ("start", "end")} for pose in poses]
        for side, poses in score.get("hands", {}).items()
    }
    own = {"text": text, "duration": before + _seconds(take) + after, "clips": [{"source": FIRST, "start": before}]}
    return {key: score.get(key) for key in ("fps", "attributes", *_WHOLE_TAKE)} | {"hands": hands} | own


def bridge(first: Take, second: Take, text: str, seconds: float, align: bool) -> dict[str, Any]:
    score = extend(first, text, 0, seconds)
    score["clips"].append({"source": SECOND, "start": score["duration"], "align": align})
    return score | {"duration": None, "loop": None}
