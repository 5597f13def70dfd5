"""Training the generator by rectified flow."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from kinescore.nets.generator import Generator
from kinescore.training.examples import Examples
from kinescore.training.loop import Run, Task

ROWS = 56
WORD_NOISE = 0.1  # on the text encoder's tokens, so that words near to the known ones work too
VALIDATION_BATCHES = 3


class GeneratorTask(Task):
    learning_rate = 1.6e-3
    weight_decay = 0.05

    def __init__(self, run: Run, generator: Generator, train: Examples, held_out: Examples) -> None:
        super().__init__()
        self.device, self.generator, self.examples, self.held_out = run.device, generator, train, held_out
        self.autocast, self.miss = run.autocast, run.fast(self._miss)

    def _miss(self, latents: Tensor, noise: Tensor, time: Tensor, condition: Tensor, visible: Tensor) -> Tensor:
        with sdpa_kernel(SDPBackend.MATH):  # on rows this short, the fused kernel's backward pass is the slower
            flow = self.generator.flow(torch.lerp(noise, latents, time[..., None]), time, condition, visible)
        return (flow - (latents - noise)).square().mean(-1)

    def _loss(self, examples: Examples, random: np.random.Generator) -> Tensor:
        batch = {key: torch.from_numpy(array).to(self.device) for key, array in examples.batch(random, ROWS).items()}
        words = batch["words"].float()
        if self.training:  # uniform noise is several times as quick to draw as Gaussian
            words += torch.empty_like(words).uniform_(-WORD_NOISE * 3**0.5, WORD_NOISE * 3**0.5)
        condition = self.generator.condition(words, batch["owners"], batch["slots"], batch["place"], batch["controls"])
        miss = self.miss if self.training else self._miss
        misses = miss(batch["latents"].float(), batch["noise"], batch["time"], condition, batch["visible"])
        return misses[batch["counted"]].mean()

    def loss(self, random: np.random.Generator) -> Tensor:
        return self._loss(self.examples, random)

    def validate(self) -> dict[str, float]:
        with self.autocast():
            losses = [self._loss(self.held_out, np.random.default_rng(seed)) for seed in range(VALIDATION_BATCHES)]
        return {"loss": float(torch.stack(losses).mean())}
