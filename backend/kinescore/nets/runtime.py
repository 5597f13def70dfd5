"""The seam between the pipeline and the networks: arrays in, arrays out. No torch, unless the model needs it."""

import copy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import Array
from kinescore.nets.adapter import Adapter
from kinescore.nets.batching import Batcher, Graph
from kinescore.nets.modelfile import EXPORTED
from kinescore.nets.recipe import Recipe
from kinescore.nets.shapes import STRIDE

PIECE, OVERLAP = 640, 32  # frames; the extractor looks 24 each way


class About(NamedTuple):
    recipe: Recipe
    hash: str
    """Names the whole model, since the generator's file holds the codec's hash."""
    text_check: Array
    books: Array
    steerable: bool
    """Whether it has a ControlNet."""


class Engine(Protocol):
    runtime: str
    device: str
    about: About

    def graph(self, name: str) -> Graph:
        """One of `graphs.Model`'s functions."""


def _engine(folder: Path, device: str) -> Engine:
    if (folder / EXPORTED).exists():
        from kinescore.nets.onnx_engine import OnnxEngine

        return OnnxEngine(folder, device)
    if find_spec("torch") is None:
        raise KinescoreError(f"there is no exported model in {folder}, and this backend has no torch to run another")
    from kinescore.nets.torch_engine import TorchEngine

    return TorchEngine(folder, device)


class Networks:
    """A model's networks on a device, each loaded when it is first run. See `graphs.Model` for the shapes."""

    def __init__(self, folder: Path, device: str) -> None:
        engine = _engine(folder, device)
        self.runtime, self.device, self._graph = engine.runtime, engine.device, cache(engine.graph)
        self.recipe, self.hash, self.text_check, self.books, self.steerable = engine.about
        self._adapter: tuple[Array, ...] = ()

    def adapted(self, adapter: Adapter) -> "Networks":
        if adapter.model != self.hash:
            raise KinescoreError(f"the adapter {adapter.path} was trained on another model; fine-tune it again")
        adapted = copy.copy(self)
        adapted._adapter, adapted.hash = (adapter.weights.astype(np.float32),), f"{self.hash}+{adapter.hash}"
        return adapted

    def batched(self, members: int) -> tuple["Networks", Batcher]:
        """For so many threads, each of which must leave the batcher when it is done."""
        batched, batcher = copy.copy(self), Batcher(self._graph, members)
        batched._graph = cache(batcher.graph)
        return batched, batcher

    def encode(self, frames: Array, manner: Array) -> Array:
        return self._graph("encode")(frames, manner)

    def decode(self, latents: Array, manner: Array) -> Array:
        return self._graph("decode")(latents, manner)

    def phase(self, frames: Array) -> Array:
        """A long motion is read in pieces, which bounds the memory."""
        found = []
        for first in range(0, frames.shape[1], PIECE):
            piece = self._graph("phase")(frames[:, max(first - OVERLAP, 0) : first + PIECE + OVERLAP])
            found.append(piece[:, min(first, OVERLAP) // STRIDE :][:, : PIECE // STRIDE])
        return np.concatenate(found, 1)

    def condition(self, *inputs: Array) -> Array:
        return self._graph("condition")(*inputs)

    def predict(self, *inputs: Array) -> Array:
        return self._graph("predict")(*inputs, *self._adapter)

    def encode_phase(self, phase: Array, given: Array) -> Array:
        return self._graph("encode_phase")(phase, given)

    def steer(self, *inputs: Array) -> Array:
        return self._graph("steer")(*inputs, *self._adapter)
