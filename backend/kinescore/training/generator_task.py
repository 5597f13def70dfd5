"""Training the generator by rectified flow, and its text head by telling what motion a wording stands for."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from kinescore.body.manner import Manner
from kinescore.motion import features
from kinescore.motion.features import FPS, STEP, TURN
from kinescore.motion.skeleton import Array
from kinescore.nets.codec import Codec
from kinescore.nets.generator import PROMPT, Generator
from kinescore.nets.shapes import LATENT
from kinescore.training.examples import SUMMARY, Examples
from kinescore.training.loop import Run, Task

ROWS = 56
WORDINGS = 400  # to a step, for the text head
WORD_NOISE = 0.1  # on the text encoder's tokens, so that words near to the known ones work too
SUMMARY_WEIGHT = 0.6
VALIDATION_BATCHES = 3


@torch.no_grad()
def _importance(codec: Codec, examples: Examples) -> Tensor:
    """[LATENT, LATENT]: stretches the latents by how much each direction moves the joints and the path.

    Half of their variance is detail that can hardly be seen, and would otherwise take half of the loss.
    """
    latents = torch.from_numpy(examples.batch(np.random.default_rng(0), 16)["latents"]).to(codec.mean)

    def seen(nudge: Tensor) -> Array:
        frames = codec.decode(latents + nudge, latents.new_zeros(len(latents), len(Manner._fields)))
        flat = frames.flatten(0, 1).cpu().numpy()
        return np.concatenate([features.points(flat), 1.5 * FPS * flat[:, STEP], 0.5 * FPS * flat[:, TURN]], None)

    plain = seen(latents.new_zeros(LATENT))
    slopes = np.array([seen(nudge) - plain for nudge in 0.1 * torch.eye(LATENT).to(latents)])
    values, directions = np.linalg.eigh(slopes @ slopes.T)
    weights = np.sqrt(np.abs(values)) + 1e-9
    return torch.from_numpy(directions * np.sqrt(weights / weights.mean())).float()


class GeneratorTask(Task):
    learning_rate = 1.6e-3
    weight_decay = 0.05
    importance: Tensor

    def __init__(self, run: Run, generator: Generator, codec: Codec, train: Examples, held_out: Examples) -> None:
        super().__init__()
        self.device, self.generator, self.examples, self.held_out = run.device, generator, train, held_out
        self.summarise = nn.Linear(PROMPT, SUMMARY)
        self.register_buffer("importance", _importance(codec, train), persistent=False)
        self.autocast, self.miss = run.autocast, run.fast(self._miss)

    def _tensors(self, arrays: dict[str, Array]) -> dict[str, Tensor]:
        batch = {key: torch.from_numpy(array).to(self.device) for key, array in arrays.items()}
        words = batch["words"] = batch["words"].float()
        if self.training:  # uniform noise is several times as quick to draw as Gaussian
            words += torch.empty_like(words).uniform_(-WORD_NOISE * 3**0.5, WORD_NOISE * 3**0.5)
        return batch

    def _miss(self, latents: Tensor, noise: Tensor, time: Tensor, condition: Tensor, visible: Tensor) -> Tensor:
        with sdpa_kernel(SDPBackend.MATH):  # on rows this short, the fused kernel's backward pass is the slower
            flow = self.generator.flow(torch.lerp(noise, latents, time[..., None]), time, condition, visible)
        return ((flow - (latents - noise)) @ self.importance).float().square().mean(-1)

    def _flow_loss(self, examples: Examples, random: np.random.Generator) -> Tensor:
        batch = self._tensors(examples.batch(random, ROWS))
        condition = self.generator.condition(*(batch[key] for key in ("words", "owners", "slots", "place", "controls")))
        miss = self.miss if self.training else self._miss
        misses = miss(batch["latents"].float(), batch["noise"], batch["time"], condition, batch["visible"])
        return misses[batch["counted"]].mean()

    def _summary_loss(self, examples: Examples, random: np.random.Generator) -> Tensor:
        """The flow alone is too noisy a teacher to tell "sit down" from "stand up" in every wording."""
        batch = self._tensors(examples.described(random, WORDINGS))
        if len(summary := batch["summary"]) < 2:
            return summary.new_zeros(())
        guess = self.summarise(self.generator.read(batch["words"], batch["owners"])).float()
        return functional.smooth_l1_loss(guess, (summary - summary.mean(0)) / (summary.std(0) + 0.01))

    def loss(self, random: np.random.Generator) -> Tensor:
        return self._flow_loss(self.examples, random) + SUMMARY_WEIGHT * self._summary_loss(self.examples, random)

    def validate(self) -> dict[str, float]:
        randoms = [np.random.default_rng(seed) for seed in range(VALIDATION_BATCHES)]
        with self.autocast():
            return {
                name: float(torch.stack([loss(self.held_out, random) for random in randoms]).mean())
                for name, loss in (("flow loss", self._flow_loss), ("wording loss", self._summary_loss))
            }
