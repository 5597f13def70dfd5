"""One file of a model: float16 arrays in safetensors, with notes in JSON. No torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.motion.skeleton import Array

FORMAT = 2
SHIPPED_MODEL = Path(__file__).parents[1] / "weights"
EXPORTED = "exported.safetensors"
"""In a folder of ONNX graphs: what else the pipeline must know of the model."""


def write(path: Path, arrays: dict[str, Array], notes: dict[str, Any]) -> None:
    halves = {name: array.astype(np.float16) for name, array in arrays.items()}
    write_bytes(path, safetensors.numpy.save(halves, {"kinescore": json.dumps({"format": FORMAT, **notes})}))


@contextmanager
def opened(path: Path, kind: str = "") -> Iterator[tuple[dict[str, Array], dict[str, Any]]]:
    """Its arrays and its notes. If they do not fit what the caller builds from them, the file is called damaged."""
    if not path.is_file():
        raise KinescoreError(f"there is no model in {path.parent}: {path.name} is missing")
    try:
        with safetensors.safe_open(path, "np") as file:
            notes = json.loads(file.metadata()["kinescore"])
        if notes["format"] not in range(1, FORMAT + 1):
            raise KinescoreError(f"{path} is in model format {notes['format']}; this Kinescore reads up to {FORMAT}")
        yield safetensors.numpy.load_file(path), notes
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise KinescoreError(f"{path} is damaged, or is not a Kinescore {kind or path.stem}") from None
