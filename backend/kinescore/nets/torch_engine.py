"""Running a model in torch, on a CPU or on CUDA."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from kinescore.motion.skeleton import Array
from kinescore.nets.devices import choose_device, quick_in_bfloat16
from kinescore.nets.graphs import Model
from kinescore.nets.runtime import Graph

RECORDED = 32  # shapes of input


class TorchEngine:
    runtime = "torch"

    def __init__(self, folder: Path, device: str) -> None:
        self._model = Model(folder, choose_device(device))
        self.device, self.about = str(self._model.device), self._model.about
        self._halve(self._model.generator.blocks)

    def _halve(self, blocks: torch.nn.Module) -> None:
        for layer in blocks.modules() if quick_in_bfloat16(self._model.device) else ():
            if isinstance(layer, torch.nn.Linear):
                layer.bfloat16()

    def graph(self, name: str) -> Graph:
        function, device = getattr(self._model, name), self._model.device
        if name in ("encode_phase", "steer"):
            self._halve(self._model.control.blocks)
        if device.type == "cuda" and name in ("predict", "steer", "decode"):
            function = _replayed(function, device)

        @torch.inference_mode()
        def run(*arrays: Array) -> Array:
            return function(*(torch.from_numpy(array).to(device) for array in arrays)).cpu().numpy()

        return run


def _replayed(function: Callable[..., Tensor], device: torch.device) -> Callable[..., Tensor]:
    """A GPU waits on launches, not on sums. So a shape that comes again is recorded as a CUDA graph."""
    slots: Callable[[object], list[Any]] = lru_cache(RECORDED)(lambda shapes: [])

    def run(*inputs: Tensor) -> Tensor:
        if not (slot := slots(tuple(each.shape for each in inputs))):
            slot.append(inputs)
            return function(*inputs)
        for kept, each in zip(slot[0], inputs, strict=True):
            kept.copy_(each)
        with torch.cuda.device(device):
            if len(slot) == 1:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                    output = function(*slot[0])
                slot += graph, output
            slot[1].replay()
        return slot[2]

    return run
