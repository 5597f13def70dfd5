"""A corpus's labels: the studio's own in annotations.jsonl, over those that `kinescore annotate` made."""

import glob
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kinescore import checks
from kinescore.body.attributes import GENDERS
from kinescore.errors import KinescoreError
from kinescore.files import digest, read_text
from kinescore.score import TRACKS, Block

MAX_BYTES = 256 * 2**20
LABELS_VERSION = 1
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Annotation:
    id: str
    captions: list[str] = field(default_factory=list)
    tracks: dict[str, list[Block]] = field(default_factory=dict)
    bad: list[tuple[float, float]] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    gender: float | None = None
    split: str = "train"

    @property
    def source(self) -> str:
        """The studio or the shoot: the first folder of the clip's path."""
        return self.id.partition("/")[0] if "/" in self.id else ""


def clip_files(corpus: Path) -> dict[str, Path]:
    """The BVH files by id. Hidden ones are no clips: macOS leaves one beside each file on a shared drive."""
    if not corpus.is_dir():
        raise KinescoreError(f"there is no folder {corpus}")
    names = sorted(glob.glob("**/*.[bB][vV][hH]", root_dir=corpus, recursive=True))  # noqa: PTH207 (it follows links)
    return {Path(name).with_suffix("").as_posix(): corpus / name for name in names}


def labels_file(clip: Path) -> Path:
    return clip.with_suffix(".labels.json")


def read_labels(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_BYTES)
    try:
        labels = checks.mapping("the file", checks.parse_json(text))
        if labels.get("version") != LABELS_VERSION:
            raise KinescoreError(f"its version is {checks.shown(labels.get('version'))}, not {LABELS_VERSION}")
        _parse(labels | {"id": ""})
    except KinescoreError as error:
        raise KinescoreError(f"{path}: {error}") from None
    return labels


def read(corpus: Path) -> list[Annotation]:
    """Every labelled clip. Made labels fill in the captions, or a track, only where none were written."""
    files = clip_files(corpus)
    rows = written(corpus, files)
    for name, file in files.items():
        if labels_file(file).exists():
            labels = read_labels(labels_file(file))
            if labels.get("clip") != digest(file):
                raise KinescoreError(f"{file} has changed since it was labelled; run kinescore annotate again")
            made, own = _parse(labels | {"id": name}), rows.get(name, Annotation(name))
            tracks = {track: own.tracks.get(track) or made.tracks.get(track, []) for track in TRACKS}
            rows[name] = replace(own, captions=own.captions or made.captions, tracks=tracks)
        elif name in rows and not rows[name].captions and not any(rows[name].tracks.values()):
            raise KinescoreError(f"{file} has no captions, actions or parts; write some, or run kinescore annotate")
    if not rows:
        raise KinescoreError(f"{corpus} has no labels: write annotations.jsonl, or run kinescore annotate")
    return list(rows.values())


def written(corpus: Path, files: dict[str, Path]) -> dict[str, Annotation]:
    path = corpus / "annotations.jsonl"
    if not path.exists():
        return {}
    annotations: dict[str, Annotation] = {}
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            annotation = _parse(checks.parse_json(line))
            if annotation.id not in files:
                raise KinescoreError(f"there is no file {checks.shown(annotation.id + '.bvh')} in the folder")
            if annotations.setdefault(annotation.id, annotation) is not annotation:
                raise KinescoreError(f"the id {checks.shown(annotation.id)} is on an earlier line too")
        except KinescoreError as error:
            raise KinescoreError(f"{path}, line {number}: {error}") from None
    return annotations


def _parse(value: object) -> Annotation:
    row = checks.mapping("the line", value)
    parts = checks.mapping("parts", row.get("parts", {}), TRACKS[1:])
    tracks = {
        track: [_block(track, block) for block in checks.sequence(track, blocks)]
        for track, blocks in {"action": row.get("actions", []), **parts}.items()
    }
    captions, tags = (
        [checks.words(key, text) for text in checks.sequence(key, row.get(key, []))] for key in ("captions", "tags")
    )
    gender = checks.choice("gender", row["gender"], tuple(GENDERS)) if "gender" in row else ""
    return Annotation(
        id=checks.string("id", row.get("id")),
        captions=captions,
        tracks=tracks,
        bad=[_span("bad", checks.sequence("a bad span", span)) for span in checks.sequence("bad", row.get("bad", []))],
        tags=tags,
        gender=GENDERS.get(gender),
        split=checks.choice("split", row.get("split", "train"), SPLITS),
    )


def _span(name: str, times: list[object]) -> tuple[float, float]:
    if len(times) != 2:
        raise KinescoreError(f"a span of {name} needs a start and an end")
    start = checks.number(f"a start in {name}", times[0], 0, math.inf)
    return start, checks.number(f"an end in {name}", times[1], start, math.inf)


def _block(track: str, value: object) -> Block:
    block = checks.mapping(f"a label of {track}", value)
    return Block(
        *_span(track, [block.get("start"), block.get("end")]), checks.words(f"a text in {track}", block.get("text"))
    )
