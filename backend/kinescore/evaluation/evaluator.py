"""The evaluator: one space for motion and text at every level. It sees captured training clips and no generator."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinescore.evaluation.segments import LEVELS, PATCHES, Segment, captions_of, patches, segments
from kinescore.labels import wording
from kinescore.motion import features
from kinescore.motion.features import AXES, HEIGHT, MOVING, STEP, TURN
from kinescore.motion.skeleton import JOINT, Array
from kinescore.nets.shapes import STRIDE, TEXT
from kinescore.pipeline.text import TextEncoder
from kinescore.training import lexicon
from kinescore.training.loop import Batch, Run, Task
from kinescore.training.scenes import Scene

WIDTH = 128
GROUP = 64  # segments of one level that are told apart in a step
WORDINGS = 6  # of a label, at most
_JOINTS = {"trajectory": [], "spine": ["pelvis", "spine1", "spine2", "spine3"], "head": ["spine3", "neck", "head"]}
for _side in ("left", "right"):
    _JOINTS[f"{_side}_arm"] = ["spine3", *(f"{_side}_{kind}" for kind in ("collar", "shoulder", "elbow", "wrist"))]
    _JOINTS[f"{_side}_leg"] = ["pelvis", *(f"{_side}_{kind}" for kind in ("hip", "knee", "ankle"))]


def _gains() -> Array:
    """[LEVELS, features.SIZE]: a part's level sees that part alone."""
    gains = np.zeros((len(LEVELS), features.SIZE), np.float32)
    for row, level in zip(gains, LEVELS, strict=True):
        joints = [JOINT[name] for name in _JOINTS[level]] if level in _JOINTS else MOVING
        row[AXES] = 2.5 * np.isin(MOVING, joints).repeat(6)
        row[HEIGHT] = 6 * (level not in _JOINTS or level.endswith("leg"))
        row[TURN], row[STEP] = np.multiply((20, 40), level == "trajectory" or level not in _JOINTS)
    return gains


class Evaluator(Task):
    learning_rate = 2e-3
    weight_decay = 0.1
    gains: Tensor
    mean: Tensor
    table: Tensor

    def __init__(self, run: Run, scenes: list[Scene], encoder: TextEncoder) -> None:
        super().__init__()
        self.run, self.scenes, self.encoder = run, scenes, encoder
        self.by_level: dict[str, list[Segment]] = defaultdict(list)
        for segment in segments(scenes):
            self.by_level[segment.level].append(segment)
        mean = np.concatenate([scene.frames[::10] for scene in scenes]).mean(0)
        self.register_buffer("mean", torch.from_numpy(mean))
        self.register_buffer("gains", torch.from_numpy(_gains()), persistent=False)
        self.embed, self.places = (
            nn.Linear(STRIDE * features.SIZE, WIDTH),
            nn.Parameter(0.3 * torch.randn(PATCHES, WIDTH)),
        )
        self.levels = nn.Embedding(len(LEVELS), WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 4 * WIDTH, 0, batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, 3, nn.LayerNorm(WIDTH), enable_nested_tensor=False)
        self.from_motion, self.read_word = nn.Linear(WIDTH, WIDTH), nn.Linear(TEXT, TEXT)
        self.from_text = nn.Sequential(nn.LayerNorm(TEXT), nn.Dropout(0.1), nn.Linear(TEXT, WIDTH))
        self.numbers: dict[str, int] = {}

    def _wordings(self, segment: Segment) -> list[str]:
        if segment.level == "sequence":
            return captions_of(self.scenes[segment.scene])[:WORDINGS]
        return wording.of_action(segment.block.text)[: WORDINGS if segment.level == "action" else 1]

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        if not self.numbers:  # an evaluator that is already trained needs none of this
            every = {text for found in self.by_level.values() for segment in found for text in self._wordings(segment)}
            self.numbers = {text: number for number, text in enumerate(sorted(every, key=lambda t: (len(t), t)))}
            self.words, self.starts = lexicon.encoded(list(self.numbers), self.encoder)
        parts = [level for level in LEVELS[2:] if level in self.by_level]
        levels = [level for level in LEVELS[:2] if level in self.by_level] + list(
            random.choice(parts, 1) if parts else []
        )
        drawn = [
            self.by_level[level][i] for level in levels for i in random.integers(len(self.by_level[level]), size=GROUP)
        ]
        spans = [np.add(s.block[:2], random.normal(0, 0.1, 2) * min(s.block.end - s.block.start, 4)) for s in drawn]
        texts = [self.numbers[(said := self._wordings(s))[random.integers(len(said))]] for s in drawn]
        tokens, lengths = lexicon.picked(self.starts, np.array(texts))
        return {
            "patches": np.stack(
                [patches(self.scenes[s.scene].frames, *span) for s, span in zip(drawn, spans, strict=True)]
            ),
            "levels": np.array([LEVELS.index(s.level) for s in drawn]),
            "labels": np.array([self.numbers[s.block.text] for s in drawn]),
            "words": self.words[tokens],
            "lengths": lengths,
        }

    def _of_motion(self, glimpses: Tensor, levels: Tensor) -> Tensor:
        x = ((glimpses - self.mean) * self.gains[levels, None, None]).flatten(2)
        x = self.embed(x) + self.places + self.levels(levels)[:, None]
        return functional.normalize(self.from_motion(self.layers(x).mean(1)).float(), dim=-1)

    def _of_text(self, words: Tensor, lengths: Tensor) -> Tensor:
        words, owners = lexicon.prompts(words, torch.arange(len(words), device=words.device), lengths, self.training)
        return functional.normalize(self.from_text(owners @ functional.gelu(self.read_word(words))).float(), dim=-1)

    def loss(self, batch: Batch) -> Tensor:
        motion, text = (
            self._of_motion(batch["patches"], batch["levels"]),
            self._of_text(batch["words"], batch["lengths"]),
        )
        logits = 12 * (motion.view(-1, GROUP, WIDTH) @ text.view(-1, GROUP, WIDTH).mT).float()
        same = (batch["labels"].view(-1, GROUP, 1) == batch["labels"].view(-1, 1, GROUP)).float()
        return sum(functional.cross_entropy(each, same / same.sum(1, keepdim=True)) for each in (logits, logits.mT))  # type: ignore[return-value]

    def validate(self) -> dict[str, float]:
        return {}

    @torch.no_grad()
    def motions(self, frames: list[Array], found: list[Segment]) -> Array:
        """[len(found), WIDTH] unit vectors, given each scene's features."""
        glimpses = np.stack([patches(frames[s.scene], *s.block[:2]) for s in found])
        batch = self.run.on_device({"glimpses": glimpses, "levels": np.array([LEVELS.index(s.level) for s in found])})
        return self._of_motion(**batch).cpu().numpy()

    @torch.no_grad()
    def texts(self, texts: list[str]) -> Array:
        words = self.encoder(texts)
        batch = self.run.on_device({"words": np.concatenate(words), "lengths": np.array(list(map(len, words)))})
        return self._of_text(**batch).cpu().numpy()
