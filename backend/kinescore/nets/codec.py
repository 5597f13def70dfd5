"""The Decoup-VQVAE: motion to tokens that are free of the performer's manner, and back in any manner."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.body.manner import Manner
from kinescore.motion import features
from kinescore.nets.shapes import LATENT, STRIDE

_WARPS = len(Manner._fields) - 1  # all but gender


@dataclass(frozen=True)
class CodecSize:
    width: int = 256
    encoder_blocks: int = 2
    decoder_blocks: int = 3
    levels: int = 24
    codes: int = 256


def with_neighbours(x: Tensor) -> Tensor:
    """[B, N, C] to [B, N, 3C]. A Linear on it is a convolution, in the memory layout that is fastest on CPUs."""
    padded = torch.cat([x[:, :1], x, x[:, -1:]], 1)
    return torch.cat([padded[:, :-2], x, padded[:, 2:]], -1)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.manner = nn.Linear(_WARPS, 2 * width, bias=False)
        self.inner = nn.Linear(3 * width, 2 * width)
        self.outer = nn.Linear(2 * width, width)
        nn.init.zeros_(self.outer.weight)

    def forward(self, x: Tensor, manner: Tensor) -> Tensor:
        gain = 1 + self.manner(manner[:, None, 1:])
        return x + self.outer(functional.silu(self.inner(with_neighbours(x))) * gain)


class ResidualQuantiser(nn.Module):
    """Each level codes what the levels before it left. The books follow their points by moving averages."""

    books: Tensor
    usage: Tensor

    def __init__(self, levels: int, codes: int) -> None:
        super().__init__()
        self.register_buffer("books", torch.zeros(levels, codes, LATENT))
        self.register_buffer("usage", torch.zeros(levels, codes))

    @torch.no_grad()
    def forward(self, latents: Tensor, learn: bool = False) -> tuple[Tensor, Tensor]:
        """[..., LATENT] to the tokens [..., levels] and their embeddings [..., LATENT]."""
        left = latents.reshape(-1, LATENT).float()
        tokens = []
        with torch.autocast(latents.device.type, enabled=False):
            for book, usage in zip(self.books, self.usage, strict=True):
                nearest = torch.addmm(book.square().sum(1), left, book.T, alpha=-2).min(1).indices
                chosen = book[nearest]
                if learn:
                    self._follow(book, usage, left, nearest)
                left = left - chosen
                tokens.append(nearest)
        return torch.stack(tokens, 1).view(*latents.shape[:-1], -1), latents - left.view_as(latents)

    @staticmethod
    def _follow(book: Tensor, usage: Tensor, points: Tensor, nearest: Tensor) -> None:
        total = (book * (0.98 * usage)[:, None]).index_add_(0, nearest, points, alpha=0.02)
        usage.lerp_(torch.bincount(nearest, minlength=len(book)).float(), 0.02)
        unused = usage < 0.02 * usage.mean()
        fresh = 0.5 * points[torch.randint(len(points), (len(book),), device=points.device)]
        book.copy_(torch.where(unused[:, None], fresh, total / usage.clamp(min=1e-9)[:, None]))
        usage.copy_(torch.where(unused, 0.2 * usage.mean(), usage))


class Codec(nn.Module):
    """Features are [B, STRIDE * N, features.SIZE], latents [B, N, LATENT], and scaled manners [B, len(Manner)].

    The encoder is told the manner too: nothing in a few frames tells an old back from a bent one.
    Gender is a posture that is fitted before training. Left to the layers, it is learnt as the quirks of the few
    performers who are labelled, limps included.
    """

    mean: Tensor
    scale: Tensor
    gender_posture: Tensor

    def __init__(self, size: CodecSize) -> None:
        super().__init__()
        self.size = size
        patch = STRIDE * features.SIZE
        self.register_buffer("mean", torch.zeros(features.SIZE))
        self.register_buffer("scale", torch.ones(features.SIZE))
        self.register_buffer("gender_posture", torch.zeros(features.SIZE))
        self.posture = nn.Linear(_WARPS, features.SIZE, bias=False)
        nn.init.zeros_(self.posture.weight)
        self.embed = nn.Linear(patch, size.width)
        self.encoder = nn.ModuleList(_Block(size.width) for _ in range(size.encoder_blocks))
        self.to_latent = nn.Linear(size.width, LATENT)
        self.quantiser = ResidualQuantiser(size.levels, size.codes)
        self.from_latent = nn.Linear(3 * LATENT, size.width)
        self.decoder = nn.ModuleList(_Block(size.width) for _ in range(size.decoder_blocks))
        self.to_frames = nn.Linear(size.width, 2 * patch)

    def _centre(self, manner: Tensor) -> Tensor:
        """[B, 1, features.SIZE]: the mean frame in a manner."""
        manner = manner[:, None]
        return self.mean + manner[..., :1] * self.gender_posture + self.posture(manner[..., 1:]) * self.scale

    def encode(self, frames: Tensor, manner: Tensor) -> Tensor:
        x = (frames - self._centre(manner)) / self.scale
        x = self.embed(x.unflatten(1, (-1, STRIDE)).flatten(2)).float()
        for block in self.encoder:
            x = block(x, manner)
        return self.to_latent(x).float()

    def decode(self, latents: Tensor, manner: Tensor) -> Tensor:
        x = self.from_latent(with_neighbours(latents)).float()
        for block in self.decoder:
            x = block(x, manner)
        # Each latent draws half a stride into both its neighbours, and they cross-fade, so no seam shows.
        drawn = self.to_frames(x).float().unflatten(2, (2 * STRIDE, -1))
        rise = (torch.arange(STRIDE, device=x.device)[:, None] + 0.5) / STRIDE
        seams = torch.lerp(drawn[:, :-1, STRIDE:], drawn[:, 1:, :STRIDE], rise).flatten(1, 2)
        x = torch.cat([drawn[:, 0, STRIDE // 2 : STRIDE], seams, drawn[:, -1, STRIDE : -STRIDE // 2]], 1)
        return x * self.scale + self._centre(manner)
