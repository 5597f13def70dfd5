"""Performing the test split's labels, and setting the result beside the capture."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from kinescore.body.manner import Manner, scaled
from kinescore.errors import KinescoreError
from kinescore.evaluation import metrics
from kinescore.evaluation.evaluator import Evaluator
from kinescore.evaluation.segments import LEVELS, Segment, captions_of, segments, tracks_of
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.footlock import plant
from kinescore.motion.rotations import norm
from kinescore.motion.skeleton import JOINT, Array, other_side
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import STRIDE
from kinescore.pipeline import prompts
from kinescore.pipeline.sampling import Brief, sample
from kinescore.pipeline.text import TextEncoder
from kinescore.processes import workers
from kinescore.score import Score
from kinescore.training import corpus, staging
from kinescore.training.loop import Run
from kinescore.training.scenes import Scene

CAPTURE = "Real capture"
ABLATIONS = {"Parts alone": LEVELS[2:], "Parts and actions": LEVELS[1:], "Parts, actions and caption": LEVELS}
_SIDED = re.compile(r"\b(left|right) (?:(hand|arm|fist|elbow)|foot|leg|knee)\b")
Table = dict[str, dict[str, float]]


class Protocol:
    """The test split and its mirror image, with an evaluator that is trained once for each corpus."""

    def __init__(self, folder: Path, run: Run, encoder: TextEncoder, steps: int) -> None:
        splits, corpus_hash = corpus.load(folder, run.folder)
        if not splits["test"]:
            raise KinescoreError(f'{folder} has no test clips; give some "split": "test" in annotations.jsonl')
        with workers() as pool:
            found = (staging.captured(splits[split], pool) for split in ("train", "test"))
            self.training, self.scenes = ([*each, *(scene.mirrored() for scene in each)] for each in found)
        torch.manual_seed(0)
        self.encoder, self.evaluator = encoder, Evaluator(run, self.training, encoder)
        run.fit("evaluator", self.evaluator, steps, f"-{corpus_hash}")
        self.segments, self.real = segments(self.scenes), [scene.frames for scene in self.scenes]
        self.levels = np.array([segment.level for segment in self.segments])
        self.real_vectors = self.evaluator.motions(self.real, self.segments)

    def table(self, networks: Networks, ablations: list[str]) -> Table:
        table = {CAPTURE: self.figures(self.real)}
        for name in ablations:
            takes = self.performed(networks, ABLATIONS[name], 0, name)
            table[name] = self.figures(takes)
        sequences = [segment for segment in self.segments if segment.level == "sequence"]
        if sequences:
            again = self.performed(networks, ABLATIONS[name], 1, "Another seed")
            apart = norm(np.subtract(*(self.evaluator.motions(each, sequences) for each in (takes, again))))
            table[name]["Distance between two seeds"] = float(apart.mean())
        if sided := list(self._sides(networks)):
            table[name]["The named side moves more, %"] = 100 * float(np.mean(sided))
        training = [scene.frames for scene in self.training]
        for column, each in ((CAPTURE, self.real), (name, takes)):
            if len(found := metrics.nearest(each[: len(each) // 2], training)):
                table[column]["Nearest training clip, median cm"] = 100 * float(np.median(found))
                table[column]["Nearest training clip, 5th percentile cm"] = 100 * float(np.percentile(found, 5))
        return table

    def figures(self, takes: list[Array]) -> dict[str, float]:
        vectors = self.evaluator.motions(takes, self.segments)
        found: dict[str, float] = {}
        for group, levels in {"Part": LEVELS[2:], "Action": ["action"], "Sequence": ["sequence"]}.items():
            rows = [self._of_level(vectors, level) for level in levels if level in self.levels]
            found |= {f"{group} {key}": float(np.mean([row[key] for row in rows])) for key in (rows or [{}])[0]}
        return found

    def _of_level(self, vectors: Array, level: str) -> dict[str, float]:
        mine = self.levels == level
        labels, own = np.unique([s.block.text for s in self.segments if s.level == level], return_inverse=True)
        texts = self.evaluator.texts(labels.tolist())
        found = {f"R@{rank}, %": metrics.recall(vectors[mine], texts, own, rank) for rank in (1, 3)}
        return found | {
            "FID": metrics.frechet(vectors[mine], self.real_vectors[mine]),
            "diversity": metrics.diversity(vectors[mine]),
        }

    def performed(
        self, networks: Networks, levels: tuple[str, ...], seed: int, title: str, phases: Sequence[Array] = ()
    ) -> list[Array]:
        """With `phases`, one for each scene, through the ControlNet."""
        return [
            self._take(networks, _score(scene, levels), 2 * index + seed, phases[index] if phases else None)
            for index, scene in enumerate(tqdm(self.scenes, title, unit="clip"))
        ]

    def _take(self, networks: Networks, score: Score, seed: int, phase: Array | None = None) -> Array:
        frames = round(score.duration * FPS)
        texts, slots = prompts.lay_out(score, (np.arange(frames // STRIDE + 1) + 0.5) * STRIDE / FPS)
        latents = sample(
            networks,
            Brief(
                self.encoder(texts),
                slots,
                phase=None if phase is None else phase.take(range(len(slots)), 0, mode="clip"),
            ),
            seed,
        )
        decoded = networks.decode(latents[None], scaled(Manner())[None])[0, :frames]
        return features.from_motion(plant(features.to_motion(decoded)))

    def _sides(self, networks: Networks) -> Iterator[bool]:
        """Each action that names a limb, as a sentence alone, if in its capture that limb clearly moves the more."""
        seen = set()
        for segment in self.segments:
            if segment.level == "action" and len(found := list(_SIDED.finditer(text := segment.block.text))) == 1:
                end = f"{found[0][1]}_{'wrist' if found[0][2] else 'ankle'}"
                if text not in seen and _lead(self._cut(segment), end) > 1.5:
                    seen.add(text)
                    yield from (_lead(self._take(networks, Score(text, 4), seed), end) > 1 for seed in range(4))

    def _cut(self, segment: Segment) -> Array:
        return self.scenes[segment.scene].cut(*segment.block[:2])


def _score(scene: Scene, levels: tuple[str, ...]) -> Score:
    tracks = {track: blocks for track, blocks in tracks_of(scene).items() if track in levels}
    return Score("".join(captions_of(scene)[: "sequence" in levels]), scene.seconds, tracks=tracks)


def _lead(frames: Array, joint: str) -> float:
    """How much further than its twin a wrist or an ankle strays from hanging under the body."""
    points = features.points(frames)[:, [JOINT[joint], JOINT[other_side(joint)]]]
    rise = points[..., 1] - points[..., 1].min()
    mine, other = np.sqrt(points.var(0).sum(-1) + np.square(rise).mean(0))
    return float(mine / max(other, 1e-6))


def markdown(table: Table) -> str:
    rows = dict.fromkeys(row for column in table.values() for row in column)
    lines = [["", *table], ["---"] * (1 + len(table))]
    lines += [[row, *(f"{column[row]:.3g}" if row in column else "" for column in table.values())] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
