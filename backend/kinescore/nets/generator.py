"""The latent generator: a transformer that leads from noise to motion, under timed text.

As in FrankenMotion, every step of time carries the caption, the action and the seven parts' prompts beside the
noisy motion. Nothing is held for the clip as a whole, so training can pack several clips into one row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.nets.controls import ENCODED
from kinescore.nets.shapes import LATENT, PLACE, SLOTS, TEXT

PROMPT, _PART = 192, 48  # numbers to a prompt: the caption's and the action's, and a body part's
_HEAD = 64
_TIME_WAVES = 16
_DROPOUT = 0.1
Steer = Callable[[Tensor, Tensor, Tensor], list[Tensor]]
"""From the first block's inputs, what to add after each of the first few blocks."""


@dataclass(frozen=True)
class GeneratorSize:
    width: int = 320
    layers: int = 6
    levels: int = 0
    codes: int = 0
    """With `levels`, the codec's, for a generator that predicts tokens."""


def _normed(x: Tensor) -> Tensor:
    if torch.jit.is_tracing():  # the exporter lacks rms_norm, and ONNX Runtime fuses this into its own
        return x / (x.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt()
    return functional.rms_norm(x, x.shape[-1:], eps=1e-5)


def _powers(last: float, count: int, device: torch.device) -> Tensor:
    """From 1 to `last`."""
    return (math.log(last) / (count - 1) * torch.arange(count, device=device)).exp()


def _turns(steps: int, device: torch.device) -> Tensor:
    """[2, N, _HEAD]: the cosines and the signed sines by which each step turns a head's pairs of channels."""
    angles = torch.arange(steps, device=device)[:, None] * _powers(1 / 200, _HEAD // 2, device)
    return torch.stack([angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)])


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.reminder = nn.Parameter(torch.zeros(width))
        self.attend = nn.Linear(width, 3 * width, bias=False)
        self.gather = nn.Linear(width, width, bias=False)
        self.inner = nn.Linear(width, 4 * width)
        self.outer = nn.Linear(4 * width, width, bias=False)
        self.drop = nn.Dropout(_DROPOUT)
        nn.init.zeros_(self.gather.weight)
        nn.init.zeros_(self.outer.weight)

    def forward(self, x: Tensor, condition: Tensor, turns: Tensor, visible: Tensor) -> Tensor:
        """The layers may be of a lower precision than the stream that they add to."""
        x, precision = torch.addcmul(x, self.reminder, condition), self.attend.weight.dtype
        heads = self.attend(_normed(x).to(precision)).unflatten(-1, (3, -1, _HEAD)).permute(2, 0, 3, 1, 4).float()
        paired = _normed(heads[:2])
        query, key = torch.addcmul(paired * turns[0], paired.roll(_HEAD // 2, -1), turns[1])
        seen = functional.scaled_dot_product_attention(query, key, heads[2], visible[:, None])
        x = x + self.drop(self.gather(seen.transpose(1, 2).flatten(2).to(precision)))
        return x + self.drop(self.outer(functional.relu(self.inner(_normed(x).to(precision))).square()))


class Generator(nn.Module):
    text_check: Tensor

    def __init__(self, size: GeneratorSize) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("text_check", torch.zeros(TEXT))
        self.read_word = nn.Linear(TEXT, TEXT)
        self.read_prompt = nn.Linear(TEXT, PROMPT)
        self.read_part = nn.Linear(PROMPT, _PART, bias=False)
        self.mix = nn.Linear(2 * PROMPT + (SLOTS - 2) * _PART + PLACE + ENCODED, size.width)
        self.embed = nn.Linear(LATENT, size.width)
        self.embed_time = nn.Linear(2 * _TIME_WAVES, size.width)
        self.blocks = nn.ModuleList(Block(size.width) for _ in range(size.layers))
        if size.levels:
            self.to_tokens = nn.Parameter(torch.zeros(size.levels, size.width, size.codes))
            return
        self.to_flow = nn.Linear(size.width, LATENT)
        self.skip = nn.Linear(2 * _TIME_WAVES, LATENT)
        for weights in (*self.to_flow.parameters(), *self.skip.parameters()):
            nn.init.zeros_(weights)

    def read(self, words: Tensor, owners: Tensor) -> Tensor:
        """[P, PROMPT], from the text encoder's tokens [M, TEXT] and the prompts that own them [P, M].

        Tokens are read before they are pooled, or "left" and "right" would be all but lost in a sentence.
        """
        return _normed(self.read_prompt(owners @ functional.gelu(self.read_word(words))).float())

    def condition(self, words: Tensor, owners: Tensor, slots: Tensor, place: Tensor, controls: Tensor) -> Tensor:
        """[B, N, width]. `slots` [B, N, SLOTS] gives each step's prompts, counting from 1, with 0 for none.

        `place` is [B, N, PLACE], and `controls` [B, N, ENCODED].
        """
        prompts = functional.pad(self.read(words, owners), (0, 0, 1, 0))
        whole = functional.embedding(slots[..., :2], prompts, padding_idx=0)
        parts = functional.embedding(slots[..., 2:], self.read_part(prompts).float(), padding_idx=0)
        return self.mix(torch.cat([whole.flatten(2), parts.flatten(2), 3 * place, controls], -1)).float()

    def predict(
        self,
        latents: Tensor,
        time: Tensor,
        condition: Tensor,
        visible: Tensor,
        steer: Steer = lambda *_: [],
        adapter: Tensor | None = None,
    ) -> Tensor:
        """From [B, N, LATENT] at times [B, N], which run from 0, noise, to 1, where a known step is.

        By its method, that is the velocity, the clean latents, or [B, N, codes] logits of the next level of tokens;
        time is then the share of the levels that is in the latents. Steps see those that are `visible` [B, N, N].
        """
        angles = time[..., None] * _powers(40, _TIME_WAVES, time.device)
        clock = torch.cat([angles.cos(), angles.sin()], -1)
        condition = condition + self.embed_time(clock)
        x, turns = self.embed(latents) + condition, _turns(latents.shape[1], latents.device)
        for layer, (block, residual) in enumerate(zip_longest(self.blocks, steer(x, condition, turns))):
            if adapter is not None:
                x = x + functional.relu(_normed(x) @ adapter[layer, 0].T).square() @ adapter[layer, 1]
            x = block(x, condition, turns, visible)
            x = x if residual is None else x + residual
        if self.size.levels:
            level = (time.amin(1) * self.size.levels).round().long().clamp(max=self.size.levels - 1)
            return (_normed(x) @ self.to_tokens[level]).float()
        return self.to_flow(_normed(x)).float() + self.skip(clock) * latents
