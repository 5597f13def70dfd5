"""Fine-tuning: an adapter learns a studio's clips, and is held to the frozen model on all that this already knows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from kinescore import processes
from kinescore.errors import KinescoreError
from kinescore.labels import annotations, wording
from kinescore.labels.annotations import Annotation
from kinescore.motion.features import FPS
from kinescore.motion.skeleton import Array, without_side
from kinescore.nets import controls, inputs
from kinescore.nets.adapter import Adapter
from kinescore.nets.graphs import Model
from kinescore.nets.shapes import SLOTS, TEXT
from kinescore.pipeline.planning import LEARNT_WHOLE
from kinescore.pipeline.repertoire import Repertoire
from kinescore.pipeline.text import TextEncoder, meaning
from kinescore.score import TRACKS, Block
from kinescore.training import corpus, objectives, scenes
from kinescore.training.catalogue import catalogue
from kinescore.training.corpus import Clip
from kinescore.training.examples import Examples
from kinescore.training.feeding import Feed, importance, mean_where
from kinescore.training.gathering import gather
from kinescore.training.loop import Batch, Run, Task

RANK = 96
LESSONS, FINER = 80, 4  # batches of the tutor's takes, and its steps to each of the model's
MEMORIES, AT_ONCE, STEPS = 48, 50, 25  # batches of the frozen model's takes, their size, and their length
TAKEN_OVER = 0.72  # a known label at a cosine above this to one of the studio's is the studio's to change
MAIN = 0.1  # of the capture: a label with less may be incidental, as standing is before a swim
KEEPING = 4.0


def labelled(folder: Path, prompt: str | None) -> list[Annotation]:
    """By the prompt, or else by the folder's own labels, or else by each file's name."""
    if not (files := annotations.clip_files(folder)):
        raise KinescoreError(f"{folder} has no .bvh files")
    if not prompt and any(
        path.exists() for path in (folder / "annotations.jsonl", *map(annotations.labels_file, files.values()))
    ):
        return [row for row in annotations.read(folder) if row.split != "test"]
    rows = []
    for name, file in files.items():
        words = prompt or re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", file.stem)
        if len(text := " ".join(words.lower().split())) < 3:
            raise KinescoreError(f"the name of {file} does not say what it shows; rename it, or give --prompt")
        rows.append(Annotation(name, [], {track: [Block(0, np.inf, text)] * (track == "action") for track in TRACKS}))
    return rows


class _Adapting(Task):
    learning_rate = 3e-3
    weight_decay = 0.0
    importance: Tensor

    def __init__(self, run: Run, model: Model, examples: Examples, rank: int) -> None:
        super().__init__()
        self.run, self.model, self.feed, self.rows = run, model, Feed(examples, run.device), max(run.rows // 3, 1)
        size = model.generator.size
        inward = torch.randn(size.layers, rank, size.width) / size.width**0.5
        self.weights = nn.Parameter(torch.stack([inward, 0 * inward], 1))
        self.register_buffer("importance", importance(model.codec, examples), persistent=False)

    def miss(self, seen: Batch) -> Tensor:
        found = self.model.predict(
            seen["shown"].float(), seen["time"], seen["condition"].float(), seen["visible"], self.weights
        )
        return mean_where(((found - seen["flow"]) @ self.importance).float().square().mean(-1), seen["counted"])

    def validate(self) -> dict[str, float]:
        return {}


class TutorTask(_Adapting):
    """Flow matching on the studio's clips alone. In as few steps as the model takes, this would average them."""

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        return self.feed.examples.batch(random, self.rows)

    def told(self, batch: Batch) -> Batch:
        prompts = self.feed.prompts(batch["tokens"], batch["lengths"], noisy=True)
        condition = self.model.condition(*prompts, batch["slots"], batch["place"], batch["controls"])
        return {
            "condition": condition,
            "visible": batch["visible"],
            "counted": batch["counted"] & (batch["slots"][..., :2] > 0).any(-1),
        }

    def loss(self, batch: Batch) -> Tensor:
        latents, noise = batch["latents"].float(), batch["noise"]
        time = objectives.time_of("flow", batch["draw"]).masked_fill(batch["known"], 1)
        return self.miss(
            self.told(batch)
            | {"shown": objectives.noised("flow", latents, noise, time), "time": time, "flow": latents - noise}
        )

    def lessons(self) -> Iterator[Batch]:
        random = np.random.default_rng(0)
        for _ in tqdm(range(LESSONS * self.run.rows // 48 + 1), "demonstrating", unit="batch"):
            batch = self.run.on_device(self.draw(random))
            start = torch.where(batch["known"][..., None], batch["latents"], batch["noise"])
            yield from _followed(self.run, self.model, self.told(batch), start, ~batch["known"], self.weights)


class AdapterTask(_Adapting):
    """It learns to go in the model's few steps where the tutor goes in many, and elsewhere where the model does."""

    def __init__(self, run: Run, model: Model, examples: Examples, lessons: list[Batch], memories: list[Batch]) -> None:
        super().__init__(run, model, examples, RANK)
        self.shown = [
            {key: torch.cat([each[key] for each in group]) for key in group[0]} for group in (lessons, memories)
        ]

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        lessons, memories = (len(each["flow"]) for each in self.shown)
        return {
            "lessons": random.integers(lessons, size=self.rows),
            "memories": random.integers(memories, size=2 * self.rows),
        }

    def loss(self, batch: Batch) -> Tensor:
        learning, keeping = (
            self.miss({key: values[rows] for key, values in each.items()})
            for each, rows in zip(self.shown, batch.values(), strict=True)
        )
        return learning + KEEPING * keeping


@torch.no_grad()
def _followed(
    run: Run, model: Model, told: Batch, latents: Tensor, made: Tensor, tutor: Tensor | None = None
) -> Iterator[Batch]:
    """At each of the model's times, what is shown, and the flow that leads to the next. A tutor takes finer steps."""
    for now, then in pairwise(model.about.recipe.times):
        shown = latents
        for first, last in pairwise(np.linspace(now, then, 2 if tutor is None else FINER + 1).tolist()):
            with run.precision():
                flow = model.predict(latents, torch.where(made, first, 1.0), told["condition"], told["visible"], tutor)
            latents = latents + (last - first) * flow * made[..., None]
        kept = {"shown": shown, "condition": told["condition"], "flow": (latents - shown) / (then - now)}
        yield told | {key: each.half() for key, each in kept.items()} | {"time": torch.where(made, now, 1.0)}


def _memories(run: Run, model: Model, encoder: TextEncoder, known: Repertoire, main: Array) -> Iterator[Batch]:
    """The frozen model at work on other prompts than the studio's."""
    random, free = np.random.default_rng(0), (known.meanings @ main.T).max(1, initial=0) < TAKEN_OVER
    names = known.names[free & (known.parts == "action")]
    actions = [name for name in names for _ in range(1 + 20 * wording.is_basic(name))]
    tracks = [(n, t) for t in TRACKS[1:] for n in known.names[free & (known.parts == without_side(t))]]

    def one(texts: list[str]) -> str:
        return texts[random.integers(len(texts))]

    for _ in tqdm(range(MEMORIES * run.rows // 48 + 1), "recalling", unit="batch"):
        texts = [one(wording.of_action(one(actions))) for _ in range(AT_ONCE)]
        slots, every = (
            np.zeros((AT_ONCE, STEPS, SLOTS), int),
            torch.ones(AT_ONCE, STEPS, dtype=torch.bool, device=run.device),
        )
        for row, (slot, kind) in enumerate(zip(slots, random.random(AT_ONCE), strict=True)):
            slot[:, int(kind < 0.2)] = (row + 1) * (kind < 0.97)
            if 0.2 < kind < 0.45 and tracks:
                name, track = tracks[random.integers(len(tracks))]
                texts.append(one(wording.on_track(track, name)))
                slot[random.integers(STEPS // 2) :, 1 + TRACKS.index(track)] = len(texts)
        words = encoder(texts)
        said = {
            "words": np.concatenate(words),
            "owners": inputs.owners(np.array(list(map(len, words)))),
            "slots": slots,
            "place": np.tile(inputs.place(np.arange(STEPS), STEPS), (AT_ONCE, 1, 1)),
            "controls": controls.encode(controls.free(AT_ONCE, STEPS)),
        }
        told = {
            "condition": model.condition(**run.on_device(said)),
            "visible": every[:, None] & every[..., None],
            "counted": every,
        }
        noise = torch.from_numpy(np.stack([inputs.noise(random, STEPS) for _ in slots])).to(run.device)
        yield from _followed(run, model, told, noise, every)


def _without_incidentals(clips: list[Clip], known: Repertoire, encoder: TextEncoder) -> tuple[list[Clip], Array]:
    """Minor labels that the model knows would only spoil it. Also returns the meanings of the main labels."""
    seconds: Counter[str] = Counter()
    for clip in clips:
        for start, end, text in scenes.within(
            clip.labels.tracks["action"], clip.start / FPS, (clip.start + len(clip)) / FPS
        ):
            seconds[text] += round(10 * (end - start))
    meanings = dict(zip(seconds, map(meaning, encoder(list(seconds))), strict=True))
    main = [text for text in seconds if seconds[text] >= MAIN * seconds.total()]
    new = {text for text in seconds if known.nearest(meanings[text], "action")[1][0] < LEARNT_WHOLE}
    kept = {*main, *(new - set(known.names))}

    def cut(labels: Annotation) -> Annotation:
        return replace(
            labels, tracks=labels.tracks | {"action": [b for b in labels.tracks["action"] if b.text in kept]}
        )

    return [replace(clip, labels=cut(clip.labels)) for clip in clips], np.reshape(
        [meanings[t] for t in main], (-1, TEXT)
    )


def finetune(
    folder: Path, out: Path, source: Path, prompt: str | None, steps: int, run: Run, encoder: TextEncoder
) -> Adapter:
    """The same call resumes."""
    rows, model, random = labelled(folder, prompt), Model(source, run.device), np.random.default_rng(0)
    if model.about.recipe.method != "flow":
        raise KinescoreError(f"only a flow model can be fine-tuned, and the one in {source} is not")
    clips, name = corpus.cleaned(folder, rows, run.folder)
    if not clips:
        raise KinescoreError(f"{folder} has no clip of a second or more")
    known = Repertoire.load(source)
    clips, main = _without_incidentals(clips, known, encoder)
    real = [replace(scenes.captured(clip, random), measured={}) for clip in clips]
    with processes.workers(1) as pool:
        examples = gather([*real, *(scenes.varied(s, random) for s in real * 2)], model.codec, encoder, pool)
    new = catalogue(real, encoder)
    torch.manual_seed(0)
    tutor, variant = TutorTask(run, model, examples, 2 * RANK), f"-{name}-{model.about.hash}"
    done = run.fit("tutor", tutor, steps, variant)
    task = AdapterTask(run, model, examples, list(tutor.lessons()), list(_memories(run, model, encoder, known, main)))
    run.fit("adapter", task, steps, f"{variant}-{done}")
    (adapter := Adapter(task.weights.detach().cpu().numpy(), new, model.about.hash, out)).save()
    return adapter
