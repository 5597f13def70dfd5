"""A model on disk: a folder with one float16 safetensors file for each network."""

from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import torch

from kinescore.nets import modelfile
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.generator import Generator, GeneratorSize

Network = TypeVar("Network", Codec, Generator)
_SIZES = {"codec": CodecSize, "generator": GeneratorSize}


def path_of(kind: type[Codec | Generator], folder: Path) -> Path:
    return folder / f"{kind.__name__.lower()}.safetensors"


def save(network: Codec | Generator, folder: Path, **notes: object) -> None:
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    modelfile.write(path_of(type(network), folder), arrays, {"size": asdict(network.size), **notes})


def load(kind: type[Network], folder: Path, device: torch.device) -> tuple[Network, dict[str, object]]:
    """The network, ready to run, and the notes that it was saved with."""
    path = path_of(kind, folder)
    with modelfile.opened(path) as (arrays, notes):
        network = kind(_SIZES[path.stem](**notes["size"]))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network.to(device).eval().requires_grad_(False), notes
