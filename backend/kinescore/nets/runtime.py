"""The seam between the pipeline and torch: arrays in, arrays out."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.motion.skeleton import Array
from kinescore.nets import store
from kinescore.nets.codec import Codec
from kinescore.nets.generator import Generator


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


class Networks:
    """A model's networks on a device. See Codec and Generator for the shapes."""

    def __init__(self, folder: Path, device: str) -> None:
        self._device = choose_device(device)
        codec, _ = store.load(Codec, folder, self._device)
        generator, notes = store.load(Generator, folder, self._device)
        codec_hash = digest(store.path_of(Codec, folder))
        if notes.get("codec") != codec_hash:
            raise KinescoreError(f"the generator in {folder} was trained on another codec than the one beside it")
        self.device = str(self._device)
        self.hash = digest(store.path_of(Generator, folder))
        """Names the whole model, since the generator's file holds the codec's hash."""
        self.text_check: Array = generator.text_check.cpu().numpy()
        if self._device.type == "cpu" and quick_in_bfloat16(self._device):  # a GPU waits on launches, not on sums
            for layer in generator.blocks.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()
        self.encode, self.decode = self._on_arrays(codec.encode), self._on_arrays(codec.decode)
        self.condition, self.flow = self._on_arrays(generator.condition), self._on_arrays(generator.flow)

    def _on_arrays(self, function: Callable[..., Tensor]) -> Callable[..., Array]:
        @torch.inference_mode()
        def run(*arrays: Array) -> Array:
            return function(*(torch.from_numpy(array).to(self._device) for array in arrays)).cpu().numpy()

        return run
