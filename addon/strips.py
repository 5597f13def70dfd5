"""Timed prompts as strips: where each lies in a timeline, and what dragging one does to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .properties import TRACKS

SHORTEST = 0.25  # seconds, as the backend requires
LONGEST = 600
ROW, LEAST_ROW, TOP, SCRUB, BOTTOM, GRIP = 20, 11, 46, 23, 14, 7  # pixels, at a UI scale of 1


class Grip(NamedTuple):
    index: int  # type: ignore[assignment]
    """Of the block, or -1 for an empty place."""
    track: str
    edge: str
    """start, end, or empty for the whole strip."""


class Rows:
    """All tracks if the region has room, else those in use. They stand on its lower edge, clear of the keyframes."""

    def __init__(self, blocks: Any, height: float, scale: float) -> None:
        room, self.scale, self.blocks = height / scale - TOP - BOTTOM, scale, blocks
        used = {block.track for block in blocks}
        self.tracks = [track for track in TRACKS if track in used or room >= len(TRACKS) * 15]
        self.tracks *= room + TOP - SCRUB >= len(self.tracks) * LEAST_ROW  # or they would cover the frame numbers
        self.height = scale * min(max(room / max(len(self.tracks), 1), LEAST_ROW), ROW)

    def bottom(self, track: str) -> float:
        return BOTTOM * self.scale + (len(self.tracks) - 1 - self.tracks.index(track)) * self.height

    def track_at(self, y: float) -> str | None:
        return next((track for track in self.tracks if 0 <= y - self.bottom(track) < self.height), None)

    def grip(self, x: float, y: float, x_of: Callable[[float], float]) -> Grip | None:
        if (track := self.track_at(y)) is None:
            return None
        for index, block in enumerate(self.blocks):
            left, right = x_of(block.start), x_of(block.end)
            if block.track == track and left <= x <= right:
                reach = min(GRIP * self.scale, (right - left) / 3)
                return Grip(index, track, "start" if x < left + reach else "end" if x > right - reach else "")
        return Grip(-1, track, "")


def gap(score: Any, track: str, moment: float, block: Any = None) -> tuple[float, float] | None:
    """The free seconds of a track around a moment, with one block lifted out."""
    others = [other for other in score.blocks if other != block and other.track == track and not other.mute]
    if any(other.start < moment < other.end for other in others):
        return None
    last = score.duration if score.use_duration else LONGEST
    start = max([0, *(other.end for other in others if other.end <= moment)])
    end = min([last, *(other.start for other in others if other.start >= moment)])
    return (start, end) if end - start >= SHORTEST else None


def drag(score: Any, grip: Grip, was: tuple[float, float], seconds: float, track: str | None) -> None:
    """Move a strip, or one of its ends, by so many seconds from where it was. It stops at its neighbours."""
    block, (start, end) = score.blocks[grip.index], was
    track = block.track if grip.edge else track or block.track
    middle = max((start + end) / 2 + seconds * (not grip.edge), 0)
    room = gap(score, track, middle, block)
    if room is None or (not grip.edge and room[1] - room[0] < end - start - 1e-4):
        return
    if grip.edge == "start":
        start = min(max(start + seconds, room[0]), end - SHORTEST)
    elif grip.edge == "end":
        end = max(min(end + seconds, room[1]), start + SHORTEST)
    else:
        seconds = min(max(seconds, room[0] - start), room[1] - end)
        start, end = max(start + seconds, 0), end + seconds
    if (block.track, round(block.start, 4), round(block.end, 4)) != (track, round(start, 4), round(end, 4)):
        block.start, block.end, block.track = start, end, track
