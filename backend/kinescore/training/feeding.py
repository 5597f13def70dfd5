"""Examples on the training device: their words, and the measure by which a miss in their latents counts."""

import numpy as np
import torch
from torch import Tensor, nn

from kinescore.body.manner import Manner
from kinescore.motion import features
from kinescore.motion.features import AXES, FPS, MOVING, STEP, TURN
from kinescore.motion.skeleton import JOINT, Array
from kinescore.nets import controls
from kinescore.nets.codec import Codec, with_neighbours
from kinescore.nets.shapes import LATENT, STRIDE
from kinescore.training import lexicon
from kinescore.training.examples import Examples

_TOLD = slice(controls.STEPS.start, controls.POINTS.stop)
HEAD_REACH = 0.5  # metres: a turn of the head moves no joint, and counts as if it moved points this far out


class Feed:
    def __init__(self, examples: Examples, device: torch.device) -> None:
        self.examples, self._words = examples, torch.from_numpy(examples.words).to(device)

    def prompts(self, tokens: Tensor, lengths: Tensor, noisy: bool) -> tuple[Tensor, Tensor]:
        return lexicon.prompts(self._words, tokens, lengths, noisy)


@torch.no_grad()
def importance(codec: Codec, examples: Examples) -> Tensor:
    """[LATENT, LATENT]: stretches the latents by how much each direction moves the joints, the gaze and the path.

    Half of their variance is detail that can hardly be seen, and would otherwise take half of the loss.
    """
    latents = torch.from_numpy(examples.batch(np.random.default_rng(0), 16)["latents"]).to(codec.mean)

    def seen(nudge: Tensor) -> Array:
        frames = codec.decode(latents + nudge, latents.new_zeros(len(latents), len(Manner._fields)))
        flat = frames.flatten(0, 1).cpu().numpy()
        head = HEAD_REACH * flat[:, AXES].reshape(len(flat), -1, 6)[:, MOVING.index(JOINT["head"])]
        return np.concatenate([features.points(flat), head, 2 * FPS * flat[:, STEP], 0.8 * FPS * flat[:, TURN]], None)

    plain = seen(latents.new_zeros(LATENT))
    slopes = np.array([seen(nudge) - plain for nudge in 0.1 * torch.eye(LATENT).to(latents)])
    values, directions = np.linalg.eigh(slopes @ slopes.T)
    weights = np.sqrt(np.abs(values)) + 1e-9
    return torch.from_numpy(directions * np.sqrt(weights / weights.mean())).float()


class Obedience(nn.Module):
    """A miss in the very things that a step was told. Told rarely, they would otherwise be learnt late and loosely."""

    slopes: Tensor

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        frames = np.random.default_rng(0).integers(STRIDE, len(examples.latents) - STRIDE, 50_000)
        latents = np.hstack([examples.latents[frames + shift] for shift in (-STRIDE, 0, STRIDE)]).astype(float)
        told = controls.encode(examples.truths[frames + STRIDE // 2].astype(np.float32))[:, _TOLD]
        slopes = np.linalg.lstsq(latents - latents.mean(0), told - told.mean(0), rcond=None)[0]
        self.register_buffer("slopes", torch.from_numpy(slopes).float(), persistent=False)

    def forward(self, miss: Tensor, encoded: Tensor, counted: Tensor) -> Tensor:
        """For a miss in the latents [B, N, LATENT], under controls [B, N, ENCODED]."""
        misses = (
            (with_neighbours(miss * counted[..., None]) @ self.slopes).float().square().unflatten(-1, (-1, 3)).sum(-1)
        )
        given = (encoded[..., controls.SIZE :] > 0) & counted[..., None]
        joints = given[..., 2:]
        sparse = joints & ~(joints.roll(1, 1) & joints.roll(-1, 1))  # a key pose counts for more than a step of a pin
        return mean_where(misses[..., 0], given[..., :2].any(-1)) + mean_where(misses[..., 1:], joints + 4 * sparse)


def mean_where(values: Tensor, counted: Tensor) -> Tensor:
    """Unlike indexing, this does not wait for a GPU."""
    return (values * counted).sum() / counted.sum().clamp(min=1)
