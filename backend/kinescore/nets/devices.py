"""Where torch runs, and at what precision."""

import torch

from kinescore.errors import KinescoreError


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
