"""The score: everything that an artist asks for, checked once, whichever way it came in."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from kinescore import checks, direction, knobs
from kinescore.body.attributes import Attributes
from kinescore.direction import Direction
from kinescore.errors import KinescoreError
from kinescore.files import read_text

VERSION = 1
TRACKS = ("action", "trajectory", "spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")
KEYS = ("version", "text", "duration", "fps", "seed", "tracks", "attributes", "phase", *direction.KEYS)

DURATIONS = (0.5, direction.LONGEST)
MAX_FRAMES = 36_000
RATES = (1, 240)
MAX_SEED = 2**63 - 1
MAX_PROMPT = 400  # characters
SHORTEST_BLOCK = 0.25  # seconds; a shorter one could fall between two steps of the generator
MAX_BYTES = 2**20


class Block(NamedTuple):
    """A prompt that holds from one second to another."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Score:
    """Made by `parse` or `read`, which check it."""

    text: str = ""
    duration: float = 0.0
    """0 while it is left to suit the action."""
    fps: float = 30.0
    """0 while it is left to the first clip."""
    seed: int = 0
    tracks: dict[str, list[Block]] = field(default_factory=dict)
    attributes: Attributes = field(default_factory=Attributes)
    direction: Direction = field(default_factory=Direction)
    phase: knobs.Knobs = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return round(self.duration * self.fps)

    @property
    def last_end(self) -> float:
        """The least duration that holds all that is timed."""
        return max(*self.direction.ends(1 / self.fps).values(), *(blocks[-1].end for blocks in self.tracks.values()))

    @classmethod
    def read(cls, path: Path, changes: dict[str, Any] | None = None) -> "Score":
        text = read_text(path, MAX_BYTES)
        try:
            score = cls.parse(checks.parse_json(text), changes)
        except KinescoreError as error:
            raise KinescoreError(f"{path}: {error}") from None
        clips = [clip._replace(source=str(path.parent / clip.source)) for clip in score.direction.clips]
        return replace(score, direction=replace(score.direction, clips=clips))

    @classmethod
    def parse(cls, value: object, changes: dict[str, Any] | None = None) -> "Score":
        """Check a score in its JSON form. `changes` replace its keys, and its attributes one by one."""
        given, changed = (checks.mapping("the score", part, KEYS) for part in (value, changes or {}))
        own, other = (checks.mapping("attributes", part.get("attributes", {})) for part in (given, changed))
        given |= changed
        if (version := given.get("version", VERSION)) != VERSION:
            raise KinescoreError(f"the score's version is {checks.shown(version)}; this Kinescore reads {VERSION}")

        text = _prompt("text", given.get("text", ""))
        tracks = {
            track: sorted(_block(track, block) for block in checks.sequence(f"the {track} track", blocks))
            for track, blocks in checks.mapping("tracks", given.get("tracks", {}), TRACKS).items()
        }
        tracks = {track: blocks for track, blocks in tracks.items() if blocks}
        directed = Direction.parse(given)
        if not text and not tracks and not directed.steers:
            raise KinescoreError("the prompt is empty: say what the character does, in a sentence or a timed prompt")
        score = cls(
            text=text,
            duration=checks.number("duration", given["duration"], *DURATIONS, "seconds") if "duration" in given else 0,
            fps=checks.number("fps", given.get("fps", cls.fps), *RATES) if "fps" in given or not directed.clips else 0,
            seed=_seed(given.get("seed", cls.seed)),
            tracks=tracks,
            attributes=Attributes.parse(own | other),
            direction=directed,
            phase=knobs.parse(given.get("phase", {})),
        )
        if score.phase and directed.clips:
            raise KinescoreError("phase would change the frames that clips keep; edit the phase of the result instead")
        if not text and not score.duration and not directed.clips:
            score = replace(score, duration=min(max(score.last_end, DURATIONS[0]), DURATIONS[1]))
        replace(score, fps=score.fps or cls.fps)._check_times()
        return score

    def _check_times(self) -> None:
        if self.duration and not self.frames:
            raise KinescoreError(f"a duration of {self.duration:g} s at {self.fps:g} fps is less than one frame")
        if self.frames > MAX_FRAMES:
            raise KinescoreError(
                f"{self.duration:g} s at {self.fps:g} fps is {self.frames} frames; the limit is {MAX_FRAMES}"
            )
        for name, end in self.direction.ends(0.49 / self.fps, strict=True).items():
            if self.duration and end > self.duration + 1e-6:
                raise KinescoreError(f"{name} goes past the last frame of the take's {self.duration:g} s")
        for track, blocks in self.tracks.items():
            for first, second in pairwise(blocks):
                if second.start < first.end - 1e-6:
                    raise KinescoreError(f"on the {track} track, {_named(first)} overlaps {_named(second)}")
            if self.duration and blocks[-1].end > self.duration + 1e-6:
                last = _named(blocks[-1])
                raise KinescoreError(f"on the {track} track, {last} ends after the duration of {self.duration:g} s")

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, with every default filled in."""
        tracks = {track: [block._asdict() for block in blocks] for track, blocks in self.tracks.items()}
        fields = {"duration": self.duration or None, "tracks": tracks, "attributes": self.attributes.to_dict()}
        plain = {"version": VERSION, "text": self.text, "fps": self.fps or None, "seed": self.seed}
        return plain | fields | self.direction.to_dict() | ({"phase": knobs.to_dict(self.phase)} if self.phase else {})


def _named(block: Block) -> str:
    return f"{checks.shown(block.text)} ({block.start:g} to {block.end:g} s)"


def _prompt(name: str, value: object) -> str:
    text = checks.text(name, value)
    if len(text) > MAX_PROMPT:
        raise KinescoreError(f"{name} has {len(text)} characters; the limit is {MAX_PROMPT}")
    if text and not any(character.isalpha() for character in text):
        raise KinescoreError(f"{name} has no words in it: {checks.shown(text)}")
    return text


def _seed(value: Any) -> int:
    if not checks.is_number(value) or not 0 <= value <= MAX_SEED or value % 1:
        raise KinescoreError(f"seed must be a whole number from 0 to {MAX_SEED}, not {checks.shown(value)}")
    return int(value)


def _block(track: str, value: object) -> Block:
    name = f"a block on the {track} track"
    given = checks.record(name, value, Block._fields)
    start, end = (checks.number(f"the {k} of {name}", given[k], 0, DURATIONS[1], "seconds") for k in ("start", "end"))
    block = Block(start, end, _prompt(f"the text of {name}", given["text"]))
    if not block.text:
        raise KinescoreError(f"the text of {name} is empty ({start:g} to {end:g} s)")
    if end - start < SHORTEST_BLOCK - 1e-6:
        raise KinescoreError(
            f"on the {track} track, {_named(block)} must end {SHORTEST_BLOCK} s or more after it starts"
        )
    return block
