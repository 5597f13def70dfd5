"""`kinescore annotate`: three levels of timed labels for each BVH file of a corpus, in a file beside it."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

from tqdm import tqdm

from kinescore.errors import KinescoreError
from kinescore.files import digest, write_bytes
from kinescore.labels import annotations, measured
from kinescore.labels.agent import Agent, BadReply
from kinescore.labels.annotations import Annotation
from kinescore.motion import bvh
from kinescore.motion.features import FPS
from kinescore.motion.floor import ground
from kinescore.score import TRACKS, Block

STEPS_IN_A_CAPTION = 5


def annotate(corpus: Path, agent: Agent | None = None, jobs: int = 4) -> list[str]:
    """Label every clip whose labels are missing or out of date. Returns why some could not be."""
    clips = annotations.clip_files(corpus)
    if not clips:
        raise KinescoreError(f"there are no .bvh files in {corpus}")
    written = annotations.written(corpus, clips)
    pool = ThreadPoolExecutor(jobs)
    try:
        results = pool.map(lambda name: _label(clips[name], written.get(name, Annotation(name)), agent), clips)
        return [problem for problem in tqdm(results, "labelling", len(clips), unit="clip") if problem]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _label(clip: Path, written: Annotation, agent: Agent | None) -> str:
    """Write one clip's file. Trouble with this clip alone is returned; trouble with the endpoint ends the run."""
    path = annotations.labels_file(clip)
    source = {"clip": digest(clip), "written": _hash([written.captions, written.tracks.get("action")])}
    try:
        if path.exists():
            old = annotations.read_labels(path)
            if source.items() <= old.items() and (agent is None or old.get("llm") == agent.model):
                return ""
            if old.pop("checksum", None) != _hash(old):
                return f"{path} is out of date, but has been edited; delete it to have it made again"
        motion = ground(bvh.read(clip).resampled(FPS))
        if len(motion) < measured.SHORTEST * FPS:
            return f"{clip} is too short to label"
    except KinescoreError as error:
        return str(error)
    actions, parts = measured.actions(motion), measured.label(motion)
    inferred: dict[str, list[Block]] = {}
    if agent and (written.captions or written.tracks.get("action")):  # from measured words it could infer nothing new
        whole = [Block(0, len(motion) / FPS, caption) for caption in written.captions[:1]]
        try:
            inferred = agent.label(written.captions, written.tracks.get("action") or whole)
        except BadReply as error:
            return f"{clip}: {error}"
    steps = [text for text, _ in groupby(action.text for action in actions)]
    labels = {
        "version": annotations.LABELS_VERSION,
        **source,
        "llm": agent.model if agent else "",
        "captions": [", then ".join(steps)] if 0 < len(steps) <= STEPS_IN_A_CAPTION else [],
        "actions": _rows(actions, []),
        "parts": {part: _rows(parts[part], inferred.get(part, [])) for part in TRACKS[1:]},
    }
    write_bytes(path, json.dumps(labels | {"checksum": _hash(labels)}, indent=1).encode())
    return ""


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _rows(found: list[Block], inferred: list[Block]) -> list[dict[str, Any]]:
    """One track. What was measured is kept, and what was inferred fills the time for which nothing was."""
    filled = [(piece, "llm") for block in inferred for piece in _outside(block, found)]
    rows = sorted([(block, "measured") for block in found] + filled)
    return [{"start": round(b.start, 2), "end": round(b.end, 2), "text": b.text, "by": by} for b, by in rows]


def _outside(block: Block, others: list[Block]) -> Iterator[Block]:
    start = block.start
    for other in [*sorted(others), Block(block.end, block.end, "")]:
        if (end := min(other.start, block.end)) - start >= measured.SHORTEST - 1e-6:
            yield Block(start, end, block.text)
        start = max(start, other.end)
