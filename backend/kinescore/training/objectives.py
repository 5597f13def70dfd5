"""The three ways of teaching one backbone to generate: rectified flow, DDPM, and masked tokens."""

import math

import torch
from torch import Tensor

from kinescore.nets.codec import ResidualQuantiser
from kinescore.nets.recipe import Recipe, spaced

RECIPES = {
    "flow": Recipe("flow", spaced(8, 1.5), 3, 0.45),
    "diffusion": Recipe("diffusion", spaced(100), 3, 0.45),
    "masked": Recipe("masked", spaced(10), 3, 1),
}


def time_of(method: str, draw: Tensor) -> Tensor:
    """The time to train at, from a uniform draw. Text matters most near the noise, so the flow dwells there."""
    if method == "diffusion":
        return draw
    return (1.02 * torch.sigmoid(1.4 * torch.special.ndtri(draw) - 1.2) - 0.02).clamp(min=0)


def noised(method: str, latents: Tensor, noise: Tensor, time: Tensor) -> Tensor:
    time = time[..., None]
    if method == "diffusion":
        return torch.sin(time * math.pi / 2) * latents + torch.cos(time * math.pi / 2) * noise
    return torch.lerp(noise, latents, time)


def target(method: str, latents: Tensor, noise: Tensor) -> Tensor:
    return latents if method == "diffusion" else latents - noise


def clean(method: str, shown: Tensor, predicted: Tensor, time: Tensor) -> Tensor:
    return predicted if method == "diffusion" else shown + (1 - time[..., None]) * predicted


def masked(quantiser: ResidualQuantiser, latents: Tensor, draw: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The latents and the times to show, the tokens to predict, and where. Half of the rows are of the first level."""
    levels, rows = len(quantiser.books), torch.rand(2, len(latents), 1, device=latents.device)
    level = (levels ** rows[0]).long() * (rows[1] < 0.5)
    asked = (level > 0) | (torch.rand_like(draw) < torch.cos(draw * math.pi / 2))
    shown = torch.where(asked, level, 1)
    tokens, each = quantiser(latents)[0], torch.arange(levels, device=latents.device)
    embeddings = (quantiser.books[each, tokens] * (each < shown[..., None])[..., None]).sum(2)
    return embeddings, shown / levels, tokens[torch.arange(len(tokens)), :, level[:, 0]], asked
