"""Plain torch layers in the shapes of other text-to-motion models, to time. They are shapes, not those models."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn


class Stack(NamedTuple):
    layers: int
    width: int
    inner: int
    tokens: int
    """For a clip of six seconds, or for a prompt."""
    passes: int = 1
    rows: int = 1
    """2 with guidance."""


_CLIP, _SENTENCE_T5_LARGE = Stack(12, 512, 2048, 77), Stack(24, 1024, 4096, 12)
SHAPES = {
    "FrankenMotion": (_CLIP, Stack(4, 512, 2048, 122, 100)),
    "MDM": (_CLIP, Stack(8, 512, 1024, 121, 50, 2)),
    "MoMask, without its decoder": (_CLIP, Stack(8, 384, 1024, 31, 15, 2)),
    "MotionLCM": (_SENTENCE_T5_LARGE, Stack(9, 256, 1024, 18), Stack(9, 256, 1024, 120)),
}


def runner(stacks: tuple[Stack, ...]) -> Callable[[], None]:
    layers = [nn.TransformerEncoderLayer(s.width, s.width // 64, s.inner, batch_first=True) for s in stacks]
    networks = [nn.TransformerEncoder(layer, s.layers).eval() for layer, s in zip(layers, stacks, strict=True)]

    @torch.inference_mode()
    def run() -> None:
        for network, stack in zip(networks, stacks, strict=True):
            for _ in range(stack.passes):
                network(torch.randn(stack.rows, stack.tokens, stack.width))

    return run
