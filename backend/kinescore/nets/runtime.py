"""The seam between the pipeline and torch: arrays in, arrays out."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.motion.skeleton import Array
from kinescore.nets import phase, store
from kinescore.nets.codec import Codec
from kinescore.nets.controlnet import ControlNet
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.phase import PhaseExtractor


def choose_device(name: str) -> torch.device:
    """For "cpu", CUDA is not so much as asked whether it is there."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, colon, index = name.partition(":")
    if name != "cpu" and (kind != "cuda" or (colon and not index.isdecimal())):
        raise KinescoreError(f"the device must be auto, cpu, cuda or cuda:NUMBER, not {name!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise KinescoreError(f"there is no device {name}: torch finds {torch.cuda.device_count()} CUDA GPUs")
    return torch.device(name)


def quick_in_bfloat16(device: torch.device) -> bool:
    """With native instructions bfloat16 is four times as fast as float32; emulated, it is a hundred times slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


class Control(NamedTuple):
    encode: Callable[..., Array]
    predict: Callable[..., Array]


class Networks:
    """A model's networks on a device. See Codec and Generator for the shapes."""

    def __init__(self, folder: Path, device: str) -> None:
        self._device = choose_device(device)
        codec, _ = store.load(Codec, folder / store.CODEC, self._device)
        generator, self.recipe = store.load_generator(folder / store.GENERATOR, self._device)
        self.device = str(self._device)
        self.hash = digest(folder / store.GENERATOR)
        """Names the whole model, since the generator's file holds the codec's hash."""
        self.text_check: Array = generator.text_check.cpu().numpy()
        self.books: Array = codec.quantiser.books.cpu().numpy()
        self._hasten(generator.blocks)
        self.encode, self.decode = self._on_arrays(codec.encode), self._on_arrays(codec.decode)
        self.condition, self.predict = self._on_arrays(generator.condition), self._on_arrays(generator.predict)

        self._folder, self._generator = folder, generator

    @cached_property
    def phase(self) -> Callable[[Array], Array]:
        """From features. An extractor depends on no other network, so the shipped one serves a model that has none."""
        path = (self._folder if (self._folder / store.PHASE).exists() else SHIPPED_MODEL) / store.PHASE
        extractor, _ = store.load(PhaseExtractor, path, self._device)
        return self._on_arrays(lambda frames: extractor(phase.angles(frames)))

    @cached_property
    def control(self) -> Control | None:
        if not (self._folder / store.CONTROLNET).exists():
            return None
        net, notes = store.load(ControlNet, self._folder / store.CONTROLNET, self._device)
        if notes.get("learnt_on") != store.learnt_on(self._folder):
            raise KinescoreError(f"the ControlNet in {self._folder} was trained on other networks than those beside it")
        self._hasten(net.blocks)
        return Control(self._on_arrays(net.encode), self._on_arrays(partial(net.predict, self._generator)))

    def _hasten(self, blocks: torch.nn.Module) -> None:
        if self._device.type == "cpu" and quick_in_bfloat16(self._device):  # a GPU waits on launches, not on sums
            for layer in blocks.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()

    def _on_arrays(self, function: Callable[..., Tensor]) -> Callable[..., Array]:
        @torch.inference_mode()
        def run(*arrays: Array) -> Array:
            return function(*(torch.from_numpy(array).to(self._device) for array in arrays)).cpu().numpy()

        return run
