"""The phase encoder and the Phase ControlNet, which steer a frozen generator by residuals that start at zero."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.nets.codec import with_neighbours
from kinescore.nets.generator import Block, Generator
from kinescore.nets.phase import amplitude

_HIDDEN = 256


@dataclass(frozen=True)
class ControlSize:
    width: int
    parts: int
    curves: int
    layers: int = 2
    """With none, the encoded phase is only concatenated to the generator's other inputs."""


class ControlNet(nn.Module):
    def __init__(self, size: ControlSize) -> None:
        super().__init__()
        self.size = size
        self.inner = nn.Linear(3 * size.parts * (5 * size.curves + 3), _HIDDEN)
        self.outer = nn.Linear(3 * _HIDDEN, size.width, bias=False)
        self.blocks = nn.ModuleList(Block(size.width) for _ in range(size.layers))
        self.gates = nn.ModuleList(nn.Linear(size.width, size.width, bias=False) for _ in range(size.layers))
        for weights in (self.outer.weight, *self.gates.parameters()):
            nn.init.zeros_(weights)

    def encode(self, phase: Tensor, given: Tensor) -> Tensor:
        """[B, N, width], from a phase and whether each part's is given [B, parts]. Small swings count like large."""
        size, (waves, offsets, hertz) = amplitude(phase), phase.split([2 * self.size.curves, self.size.curves, 1], -1)
        sure = size / (size + 0.02)
        x = [2 * waves * sure / size, 4 * waves, 2 * offsets, (size + 0.01).log() / 2 + 1, hertz * sure, 1 + 0 * size]
        flat = (torch.cat(x, -1) * given[:, None, :, None]).flatten(2)
        return self.outer(with_neighbours(functional.silu(self.inner(with_neighbours(flat))))).float()

    def predict(
        self,
        generator: Generator,
        latents: Tensor,
        time: Tensor,
        both: Tensor,
        visible: Tensor,
        adapter: Tensor | None = None,
    ) -> Tensor:
        """As the generator predicts, from its condition and the encoded phase side by side."""
        condition, phase = both.chunk(2, -1)

        def residuals(x: Tensor, condition: Tensor, turns: Tensor) -> list[Tensor]:
            x, found = x + phase, []
            for block, gate in zip(self.blocks, self.gates, strict=True):
                x = block(x, condition, turns, visible)
                found.append(gate(x))
            return found

        return generator.predict(
            latents, time, condition if self.blocks else condition + phase, visible, residuals, adapter
        )
