"""A corpus's annotations.jsonl: one line of labels for each BVH file."""

import math
from dataclasses import dataclass
from pathlib import Path

from kinescore import checks
from kinescore.body.attributes import GENDERS
from kinescore.errors import KinescoreError
from kinescore.files import read_text
from kinescore.score import TRACKS, Block

MAX_BYTES = 256 * 2**20
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Annotation:
    id: str
    captions: list[str]
    tracks: dict[str, list[Block]]
    bad: list[tuple[float, float]]
    tags: list[str]
    gender: float | None
    performer: str
    split: str

    @property
    def source(self) -> str:
        """The studio or the session: the first folder of the clip's path."""
        return self.id.partition("/")[0] if "/" in self.id else ""


def read(corpus: Path) -> list[Annotation]:
    path = corpus / "annotations.jsonl"
    annotations: dict[str, Annotation] = {}
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            annotation = _parse(checks.parse_json(line))
            if annotations.setdefault(annotation.id, annotation) is not annotation:
                raise KinescoreError(f"the id {checks.shown(annotation.id)} is on an earlier line too")
        except KinescoreError as error:
            raise KinescoreError(f"{path}, line {number}: {error}") from None
    return list(annotations.values())


def _parse(value: object) -> Annotation:
    row = checks.mapping("the line", value)
    parts = checks.mapping("parts", row.get("parts", {}), TRACKS[1:])
    tracks = {
        track: [_block(track, block) for block in checks.sequence(track, blocks)]
        for track, blocks in {"action": row.get("actions", []), **parts}.items()
    }
    captions, tags = (
        [_words(key, text) for text in checks.sequence(key, row.get(key, []))] for key in ("captions", "tags")
    )
    if not captions and not any(tracks.values()):
        raise KinescoreError("a clip needs captions, actions or parts")
    gender = _choice("gender", row["gender"], tuple(GENDERS)) if "gender" in row else ""
    return Annotation(
        id=checks.string("id", row.get("id")),
        captions=captions,
        tracks=tracks,
        bad=[_span("bad", checks.sequence("a bad span", span)) for span in checks.sequence("bad", row.get("bad", []))],
        tags=tags,
        gender=GENDERS.get(gender),
        performer=checks.string("performer", row.get("performer", "")),
        split=_choice("split", row.get("split", "train"), SPLITS),
    )


def _words(name: str, value: object) -> str:
    return " ".join(checks.string(name, value).lower().split())


def _choice(name: str, value: object, choices: tuple[str, ...]) -> str:
    if (word := _words(name, value)) not in choices:
        raise KinescoreError(f"{name} must be one of {', '.join(choices)}, not {checks.shown(value)}")
    return word


def _span(name: str, times: list[object]) -> tuple[float, float]:
    if len(times) != 2:
        raise KinescoreError(f"a span of {name} needs a start and an end")
    start = checks.number(f"a start in {name}", times[0], 0, math.inf)
    return start, checks.number(f"an end in {name}", times[1], start, math.inf)


def _block(track: str, value: object) -> Block:
    block = checks.mapping(f"a label of {track}", value)
    return Block(*_span(track, [block.get("start"), block.get("end")]), _words(f"a text in {track}", block.get("text")))
