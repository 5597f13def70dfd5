"""A model on disk: a folder with one float16 safetensors file for each network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import torch
from torch import nn

from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.nets import modelfile
from kinescore.nets.generator import Generator
from kinescore.nets.recipe import FORMAT_1, Recipe

FILES = [f"{name}.safetensors" for name in ("codec", "generator", "teacher", "phase", "controlnet")]
CODEC, GENERATOR, TEACHER, PHASE, CONTROLNET = FILES
Network = TypeVar("Network", bound=nn.Module)


def save(network: Any, path: Path, **notes: object) -> None:
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    modelfile.write(path, arrays, {"size": asdict(network.size), **notes})


def load(kind: type[Network], path: Path, device: torch.device) -> tuple[Network, dict[str, Any]]:
    """The network, ready to run, and the notes that it was saved with."""
    with modelfile.opened(path) as (arrays, notes):
        network = kind(get_type_hints(kind.__init__)["size"](**notes["size"]))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network.to(device).eval().requires_grad_(False), notes


def save_generator(generator: Generator, recipe: Recipe, path: Path, steps: int) -> None:
    save(generator, path, recipe=asdict(recipe), steps=steps, codec=digest(path.with_name(CODEC)))


def load_generator(path: Path, device: torch.device) -> tuple[Generator, Recipe]:
    generator, notes = load(Generator, path, device)
    if notes.get("codec") != digest(path.with_name(CODEC)):
        raise KinescoreError(f"the generator in {path.parent} was trained on another codec than the one beside it")
    return generator, FORMAT_1 if notes["format"] == 1 else Recipe(**notes["recipe"])


def learnt_on(folder: Path) -> str:
    """What a ControlNet is of use with: one generator, and one phase extractor."""
    return f"{digest(folder / GENERATOR)}-{digest(folder / PHASE)}"
