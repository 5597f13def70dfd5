"""A model on disk: a folder with one float16 safetensors file for each network."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch

from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.generator import Generator, GeneratorSize

FORMAT = 1
Network = TypeVar("Network", Codec, Generator)
_SIZES = {"codec": CodecSize, "generator": GeneratorSize}


def path_of(kind: type[Codec | Generator], folder: Path) -> Path:
    return folder / f"{kind.__name__.lower()}.safetensors"


def save(network: Codec | Generator, folder: Path, **notes: object) -> None:
    about = json.dumps({"format": FORMAT, "size": asdict(network.size), **notes})
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
    write_bytes(path_of(type(network), folder), safetensors.torch.save(tensors, {"kinescore": about}))


def load(kind: type[Network], folder: Path, device: torch.device) -> tuple[Network, dict[str, object]]:
    """The network, ready to run, and the notes that it was saved with."""
    path = path_of(kind, folder)
    if not path.is_file():
        raise KinescoreError(f"there is no model in {folder}: {path.name} is missing")
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes = json.loads(file.metadata()["kinescore"])
        if notes["format"] != FORMAT:
            raise KinescoreError(f"{path} is in model format {notes['format']}; this Kinescore reads {FORMAT}")
        network = kind(_SIZES[path.stem](**notes["size"]))
        network.load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise KinescoreError(f"{path} is damaged, or is not a Kinescore {path.stem}") from None
    return network.to(device).eval().requires_grad_(False), notes
