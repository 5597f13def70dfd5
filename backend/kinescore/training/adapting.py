"""Fine-tuning: an adapter learns a studio's clips, and is held to the frozen model on all that this already knows."""

import re
from collections import Counter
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

RANK = 64
REMEMBERED, STEPS, AT_ONCE = 2400, 25, 50  # takes of the frozen model's, their length, and how many are made together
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


class AdapterTask(Task):
    learning_rate = 3e-3
    weight_decay = 0.0
    importance: Tensor

    def __init__(self, run: Run, model: Model, examples: Examples, memory: Batch) -> None:
        super().__init__()
        self.run, self.model, self.feed, self.memory = run, model, Feed(examples, run.device), memory
        size = model.generator.size
        inward = torch.randn(size.layers, RANK, size.width) / size.width**0.5
        self.weights = nn.Parameter(torch.stack([inward, 0 * inward], 1))
        self.register_buffer("importance", importance(model.codec, examples), persistent=False)

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        times, rows = np.array(self.model.about.recipe.times[:-1], np.float32), max(self.run.rows // 3, 1)
        batch = self.feed.examples.batch(random, rows)
        recalled = random.integers(len(self.memory["flow"]), size=2 * rows)
        return batch | {"time": times[(batch["draw"] * len(times)).astype(int)], "recalled": recalled}

    def _misses(self, found: Tensor, wanted: Tensor) -> Tensor:
        return ((found - wanted) @ self.importance).float().square().mean(-1)

    def loss(self, batch: Batch) -> Tensor:
        latents, noise, time = batch["latents"].float(), batch["noise"], batch["time"].masked_fill(batch["known"], 1)
        prompts = self.feed.prompts(batch["tokens"], batch["lengths"], self.training)
        condition = self.model.condition(*prompts, batch["slots"], batch["place"], batch["controls"])
        shown = objectives.noised("flow", latents, noise, time)
        found = self.model.predict(shown, time, condition, batch["visible"], self.weights)
        learning = mean_where(
            self._misses(found, latents - noise), batch["counted"] & (batch["slots"][..., :2] > 0).any(-1)
        )
        shown, time, condition, flow = (each[batch["recalled"]].float() for each in self.memory.values())
        found = self.model.predict(
            shown, time, condition, torch.ones_like(batch["visible"][:1, :STEPS, :STEPS]), self.weights
        )
        return learning + KEEPING * self._misses(found, flow).mean()

    def validate(self) -> dict[str, float]:
        return {}


@torch.no_grad()
def _memory(run: Run, model: Model, encoder: TextEncoder, known: Repertoire, main: Array) -> Batch:
    """The frozen model at work on other prompts: what it was shown at each time, and what it answered."""
    random, memory = np.random.default_rng(0), list[list[Tensor]]()
    free = (known.meanings @ main.T).max(1, initial=0) < TAKEN_OVER
    actions = [
        name for name in known.names[free & (known.parts == "action")] for _ in range(1 + 20 * wording.is_basic(name))
    ]
    tracks = [(n, t) for t in TRACKS[1:] for n in known.names[free & (known.parts == without_side(t))]]

    def one(texts: list[str]) -> str:
        return texts[random.integers(len(texts))]

    for _ in tqdm(range(max(REMEMBERED * run.rows // 48 // AT_ONCE, 1)), "recalling", unit="batch"):
        texts, slots = (
            [one(wording.of_action(one(actions))) for _ in range(AT_ONCE)],
            np.zeros((AT_ONCE, STEPS, SLOTS), int),
        )
        for row, (slot, kind) in enumerate(zip(slots, random.random(AT_ONCE), strict=True)):
            slot[:, int(kind < 0.2)] = (row + 1) * (kind < 0.97)
            if 0.2 < kind < 0.45 and tracks:
                name, track = tracks[random.integers(len(tracks))]
                texts.append(one(wording.on_track(track, name)))
                slot[random.integers(STEPS // 2) :, 1 + TRACKS.index(track)] = len(texts)
        words = encoder(texts)
        told = {
            "words": np.concatenate(words),
            "owners": inputs.owners(np.array(list(map(len, words)))),
            "slots": slots,
            "place": np.tile(inputs.place(np.arange(STEPS), STEPS), (AT_ONCE, 1, 1)),
            "controls": controls.encode(controls.free(AT_ONCE, STEPS)),
        }
        condition = model.condition(**run.on_device(told))
        latents = torch.from_numpy(np.stack([inputs.noise(random, STEPS) for _ in slots])).to(run.device)
        for now, then in pairwise(model.about.recipe.times):
            time = latents.new_full(latents.shape[:2], now)
            with run.precision():
                flow = model.predict(
                    latents, time, condition, torch.ones(1, STEPS, STEPS, dtype=torch.bool, device=run.device)
                )
            memory.append([latents.half(), time, condition.half(), flow.half()])
            latents = latents + (then - now) * flow
    return dict(zip(("shown", "time", "condition", "flow"), map(torch.cat, zip(*memory, strict=True)), strict=True))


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
    kept = {*main, *(text for text in seconds if known.nearest(meanings[text], "action")[1][0] < LEARNT_WHOLE)}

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
    task = AdapterTask(run, model, examples, _memory(run, model, encoder, known, main))
    run.fit("adapter", task, steps, f"-{name}-{model.about.hash}")
    (adapter := Adapter(task.weights.detach().cpu().numpy(), new, model.about.hash, out)).save()
    return adapter
