"""From a folder of capture to clean, grounded clips, each with copies in other manners."""

import hashlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from tqdm import tqdm

from kinescore.body.manner import LEAST, MOST, Manner
from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.labels import annotations
from kinescore.labels.annotations import Annotation
from kinescore.motion import bvh, features
from kinescore.motion.features import FPS
from kinescore.motion.footlock import plant
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import Array
from kinescore.processes import workers
from kinescore.training.warp import warp

OFF_THE_FLOOR = {"terrain", "swim"}
"""Tags of clips that are left out, since takes play on a flat floor."""
SHORTEST = 20  # frames
TELEPORT = 0.9  # metres in one frame: no joint of a real body does that
COPIES = 3


@dataclass(frozen=True, eq=False)
class Clip:
    labels: Annotation
    start: int
    """The frame of the labelled file at which this unbroken stretch begins."""
    versions: Array
    """[1 + COPIES, T, features.SIZE]: the capture, then its warped copies."""
    manners: Array
    """[1 + COPIES, len(Manner)]"""

    @property
    def gendered(self) -> bool:
        return bool(self.manners[0, 0] != Manner().gender)

    def __len__(self) -> int:
        return self.versions.shape[1]


def cleaned(corpus: Path, rows: list[Annotation], cache: Path) -> tuple[list[Clip], str]:
    """The clips, and a hash of them and their labels. They are prepared anew only when a file changes."""
    by_id = annotations.clip_files(corpus)
    paths = [by_id[row.id] for row in rows]
    file = cache / f"clips-{_fingerprint(paths, rows)}.safetensors"
    if not file.exists():
        with workers() as pool:
            results = pool.map(_prepare, paths, rows, chunksize=8)
            shown = tqdm(results, "cleaning", len(rows), unit="clip")
            arrays = {f"{index} {key}": array for index, result in enumerate(shown) for key, array in result.items()}
        for stale in cache.glob("clips-*.safetensors"):
            stale.unlink()
        write_bytes(file, safetensors.numpy.save(arrays))
    arrays, clips = safetensors.numpy.load_file(file), []
    # In a source with only one gender, the model would take the studio's look for that gender's.
    mixed = {row.source for row in rows if row.gender == 0} & {row.source for row in rows if row.gender == 1}
    for index, start in sorted({tuple(map(int, key.split()[:2])) for key in arrays}):
        row, manners = rows[index], arrays[f"{index} {start} manners"]
        if row.gender is not None and row.source in mixed:
            manners[:, 0] = row.gender
        clips.append(Clip(row, start, arrays[f"{index} {start} versions"], manners))
    return clips, hashlib.sha256(f"{file.name}{rows}".encode()).hexdigest()[:12]


def load(corpus: Path, cache: Path) -> tuple[dict[str, list[Clip]], str]:
    """The clips by split, and their hash."""
    clips, name = cleaned(corpus, [r for r in annotations.read(corpus) if not OFF_THE_FLOOR & set(r.tags)], cache)
    splits = {split: [clip for clip in clips if clip.labels.split == split] for split in annotations.SPLITS}
    if not splits["val"]:
        splits["val"] = splits["train"][::20]
        del splits["train"][::20]
    if not splits["train"]:
        raise KinescoreError(f"{corpus} needs at least two clips of {SHORTEST / FPS:g} s or more to train on")
    return splits, name


def _fingerprint(paths: list[Path], rows: list[Annotation]) -> str:
    statuses = (path.stat() for path in paths)
    files = [(row.id, row.bad, s.st_size, s.st_mtime_ns) for row, s in zip(rows, statuses, strict=True)]
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]


def _prepare(path: Path, row: Annotation) -> dict[str, Array]:
    motion = bvh.read(path).resampled(FPS)
    times = np.arange(len(motion)) / FPS
    good = norm(np.diff(motion.positions, axis=0, prepend=motion.positions[:1])).max(1) < TELEPORT
    for start, end in row.bad:
        good &= (times < start) | (times > end)
    random = np.random.default_rng(zlib.crc32(row.id.encode()))
    arrays = {}
    for first, last in np.flatnonzero(np.diff(good, prepend=False, append=False)).reshape(-1, 2):
        if last - first >= SHORTEST:
            clean = plant(motion[first:last])
            manners = [Manner(*random.uniform(LEAST, MOST))._replace(gender=0.5) for _ in range(COPIES)]
            versions = [clean, *(warp(clean, manner) for manner in manners)]
            arrays[f"{first} versions"] = np.stack([features.from_motion(m) for m in versions]).astype(np.float16)
            arrays[f"{first} manners"] = np.array([Manner(), *manners], np.float32)
    return arrays
