"""Generating files from many scores: past any bad one, and resuming where the last run stopped."""

import argparse
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kinescore import __version__, processes
from kinescore.commands import takes
from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.score import Score

if TYPE_CHECKING:
    from kinescore.api import Kinescore
    from kinescore.pipeline.take import Take

LEDGER = ".kinescore-done"
"""Beside the results: a line for each, by which a later run knows that it would write the very same bytes."""
_models: list["Kinescore"] = []


class Order(NamedTuple):
    source: Path | str
    score: Score
    path: Path
    picture: Path | None


def generate(options: argparse.Namespace) -> None:
    changes = {key: getattr(options, key) for key in ("duration", "fps", "seed")}
    changes["attributes"] = takes.attributes(options)
    sources, failures, read = [source for text in options.inputs for source in _sources(text)], 0, []
    takes.check_outputs(options, len(sources))
    for source in sources:
        try:
            read.append((source, _score(source, changes)))
        except KinescoreError as error:
            failures += _report(error, alone=len(sources) == 1)
    clips = [Path(clip.source) for _, score in read for clip in score.direction.clips]
    targets = takes.targets(options, [source for source, _ in read], clips)
    if orders := [Order(*given, *target) for given, target in zip(read, targets, strict=True)]:
        failures += _fulfil(orders, options, remember=len(sources) > 1)
    if failures:
        raise KinescoreError(f"{failures} of {len(sources)} inputs failed; the others are done")


def _sources(text: str) -> list[Path] | list[str]:
    if os.path.isdir(text) and (found := sorted(Path(text).glob("[!.]*.[jJ][sS][oO][nN]"))):  # noqa: PTH112 (never raises)
        return found
    return [Path(text)] if takes.names_a_file(text) else [text]


def _score(source: Path | str, changes: dict[str, object]) -> Score:
    return Score.read(source, changes) if isinstance(source, Path) else Score.parse({"text": source}, changes)


def _report(error: KinescoreError, alone: bool) -> int:
    if alone:
        raise error
    print(f"kinescore: {error}", file=sys.stderr)
    return 1


def _entry(order: Order, model: str) -> str:
    """Of all that the files are made from, and of the files as they are. Empty while one is missing."""
    files = [*filter(None, (order.path, order.picture)), *(Path(clip.source) for clip in order.score.direction.clips)]
    with suppress(OSError):
        about = [__version__, model, order.score.to_dict(), order.path.name, *map(digest, files)]
        return hashlib.sha256(json.dumps(about).encode()).hexdigest()[:32]
    return ""


def _fulfil(orders: list[Order], options: argparse.Namespace, remember: bool) -> int:
    _models[:] = [model := takes.load(options)]
    ledger, failures = options.out / LEDGER, 0
    done = set(ledger.read_text("latin-1").split()) if remember and ledger.is_file() else set()
    fresh = [bool(done) and _entry(order, model.name) in done for order in orders]
    results = _results([order for order, same in zip(orders, fresh, strict=True) if not same], options)
    for order, same in zip(orders, fresh, strict=True):
        if isinstance(result := "" if same else next(results), KinescoreError):
            failures += _report(result, alone=not remember)
            continue
        takes.announce(result, order.path, order.picture)
        if remember and not same and isinstance(order.source, Path):
            with ledger.open("a") as file:
                print(_entry(order, model.name), file=file)
    return failures


def _results(orders: list[Order], options: argparse.Namespace) -> Iterator[str | KinescoreError]:
    workers = min(options.jobs, len(orders))
    size = options.together
    groups = [orders[first : first + size] for first in range(0, len(orders), size)]
    if workers < 2:
        yield from chain.from_iterable(_made(group, options.force, watched=True) for group in groups)
        return
    pool = processes.workers(workers, partial(_start, options, workers))
    try:
        yield from chain.from_iterable(pool.map(partial(_made, force=options.force), groups))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(options: argparse.Namespace, workers: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(max((os.cpu_count() or 1) // workers, 1))
    _models[:] = [takes.load(options)]


def _made(orders: list[Order], force: bool, watched: bool = False) -> list[str | KinescoreError]:
    from tqdm import tqdm

    def alone(score: Score) -> "Take":
        with tqdm(total=1, delay=1, leave=False, disable=None if watched else True, bar_format="{l_bar}{bar}") as bar:
            return _models[0].generate(score, progress=lambda done: bar.update(done - bar.n))

    def written(order: Order, take: "Take | KinescoreError | None" = None) -> str | KinescoreError:
        try:
            if isinstance(take, KinescoreError):
                raise take
            return takes.write(take or alone(order.score), order.path, order.picture, force)
        except KinescoreError as error:
            return KinescoreError(f"{order.source}: {error}")

    if len(orders) == 1:
        return [written(orders[0])]
    return list(map(written, orders, _models[0].generate_together([order.score for order in orders])))
