"""Restyling, serving, and where the files of takes go."""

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

if TYPE_CHECKING:
    from kinescore.api import Kinescore
    from kinescore.pipeline.take import Take


def attributes(options: argparse.Namespace, prefix: str = "") -> dict[str, Any]:
    return Attributes.parse({name: getattr(options, prefix + name) for name in (*RANGES, "gender")}).to_dict()


def load(options: argparse.Namespace) -> "Kinescore":
    from kinescore.api import Kinescore

    return Kinescore(options.model, options.text_encoder, options.device, getattr(options, "adapter", None))


def names_a_file(text: str) -> bool:
    return bool(re.fullmatch(r".*\.(?i:json)|.*\w\.[A-Za-z]{2,5}|\S*(\.\w+|[/\\]\S*)", text))


def restyle(options: argparse.Namespace) -> None:
    person, performer = attributes(options), attributes(options, "from_")
    if not person and not performer:
        raise KinescoreError("say who should perform it: give --age, --gender, --height or --weight")
    planned, model = targets(options, options.inputs), load(options)
    for source, target in zip(options.inputs, planned, strict=True):
        take = model.restyle(model.load(source, performer), person, keep_timing=options.keep_timing, fps=options.fps)
        announce(write(take, *target, options.force), *target)


def _named_preview(options: argparse.Namespace) -> bool:
    return options.preview not in (None, "gif", "png")


def check_outputs(options: argparse.Namespace, inputs: int) -> None:
    if inputs > 1 and (options.output or _named_preview(options)):
        raise KinescoreError(f"one file cannot hold {inputs} inputs: use --out DIR, or put a sentence in quotes")


def targets(
    options: argparse.Namespace, sources: Sequence[Path | str], clips: Sequence[Path] = ()
) -> list[tuple[Path, Path | None]]:
    """Each input's motion file and preview. Refuses any plan that would lose a file."""
    from kinescore import formats, preview

    check_outputs(options, len(sources))
    if options.output and options.format and options.output.suffix.lower() != f".{options.format}":
        raise KinescoreError(f"--format {options.format} does not match {options.output}")
    suffix = f".{options.format or 'bvh'}"
    taken = {source.resolve(): f"the input {source}" for source in (*sources, *clips) if isinstance(source, Path)}
    found = []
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
            picture = Path(options.preview) if _named_preview(options) else path.with_suffix(f".{options.preview}")
            formats.check_target(picture, options.force, preview.SUFFIXES)
        found.append((path, picture))
    return found


def write(take: "Take", path: Path, picture: Path | None, force: bool) -> str:
    """Returns what the prompt said of the person."""
    take.save(path, force)
    if picture:
        take.save_preview(picture, force)
    said = {name: value for name, value in vars(take.person.attributes).items() if name in take.person.from_words}
    return ", ".join(GENDER_NAMES[value] if name == "gender" else f"{name} {value:g}" for name, value in said.items())


def announce(said: str, path: Path, picture: Path | None) -> None:
    if said:
        print(f"{path}: from the prompt: {said}", file=sys.stderr)
    print(*filter(None, (path, picture)), sep="\n")


def serve_blender(options: argparse.Namespace) -> None:
    from kinescore.serve import serve

    serve(partial(load, options))
