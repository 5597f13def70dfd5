"""Training the generator, and its text head by telling what motion a wording stands for."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.motion.skeleton import Array
from kinescore.nets.codec import Codec
from kinescore.nets.generator import PROMPT, Generator
from kinescore.training import objectives
from kinescore.training.examples import SUMMARY
from kinescore.training.feeding import Feed, Obedience, importance, mean_where
from kinescore.training.loop import Batch, Run, Task

SUMMARY_WEIGHT, OBEDIENCE_WEIGHT = 0.6, 0.8


class GeneratorTask(Task):
    weight_decay = 0.05
    importance: Tensor

    def __init__(self, run: Run, generator: Generator, method: str, codec: Codec, feeds: list[Feed]) -> None:
        """`feeds` are of the training and the validation split."""
        super().__init__()
        self.run, self.generator, self.method, self.feeds = run, generator, method, feeds
        self.learning_rate = 1.6e-3 * (run.rows / 48) ** 0.2
        self.summarise = nn.Linear(PROMPT, SUMMARY)
        self.register_buffer("importance", importance(codec, feeds[0].examples), persistent=False)
        self.obedience = Obedience(feeds[0].examples)
        self.masked = lambda latents, draw: objectives.masked(codec.quantiser, latents, draw)
        run.compile(*generator.blocks)

    def draw(self, random: np.random.Generator, held_out: bool = False) -> dict[str, Array]:
        examples = self.feeds[held_out].examples
        return examples.batch(random, self.run.rows) | examples.described(random, int(56 * self.run.rows**0.5))

    def _motion_loss(self, feed: Feed, batch: Batch) -> Tensor:
        prompts = feed.prompts(batch["tokens"], batch["lengths"], self.training)
        condition = self.generator.condition(*prompts, batch["slots"], batch["place"], batch["controls"])
        latents, noise, known = batch["latents"].float(), batch["noise"], batch["known"]
        if self.method == "masked":
            shown, time, tokens, asked = self.masked(latents, batch["draw"])
            shown, time = torch.where(known[..., None], latents, shown), time.masked_fill(known, 1)
            logits = self.generator.predict(shown, time, condition, batch["visible"])
            misses = functional.cross_entropy(logits.flatten(0, 1), tokens.flatten(), reduction="none")
            return 0.3 * mean_where(misses.view_as(asked), batch["counted"] & asked)
        time = objectives.time_of(self.method, batch["draw"]).masked_fill(known, 1)
        shown = objectives.noised(self.method, latents, noise, time)
        found = self.generator.predict(shown, time, condition, batch["visible"])
        miss = (found - objectives.target(self.method, latents, noise)) @ self.importance
        loss = mean_where(miss.float().square().mean(-1), batch["counted"])
        if not self.training:
            return loss
        miss = objectives.clean(self.method, shown, found, time) - latents
        return loss + OBEDIENCE_WEIGHT * self.obedience(miss, batch["controls"], batch["counted"])

    def _summary_loss(self, feed: Feed, batch: Batch) -> Tensor:
        """The motion alone is too noisy a teacher to tell "sit down" from "stand up" in every wording."""
        if len(summary := batch["summary"]) < 2:
            return summary.new_zeros(())
        prompts = feed.prompts(batch["summary_tokens"], batch["summary_lengths"], self.training)
        guess = self.summarise(self.generator.read(*prompts)).float()
        return functional.smooth_l1_loss(guess, (summary - summary.mean(0)) / (summary.std(0) + 0.01))

    def loss(self, batch: Batch) -> Tensor:
        return self._motion_loss(self.feeds[0], batch) + SUMMARY_WEIGHT * self._summary_loss(self.feeds[0], batch)

    def validate(self) -> dict[str, float]:
        batch = self.run.on_device(self.draw(np.random.default_rng(0), held_out=True))
        with self.run.precision():
            losses = {"motion loss": self._motion_loss, "wording loss": self._summary_loss}
            return {name: float(loss(self.feeds[1], batch)) for name, loss in losses.items()}
