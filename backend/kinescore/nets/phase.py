"""The phase extractor: for each body part, a periodic autoencoder in the manner of DeepPhase.

A part's joint angles become a few latent curves. Around each step of the generator, these are fitted by sinusoids
of one frequency, from which the decoder must draw the angles again.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.motion.features import AXES, FPS, MOVING
from kinescore.motion.skeleton import JOINT, PARENTS, PARTS
from kinescore.nets.shapes import STRIDE

WINDOW = 48  # frames
FREQUENCIES = (0.3, 4.5)  # hertz
_JOINTS = [JOINT[name] for names in PARTS.values() for name in names]
_OWN, _ABOVE = ([MOVING.index(joint) for joint in joints] for joints in (_JOINTS, [PARENTS[j] for j in _JOINTS]))
ANGLES = 3 * len(_JOINTS)
_TRIED = np.geomspace(*FREQUENCIES, 40).tolist()
_CYCLES, _BELIEVED = 3, 0.7
_RIDGE = 0.015  # or a slow drift would be fitted by a huge wave


@dataclass(frozen=True)
class PhaseSize:
    parts: int = len(PARTS)
    """Or 1, for one phase of the whole body."""
    curves: int = 4
    width: int = 32


def angles(frames: Tensor) -> Tensor:
    """[B, T, ANGLES]: each joint against its parent as a rotation vector, from [B, T, features.SIZE]."""
    x, y = frames[..., AXES].reshape(*frames.shape[:2], -1, 3, 2).unbind(-1)
    world = torch.stack([x, y, torch.linalg.cross(x, y)], -1)
    local = (world[:, :, _ABOVE, :, :, None] * world[:, :, _OWN, :, None, :]).sum(-3).flatten(-2)
    axis = local[..., [7, 2, 3]] - local[..., [5, 6, 1]]
    sine = (axis.square().sum(-1, keepdim=True) + 1e-6).sqrt()
    return (axis * torch.atan2(sine, local[..., ::4].sum(-1, keepdim=True) - 1) / sine).flatten(2)


def windows(signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[B, T, P, C] as [B, N, P, C, WINDOW], which of those frames exist [N, 1, WINDOW, 1], and their seconds."""
    offsets = torch.arange(WINDOW, device=signal.device) - WINDOW // 2
    frames = torch.arange(STRIDE // 2, signal.shape[1], STRIDE, device=signal.device)[:, None] + offsets
    seen = functional.pad(signal, (0, 0, 0, 0, WINDOW // 2, WINDOW // 2))[:, frames + WINDOW // 2].permute(
        0, 1, 3, 4, 2
    )
    return seen, ((frames >= 0) & (frames < signal.shape[1]))[:, None, :, None], offsets / FPS


def tapers(there: Tensor, seconds: Tensor, hertz: Tensor) -> Tensor:
    """[B, N, P, WINDOW, F] weights for [B, N, P, 1, F]. They span three cycles, so a wave is told from its raising."""
    reach = (_CYCLES / 2 / hertz).clamp(0.45, WINDOW / FPS / 2)
    weights = torch.cos((seconds[:, None] / reach).clamp(-1, 1) * math.pi / 2).square() * there
    return weights / weights.sum(-2, keepdim=True)


def _fitted(seen: Tensor, there: Tensor, seconds: Tensor, hertz: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Least squares at each of F frequencies: the sizes of cosine and sine, the offset, and the share explained."""
    weights, turns = tapers(there, seconds, hertz), 2 * math.pi * seconds[:, None] * hertz
    cos, sin = turns.cos(), turns.sin()
    c, s, cc, ss, cs = ((weights * wave).sum(-2, keepdim=True) for wave in (cos, sin, cos * cos, sin * sin, cos * sin))
    cc, ss, cs = cc - c * c + _RIDGE, ss - s * s + _RIDGE, cs - c * s
    middle = seen[..., WINDOW // 2, None]
    seen = seen - middle
    pairs = (seen, weights), (seen * seen, weights), (seen, weights * (cos - c)), (seen, weights * (sin - s))
    mean, square, on_cos, on_sin = (torch.einsum("bnpcw,bnpwf->bnpcf", *pair) for pair in pairs)
    a, b = (ss * on_cos - cs * on_sin) / (cc * ss - cs * cs), (cc * on_sin - cs * on_cos) / (cc * ss - cs * cs)
    explained = (a * on_cos + b * on_sin).sum(-2, keepdim=True) / ((square - mean * mean).sum(-2, keepdim=True) + 1e-6)
    return a, b, middle + mean - a * c - b * s, explained


class _Layers(nn.Module):
    """Each part's own small network, frame by frame, beside a linear map."""

    def __init__(self, parts: int, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.direct, self.inner = (nn.Parameter(torch.randn(parts, inputs, n) / inputs**0.5) for n in (outputs, width))
        self.bias, self.outer = (
            nn.Parameter(torch.randn(parts, 1, width) / 2),
            nn.Parameter(torch.zeros(parts, width, outputs)),
        )

    def forward(self, x: Tensor) -> Tensor:
        """[..., parts, inputs] to [..., parts, outputs]"""
        flat = x.flatten(0, -3).transpose(0, 1)
        flat = flat @ self.direct + functional.silu(flat @ self.inner + self.bias) @ self.outer
        return flat.transpose(0, 1).reshape(*x.shape[:-1], -1)


class PhaseExtractor(nn.Module):
    """A phase is [B, N, parts, 3 * curves + 1]: the curves' cosine sizes, sine sizes and offsets, then the hertz.

    The length of the first two thirds is the amplitude, which training ties to the part's swing in radians.
    """

    def __init__(self, size: PhaseSize) -> None:
        super().__init__()
        self.size = size
        self.encoder = _Layers(size.parts, ANGLES // size.parts, size.width, size.curves)
        self.decoder = _Layers(size.parts, 3 * size.curves, size.width, ANGLES // size.parts)

    def forward(self, joint_angles: Tensor) -> Tensor:
        with torch.autocast(joint_angles.device.type, enabled=False):
            seen = windows(self.encoder(joint_angles.reshape(*joint_angles.shape[:2], self.size.parts, -1)))
            tried = joint_angles.new_tensor(_TRIED)
            # Any slow change looks like part of a slow wave, so a low frequency must fit better to be believed.
            fits = _fitted(*seen, tried.view(1, 1, 1, 1, -1))[3] * (tried / _BELIEVED).clamp(max=1) ** 0.35
            hertz = (torch.softmax(60 * fits, -1) @ tried.log()[:, None]).exp()
            return torch.cat([*_fitted(*seen, hertz)[:3], hertz], -2)[..., 0]

    def draw(self, phase: Tensor, seconds: Tensor) -> Tensor:
        """[B, N, parts, angles, len(seconds)]: the joint angles at these times from each step."""
        a, b, offset, hertz = phase[:, :, None].split(self.size.curves, -1)
        cos, sin = (wave(2 * math.pi * hertz * seconds[:, None, None]) for wave in (torch.cos, torch.sin))
        wave = a * cos + b * sin
        return self.decoder(torch.cat([wave, b * cos - a * sin, offset.expand_as(wave)], -1)).movedim(2, -1)


def amplitude(phase: Tensor) -> Tensor:
    """[..., 1]"""
    return (phase[..., : phase.shape[-1] // 3 * 2].square().sum(-1, keepdim=True) + 1e-8).sqrt()
