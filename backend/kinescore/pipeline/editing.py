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


def redo(take: Take, start: float, end: float | None, parts: list[str], reworded: bool) -> dict[str, Any]:
    """Its own score, with the next seed. New words take the place of its actions."""
    score, span = _like(take), {"start": start, "end": LONGEST if end is None else end, "parts": parts}
    slower = _seconds(take) / score.get("duration", LONGEST)  # a restyled take has another length
    tracks = {track: _retimed(blocks, 0, slower) for track, blocks in score.get("tracks", {}).items()}
    if reworded:
        tracks.pop("action", None)
    if "clips" in score and "redo" not in score and take.marks.held[round(start * take.marks.target.fps) :][:1].any():
        score["text"] = ""  # it was about the added frames, and these are not they
    own = {"seed": score.get("seed", 0) + 1, "duration": _seconds(take), "tracks": tracks, "hands": _hands(take, 0)}
    return score | own | {"clips": [{"source": FIRST}], "redo": span, "phase": None}


def extend(take: Take, text: str, before: float, after: float) -> dict[str, Any]:
    score, before = _like(take), round(before * take.fps) / take.fps
    own = {"text": text, "duration": before + _seconds(take) + after, "clips": [{"source": FIRST, "start": before}]}
    return {key: score.get(key) for key in ("fps", "attributes", *_WHOLE_TAKE)} | {"hands": _hands(take, before)} | own


def bridge(first: Take, second: Take, text: str, seconds: float, align: bool) -> dict[str, Any]:
    score = extend(first, text, 0, seconds)
    score["clips"].append({"source": SECOND, "start": score["duration"], "align": align})
    for side, poses in _hands(second, score["duration"]).items():
        score["hands"].setdefault(side, []).extend(poses)
    return score | {"duration": None, "loop": None}


def _hands(take: Take, later: float) -> dict[str, Any]:
    hands = take.marks.direction.to_dict().get("hands", {})
    return {side: _retimed(poses, later, 1, _seconds(take)) for side, poses in hands.items()}


def _retimed(blocks: list[dict[str, Any]], later: float, slower: float, end: float = LONGEST) -> list[dict[str, Any]]:
    return [block | {key: min(block[key] * slower, end) + later for key in ("start", "end")} for block in blocks]
