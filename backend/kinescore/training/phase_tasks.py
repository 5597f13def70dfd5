"""Training the phase extractor, and then the ControlNet on a frozen generator."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from kinescore.body.manner import Manner
from kinescore.files import digest
from kinescore.motion.skeleton import PARTS, Array
from kinescore.nets import phase, store
from kinescore.nets.codec import Codec
from kinescore.nets.controlnet import ControlNet, ControlSize
from kinescore.nets.generator import Generator
from kinescore.nets.phase import PhaseExtractor, PhaseSize
from kinescore.nets.recipe import Recipe
from kinescore.nets.shapes import PLACE, SLOTS, STRIDE, TEXT
from kinescore.training import objectives
from kinescore.training.examples import Examples
from kinescore.training.feeding import importance, mean_where
from kinescore.training.loop import Batch, Run, Task

EXTRACTOR_STEPS = 800
STEPS = (12, 28)  # the shortest and the longest crop
SMALL = 0.04  # radians: a miss counts against the part's swing, plus this
_LEGS = [index for index, part in enumerate(PARTS) if part.endswith("leg")]


def _angles(codec: Codec, latents: Tensor) -> Tensor:
    return phase.angles(codec.decode(latents.float(), latents.new_zeros(len(latents), len(Manner._fields)).float()))


class ExtractorTask(Task):
    learning_rate = 1e-2
    weight_decay = 0.0

    def __init__(self, run: Run, extractor: PhaseExtractor, codec: Codec, examples: list[Examples]) -> None:
        super().__init__()
        self.run, self.extractor, self.examples = run, extractor, examples
        self.angles = lambda latents: _angles(codec, latents)

    def draw(self, random: np.random.Generator, held_out: bool = False) -> dict[str, Array]:
        return self.examples[held_out].stretches(random, min(self.run.rows, 128), int(random.integers(*STEPS)))

    def loss(self, batch: Batch) -> Tensor:
        with torch.autocast(self.run.device.type, enabled=False):
            angles = self.angles(batch["latents"])
            found = self.extractor(angles)
            seen, there, seconds = phase.windows(angles.unflatten(-1, (self.extractor.size.parts, -1)))
            weights = phase.tapers(there, seconds, found[..., -1:, None].detach()).mT
            spread = (seen - (seen * weights).sum(-1, keepdim=True)).square() * weights
            swing = (2 * spread.sum((-1, -2))).sqrt()
            misses = (self.extractor.draw(found, seconds[::3]) - seen[..., ::3]).square() * 3 * weights[..., ::3]
            sizes = (phase.amplitude(found)[..., 0] - swing).abs()
            return (((misses.sum((-1, -2)) + 1e-8).sqrt() + 0.5 * sizes) / (swing + 2 * SMALL)).mean()

    def validate(self) -> dict[str, float]:
        return {"loss": float(self.loss(self.run.on_device(self.draw(np.random.default_rng(0), held_out=True))))}


class ControlTask(Task):
    """Half of a batch is real, and has the generator's own loss. The other half asks for phases that no clip has."""

    weight_decay = 0.01
    importance: Tensor

    def __init__(
        self,
        run: Run,
        control: ControlNet,
        frozen: tuple[Codec, Generator, Recipe, PhaseExtractor],
        examples: list[Examples],
    ) -> None:
        super().__init__()
        self.run, self.control, self.frozen, self.examples = run, control, frozen, examples
        self.learning_rate = 1e-3 * (run.rows / 48) ** 0.2
        self.register_buffer("importance", importance(frozen[0], examples[0]), persistent=False)
        for own, original in zip(control.blocks, frozen[1].blocks, strict=False):
            own.load_state_dict(original.state_dict())

    def draw(self, random: np.random.Generator, held_out: bool = False) -> dict[str, Array]:
        steps, rows = int(random.integers(*STEPS)), self.run.rows
        margin, shape = steps // 4 + 1, (rows, len(PARTS))
        batch = self.examples[held_out].stretches(random, rows, steps + 2 * margin)
        edited = (random.random(shape) < 0.4) & (np.arange(rows) >= rows // 2)[:, None]
        gain, rate, shift = edited * (random.random((3, *shape)) < 0.55) * random.uniform(-0.55, 0.55, (3, *shape))
        for knob in (gain, rate, shift):
            knob[::3, _LEGS[1]] = knob[::3, _LEGS[0]]
        edited = (gain != 0) | (rate != 0) | (shift != 0)
        frames = np.arange(steps * STRIDE)[:, None] - steps * STRIDE / 2
        source = (steps / 2 + margin) * STRIDE + frames * (1 + rate[:, None]) + 12 * shift[:, None]
        travels = (random.random(rows) < 0.6) & ~edited[:, _LEGS].any(1)
        times = np.array(self.frozen[2].times[:-1], np.float32)
        return {
            "source": batch["latents"],
            "frames": source.clip(0, (steps + 2 * margin) * STRIDE - 1.001).astype(np.float32),
            "gain": (1 + gain).astype(np.float32),
            "given": edited | (random.random(shape) < [0.5 if part == "trunk" else 0.88 for part in PARTS]),
            "time": times[(random.random(rows) ** 1.5 * len(times)).astype(int), None].repeat(steps, 1),
            "controls": batch["controls"][:, margin:-margin] * travels[:, None, None],
            **{key: batch[key][:, margin:-margin].copy() for key in ("latents", "noise")},
        }

    @torch.no_grad()
    def _asked(self, batch: Batch) -> Tensor:
        """The joint angles of each row, with each part's own gain and clock."""
        source = _angles(self.frozen[0], batch["source"])
        frames, gain = (batch[key].repeat_interleave(phase.ANGLES // len(PARTS), -1) for key in ("frames", "gain"))
        asked = torch.lerp(source.gather(1, frames.long()), source.gather(1, frames.long() + 1), frames % 1)
        return torch.lerp(asked.mean(1, keepdim=True), asked, gain[:, None])

    def loss(self, batch: Batch) -> Tensor:
        codec, generator, recipe, extractor = self.frozen
        latents, noise, time, given = batch["latents"].float(), batch["noise"], batch["time"], batch["given"]
        rows, steps = time.shape
        real, edited = slice(rows // 2), slice(rows // 2, None)
        with torch.no_grad():
            wanted = extractor(asked := self._asked(batch))
            silence = time.new_zeros(1, TEXT), time.new_ones(1, 1), time.new_zeros(rows, steps, SLOTS).long()
            condition = generator.condition(*silence, time.new_zeros(rows, steps, PLACE), batch["controls"])
        parts = given if extractor.size.parts > 1 else torch.ones_like(given[:, :1])
        both = torch.cat([condition, self.control.encode(wanted, parts)], -1)
        visible = given.new_ones(1, steps, steps)

        def clean(shown: Tensor, time: Tensor, both: Tensor) -> Tensor:
            found = self.control.eval().predict(generator, shown, time, both, visible)
            return objectives.clean(recipe.method, shown, found, time)

        with torch.no_grad():  # an edited row has no capture to add noise to, so the first guess stands in
            latents = torch.cat([latents[real], clean(noise[edited], 0 * time[edited], both[edited])])
        made = clean(objectives.noised(recipe.method, latents, noise, time), time, both)
        generative = ((made[real] - latents[real]) @ self.importance).float().square().mean()

        angles = _angles(codec, made)
        found, scale = extractor(angles), phase.amplitude(wanted) + SMALL
        units = torch.cat([(1 / scale).expand_as(wanted[..., 1:]), 0.5 - 0.5 * SMALL / scale], -1)
        consistency = (((found - wanted) * units).square().sum(-1) + 1e-3).sqrt().mean(1)
        misses, swing = (
            x.unflatten(-1, (len(PARTS), -1)).square().sum(-1).mean(1)
            for x in (angles - asked, asked - asked.mean(1, keepdim=True))
        )
        drawn = (misses + 1e-6).sqrt() / (swing.sqrt() + 2 * SMALL)
        return generative + 0.5 * mean_where(consistency, parts) + 0.5 * mean_where(drawn, given)

    def validate(self) -> dict[str, float]:
        with self.run.precision():
            return {"loss": float(self.loss(self.run.on_device(self.draw(np.random.default_rng(0), held_out=True))))}


def train_phase(
    run: Run, model: Path, examples: list[Examples], steps: int, size: PhaseSize | None = None, layers: int = 2
) -> None:
    """Add an extractor and a ControlNet to the model in a folder. Other sizes are for ablations."""
    size, (codec, _) = size or PhaseSize(), store.load(Codec, model / store.CODEC, run.device)
    generator, recipe = store.load_generator(model / store.GENERATOR, run.device)
    torch.manual_seed(0)
    first = ExtractorTask(run, PhaseExtractor(size), codec, examples)
    variant = f"-{size.parts}-{digest(model / store.CODEC)}"
    done = run.fit("phase extractor", first, min(steps, EXTRACTOR_STEPS), variant)
    store.save(first.extractor, model / store.PHASE, steps=done)
    extractor, _ = store.load(PhaseExtractor, model / store.PHASE, run.device)

    control = ControlNet(ControlSize(generator.size.width, size.parts, size.curves, layers))
    learnt_on = store.learnt_on(model)
    second = ControlTask(run, control, (codec, generator, recipe, extractor), examples)
    done = run.fit("ControlNet", second, steps, f"-{layers}-{learnt_on}")
    store.save(control, model / store.CONTROLNET, steps=done, learnt_on=learnt_on)
