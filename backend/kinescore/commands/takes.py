"""Generating and restyling, and where their files go."""

import argparse
import re
import sys
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinescore.body.attributes import GENDER_NAMES, RANGES, Attributes
from kinescore.errors import KinescoreError
from kinescore.score import Score

if TYPE_CHECKING:
    from kinescore.api import Kinescore
    from kinescore.pipeline.take import Take


def _attributes(options: argparse.Namespace, prefix: str = "") -> dict[str, Any]:
    return Attributes.parse({name: getattr(options, prefix + name) for name in (*RANGES, "gender")}).to_dict()


def load(options: argparse.Namespace) -> "Kinescore":
    from kinescore.api import Kinescore

    return Kinescore(options.model, options.text_encoder, options.device)


def generate(options: argparse.Namespace) -> None:
    changes = {key: getattr(options, key) for key in ("duration", "fps", "seed")} | {"attributes": _attributes(options)}
    sources = [Path(text) if _names_a_file(text) else text for text in options.inputs]
    scores = [Score.read(s, changes) if isinstance(s, Path) else Score.parse({"text": s}, changes) for s in sources]
    targets = _targets(options, sources, [Path(clip.source) for score in scores for clip in score.direction.clips])
    model = load(options)
    from tqdm import tqdm

    from kinescore.pipeline.prompts import cast

    for source, score in zip(sources, scores, strict=True):  # so that a mistake in one leaves no half-made batch
        try:
            cast(model.plan(score))
        except KinescoreError as error:
            raise KinescoreError(f"{source}: {error}") from None
    for source, score, target in zip(sources, scores, targets, strict=True):
        with tqdm(total=1, delay=1, leave=False, disable=None, bar_format="{l_bar}{bar}") as bar:
            try:
                take = model.generate(score, progress=lambda done: bar.update(done - bar.n))
            except KinescoreError as error:
                raise KinescoreError(f"{source}: {error}") from None
        _write(take, *target, options.force)


def _names_a_file(text: str) -> bool:
    return bool(re.fullmatch(r".*\.(?i:json)|.*\w\.[A-Za-z]{2,5}|\S*(\.\w+|[/\\]\S*)", text))


def restyle(options: argparse.Namespace) -> None:
    attributes, performer = _attributes(options), _attributes(options, "from_")
    if not attributes and not performer:
        raise KinescoreError("say who should perform it: give --age, --gender, --height or --weight")
    targets = _targets(options, options.inputs)
    model = load(options)
    for source, target in zip(options.inputs, targets, strict=True):
        take = model.load(source, performer)
        _write(
            model.restyle(take, attributes, keep_timing=options.keep_timing, fps=options.fps), *target, options.force
        )


def _targets(
    options: argparse.Namespace, sources: Sequence[Path | str], clips: Sequence[Path] = ()
) -> list[tuple[Path, Path | None]]:
    """Each input's motion file and preview. Refuses any plan that would lose a file."""
    from kinescore import formats, preview

    named_preview = options.preview and f".{options.preview}" not in preview.SUFFIXES
    if len(sources) > 1 and (options.output or named_preview):
        raise KinescoreError(f"one file cannot hold {len(sources)} inputs: use --out DIR, or put a sentence in quotes")
    if options.output and options.format and options.output.suffix.lower() != f".{options.format}":
        raise KinescoreError(f"--format {options.format} does not match {options.output}")
    suffix = f".{options.format or 'bvh'}"
    taken = {source.resolve(): f"the input {source}" for source in (*sources, *clips) if isinstance(source, Path)}
    targets = []
    for source in sources:
        if options.output or isinstance(source, Path):
            path = options.output or options.out / f"{Path(source).stem}{suffix}"
        else:  # a name that we make up never replaces anything
            stem = "-".join(re.findall(r"\w+", source.lower()))[:60]
            paths = (options.out / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
            endings = (suffix, *preview.SUFFIXES)
            free = (path for path in paths if not any(path.with_suffix(ending).exists() for ending in endings))
            path = next(path for path in free if path.resolve() not in taken)
        if path.resolve() in taken:
            raise KinescoreError(f"{path}, the result of {source}, would replace {taken[path.resolve()]}")
        taken[path.resolve()] = f"the result of {source}"
        formats.check_target(path, options.force)
        picture = None
        if options.preview:
            picture = Path(options.preview) if named_preview else path.with_suffix(f".{options.preview}")
            formats.check_target(picture, options.force, preview.SUFFIXES)
        targets.append((path, picture))
    return targets


def _write(take: "Take", path: Path, picture: Path | None, force: bool) -> None:
    take.save(path, force)
    if take.person.from_words:
        said = {name: value for name, value in vars(take.person.attributes).items() if name in take.person.from_words}
        shown = (GENDER_NAMES[value] if name == "gender" else f"{name} {value:g}" for name, value in said.items())
        print(f"{path}: from the prompt: {', '.join(shown)}", file=sys.stderr)
    print(path)
    if picture:
        take.save_preview(picture, force)
        print(picture)


def serve_blender(options: argparse.Namespace) -> None:
    from kinescore.serve import serve

    serve(partial(load, options))
