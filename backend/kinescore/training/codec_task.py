"""Training the codec: reconstruction across manners, and AttrMoGen's entropy and bottleneck losses."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.body.manner import LEAST, MOST, Manner, scaled
from kinescore.motion import features
from kinescore.motion.features import AXES, HEIGHT, STEP, TURN
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import ANKLES, NAMES, TOES, Array
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.shapes import LATENT, STRIDE
from kinescore.training.corpus import COPIES, SHORTEST, Clip
from kinescore.training.loop import Batch, Run, Task

BATCH_FRAMES = 4800
WINDOWS = (SHORTEST, 40, 40)  # frames; the short one lets in the briefest clips, which are mostly runs
GENDER_SHARE = 0.2  # of a batch at least has a known gender, half of it each
_TRAITS = len(Manner._fields)


@dataclass(frozen=True)
class Decoupling:
    """The weights of AttrMoGen's two losses."""

    entropy: float = 0.3
    bottleneck: float = 0.05


def _gender_posture(clips: list[Clip]) -> Array:
    """How men stand and walk against the mean of both genders: the median of what each source shows on its own."""
    sources: dict[str, dict[float, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        frames = clip.versions[0, ::5].astype(np.float32)
        frames = frames[(frames[:, HEIGHT] > 0.88) & (norm(frames[:, STEP]) * features.FPS < 1.8)]
        if len(frames):
            gender = Manner().gender if clip.labels.gender is None else clip.labels.gender
            sources[clip.labels.source][gender] += [frames, features.mirrored(frames)]
    slopes = []
    for groups in sources.values():
        if len(groups) > 1:
            low, high = (np.median(np.concatenate(groups[gender]), 0) for gender in (min(groups), max(groups)))
            slopes.append((high - low) / (max(groups) - min(groups)))
    posture = np.zeros(features.SIZE, np.float32)
    posture[AXES] = np.median(slopes, 0)[AXES] / 2 if slopes else 0
    return posture


class Surrogate(nn.Module):
    """Tries to tell, from latents, whether each trait of the manner is in the upper half of its range."""

    def __init__(self) -> None:
        super().__init__()
        self.each = nn.Sequential(nn.Linear(2 * LATENT, 128), nn.SiLU())
        self.pooled = nn.Sequential(nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, _TRAITS))

    def forward(self, latents: Tensor) -> Tensor:
        return self.pooled(self.each(torch.cat([latents[:, 1:], latents.diff(dim=1)], -1)).mean(1)).float()


class CodecTask(Task):
    learning_rate = 2e-3
    weight_decay = 0.02
    arms: Tensor
    joint_weights: Tensor

    def __init__(self, run: Run, splits: dict[str, list[Clip]], size: CodecSize, decoupling: Decoupling) -> None:
        super().__init__()
        self.device, self.decoupling = run.device, decoupling
        self.clips, self.held_out = splits["train"], splits["val"]
        self.codec, self.surrogate = Codec(size), Surrogate()
        sample = np.concatenate([clip.versions[0, ::5] for clip in self.clips]).astype(np.float32)
        self.codec.mean.copy_(torch.from_numpy((sample.mean(0) + features.mirrored(sample).mean(0)) / 2))
        self.codec.gender_posture.copy_(torch.from_numpy(_gender_posture(self.clips)))
        self.codec.scale[AXES], self.codec.scale[HEIGHT] = 0.4, 0.1
        self.codec.scale[TURN], self.codec.scale[STEP] = 0.05, 0.02
        self.register_buffer("arms", torch.from_numpy(features.LEVER_ARMS), persistent=False)
        feet = torch.ones(len(NAMES), 1).index_fill(0, torch.tensor(ANKLES + TOES), 3)
        self.register_buffer("joint_weights", feet / feet.mean(), persistent=False)
        self.chances = {window: self._chances(window) for window in WINDOWS}
        self.encode, self.miss = run.fast(self.codec.encode), run.fast(self._miss)

    def _chances(self, window: int) -> Array:
        """How often each clip is drawn. Within a source both genders count alike."""
        chances = np.array([np.sqrt(len(clip)) * (len(clip) >= window) for clip in self.clips])
        groups = np.array([f"{clip.labels.source} {clip.labels.gender}" for clip in self.clips])
        labelled = np.array([clip.gendered for clip in self.clips]) & (chances > 0)
        if known := set(groups[labelled]):
            share = max(chances[labelled].sum(), GENDER_SHARE * chances.sum()) / len(known)
            for group in known:
                chances[groups == group] *= share / chances[groups == group].sum()
        return chances / max(chances.sum(), 1e-9)

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        """The same frames in two manners, and the two manners: each [2, B, ...]."""
        window = random.choice([window for window in WINDOWS if self.chances[window].any()])
        frames, manners = [], []
        for index in random.choice(len(self.clips), BATCH_FRAMES // window, p=self.chances[window]):
            clip = self.clips[index]
            start, warped = random.integers(len(clip) - window + 1), random.integers(1, 1 + COPIES, size=2)
            versions = warped * (random.random(2) < 0.5)
            frames.append(clip.versions[versions, start : start + window])
            manners.append(clip.manners[versions])
        pairs = torch.from_numpy(np.stack(frames, 1)).float().numpy()
        pairs[:, ::2] = features.mirrored(pairs[:, ::2])
        return {"frames": pairs, "manners": scaled(np.stack(manners, 1))}

    def _joints(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Joint positions against the heading, and their steps over the floor: [B, T, 24, 3] and [B, T - 1, 24, 3]."""
        x, y = frames[..., AXES].unflatten(-1, (-1, 3, 2)).unbind(-1)
        with torch.autocast(self.device.type, enabled=False):
            points = torch.stack([x, y, torch.linalg.cross(x, y)], -2).flatten(2) @ self.arms
        side, up, ahead = points.unflatten(-1, (-1, 3)).unbind(-1)
        turn, left, forward, height = frames[..., : AXES.start, None].unbind(-2)
        points = torch.stack([side, up + height, ahead], -1)
        carried = torch.stack([left + turn * ahead, torch.zeros_like(up), forward - turn * side], -1)
        return points, points.diff(dim=1) + carried[:, :-1]

    def _miss(self, latents: Tensor, manner: Tensor, target: Tensor) -> Tensor:
        decoded = self.codec.decode(latents, manner)
        (points, steps), (true_points, true_steps) = self._joints(decoded), self._joints(target)
        error, slip = (decoded - target) / self.codec.scale, (steps - true_steps) * self.joint_weights
        rotations = error[..., AXES].abs().mean() + error[..., AXES].diff(dim=1).abs().mean()
        joints = 14 * (points - true_points).abs().mean() + 14 * slip.abs().mean() + 7 * slip.diff(dim=1).abs().mean()
        return rotations + 0.3 * error[..., : AXES.start].abs().mean() + joints

    def loss(self, batch: Batch) -> Tensor:
        (source, target), (source_manner, target_manner) = batch["frames"], batch["manners"]
        latents = self.encode(source, source_manner)
        _, embeddings = self.codec.quantiser(latents, learn=True)
        passed = latents + (embeddings - latents).detach()
        if latents.shape[1] * STRIDE > SHORTEST:  # a generated take starts and ends in mid-motion, as these then do
            passed, target = passed[:, 1:-1], target[:, STRIDE:-STRIDE]
        loss = self.miss(passed, target_manner, target) + 0.1 * functional.mse_loss(latents, embeddings)
        loss = loss + 0.1 * (latents.square().mean().log()) ** 2  # holds the latents near unit size
        loss = loss + self._entropy_game(latents, source_manner)
        return loss + self.decoupling.bottleneck * self._bottleneck(latents[: len(latents) // 6])

    def _entropy_game(self, latents: Tensor, manner: Tensor) -> Tensor:
        """The surrogate learns to read the manner, and the encoder to leave it unsure. Neither trains the other."""
        known = (manner != 0).float()
        share = known / known.sum(0).clamp(min=1) / _TRAITS
        upper = (manner > manner.new_tensor(scaled(np.add(LEAST, MOST) / 2))).float()
        guess = self.surrogate(latents.detach())
        reading = functional.binary_cross_entropy_with_logits(guess, 0.05 + 0.9 * upper, share, reduction="sum")
        frozen = {name: weights.detach() for name, weights in self.surrogate.named_parameters()}
        guess = torch.func.functional_call(self.surrogate, frozen, latents)
        entropy = functional.softplus(guess) - guess * guess.sigmoid()
        return 0.1 * reading + self.decoupling.entropy * (share * (np.log(2) - entropy)).sum()

    def _bottleneck(self, latents: Tensor) -> Tensor:
        """Decoded in a random manner and encoded again, each channel should match itself and no other."""
        least, most = (latents.new_tensor(scaled(manner)) for manner in (LEAST, MOST))
        manner = torch.lerp(least, most, torch.rand(len(latents), _TRAITS, device=self.device))
        again = self.codec.encode(self.codec.decode(latents, manner), manner)
        first, second = (functional.normalize((z := x.flatten(0, 1)) - z.mean(0), dim=0) for x in (latents, again))
        return ((first.T @ second).float() - torch.eye(LATENT, device=self.device)).square().sum() / LATENT

    def validate(self) -> dict[str, float]:
        return {"joint error mm": 1000 * joint_error(self.codec, self.held_out)}


@torch.no_grad()
def encode(codec: Codec, frames: Array, manner: Array) -> Tensor:
    """[T // STRIDE, LATENT] for one stretch of features."""
    inputs = frames[None, : len(frames) // STRIDE * STRIDE], scaled(manner)[None]
    return codec.encode(*(torch.from_numpy(array).to(codec.mean) for array in inputs))[0]


@torch.no_grad()
def joint_error(codec: Codec, clips: list[Clip]) -> float:
    """The mean distance of joints, through the tokens, in metres. Each frame is compared in its own heading."""
    errors = []
    for clip in clips:
        _, embeddings = codec.quantiser(encode(codec, clip.versions[0], clip.manners[0]))
        decoded = codec.decode(embeddings[None], embeddings.new_tensor(scaled(clip.manners[:1])))[0].cpu().numpy()
        both = np.stack([decoded, clip.versions[0, : len(decoded)]])
        both[..., TURN] = both[..., STEP] = 0
        errors.append(norm(np.subtract(*(features.to_motion(frames).positions for frames in both))).mean(1))
    return float(np.concatenate(errors).mean())
