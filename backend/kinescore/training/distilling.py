"""Distillation: a student learns to cover in one step what its teacher, with guidance, covers in several."""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from kinescore.motion.skeleton import Array
from kinescore.nets.codec import Codec
from kinescore.nets.generator import Generator
from kinescore.nets.recipe import Recipe
from kinescore.training.feeding import Feed, importance, mean_where
from kinescore.training.loop import Batch, Run, Task

KNOTS = (0, 2, 5, 8)  # of the teacher's times, those that the student keeps


class DistilTask(Task):
    weight_decay = 0.0
    importance: Tensor

    def __init__(self, run: Run, teacher: Generator, taught: Recipe, codec: Codec, feeds: list[Feed]) -> None:
        super().__init__()
        self.run, self.taught, self.feeds = run, taught, feeds
        self.learning_rate = 3e-4 * (run.rows / 48) ** 0.2
        self.recipe = Recipe("flow", tuple(taught.times[knot] for knot in KNOTS))
        self.student = copy.deepcopy(teacher).requires_grad_(True)
        for reader in (self.student.read_word, self.student.read_prompt):  # what they know of wording must stay
            reader.requires_grad_(False)
        self.register_buffer("importance", importance(codec, feeds[0].examples), persistent=False)
        self.teacher_condition, self.teacher_predict = teacher.condition, teacher.predict
        run.compile(*teacher.blocks, *self.student.blocks)

    def draw(self, random: np.random.Generator, held_out: bool = False) -> dict[str, Array]:
        return self.feeds[held_out].examples.batch(random, max(self.run.rows // 2, 1))

    @torch.no_grad()
    def _followed(self, latents: Tensor, times: tuple[float, ...], conditions: list[Tensor], batch: Batch) -> Tensor:
        made = ~batch["known"]
        for now, then in pairwise(times):
            time = torch.where(made, now, 1.0)
            flow = self.teacher_predict(latents, time, conditions[0], batch["visible"])
            if now < self.taught.guided_until:
                free = self.teacher_predict(latents, time, conditions[1], batch["visible"])
                flow = torch.lerp(free, flow, self.taught.guidance)
            latents = latents + (then - now) * flow * made[..., None]
        return latents

    def _loss(self, feed: Feed, batch: Batch) -> Tensor:
        """Each step starts from the student's own last one, so it learns to mend its own misses."""
        self.student.eval()
        prompts = feed.prompts(batch["tokens"], batch["lengths"], self.training)
        slots, place, told = batch["slots"], batch["place"], batch["controls"]
        with torch.no_grad():
            conditions = [self.teacher_condition(*prompts, slots * on, place, told * on) for on in (1, 0)]
        condition = self.student.condition(*prompts, slots, place, told)
        made, misses = ~batch["known"], []
        latents = torch.where(made[..., None], batch["noise"], batch["latents"])
        for first, last in pairwise(KNOTS):
            times = tuple(self.taught.times[first : last + 1])
            wanted = (self._followed(latents, times, conditions, batch) - latents) / (times[-1] - times[0])
            flow = self.student.predict(latents, torch.where(made, times[0], 1.0), condition, batch["visible"])
            # Under a root, the student picks one of two performances, where a square would average them.
            misses.append((((flow - wanted) @ self.importance).float().square().mean(-1) + 0.003).sqrt())
            latents = latents + (times[-1] - times[0]) * flow.detach() * made[..., None]
        return mean_where(torch.stack(misses).mean(0), batch["counted"])

    def loss(self, batch: Batch) -> Tensor:
        return self._loss(self.feeds[0], batch)

    def validate(self) -> dict[str, float]:
        batch = self.run.on_device(self.draw(np.random.default_rng(0), held_out=True))
        with self.run.precision():
            return {"miss": float(self._loss(self.feeds[1], batch))}
