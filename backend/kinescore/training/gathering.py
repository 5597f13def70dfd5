"""From scenes to examples: encoding their motion and their words, and weighing what to draw."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import cache

import numpy as np
import torch
from tqdm import tqdm

from kinescore.body.manner import scaled
from kinescore.labels import wording
from kinescore.motion.features import FPS
from kinescore.motion.skeleton import Array
from kinescore.nets import controls
from kinescore.nets.codec import Codec
from kinescore.nets.shapes import STRIDE
from kinescore.pipeline.text import TextEncoder, meaning
from kinescore.score import TRACKS
from kinescore.training import lexicon
from kinescore.training.examples import KINDS, Examples
from kinescore.training.scenes import Scene

BATCH_FRAMES = 20_000
BLURS = (0.1, 0.5)  # seconds
EVENED = {"action": 0.4, "basic": 0.75, "caption": 0.4}
"""How far rare foci are favoured: at 1, every meaning would be drawn as often as any other."""


def gather(scenes: list[Scene], codec: Codec, encoder: TextEncoder, pool: Executor) -> Examples:
    """The scenes and their mirror images."""
    phrases: dict[tuple[str, ...], int] = {(): 0}

    def phrase(texts: list[str]) -> int:
        return phrases.setdefault(tuple(texts), len(phrases))

    on_track = cache(lambda track, label: phrase(wording.on_track(track, label)))
    latents, truths, labels, foci, about, weights = [], [], [], [], [], []
    origin, random = 0, np.random.default_rng(0)
    for alike in tqdm(list(_alike_in_length(scenes)), "encoding", unit="batch"):
        both = [*alike, *(scene.mirrored() for scene in alike)]
        truths.append(pool.map(controls.of, [s.frames for s in both], random.uniform(*BLURS, len(both)), chunksize=16))
        latents += _sliding_latents(codec, both)
        for scene in both:
            frames = len(scene.frames)
            labels.append(_label_frames(scene, on_track))
            for focus in scene.foci:
                bounds = [min(max(round(time * FPS), 0), frames) + origin for time in (*focus.span, *focus.room)]
                if bounds[3] - bounds[2] >= 4 * STRIDE:
                    foci.append([*bounds, phrase(focus.captions), list(KINDS).index(focus.kind)])
                    about.append([track in focus.tracks for track in TRACKS])
                    weights.append(focus.weight)
            origin += frames
    texts = sorted({text for texts in phrases for text in texts}, key=lambda text: (len(text), text))
    words, starts = lexicon.encoded(texts, encoder)
    index = {text: number for number, text in enumerate(texts)}
    members = [[index[text] for text in texts] or [-1] for texts in phrases]
    table = np.array(foci)
    meanings = np.stack(
        [meaning(words[starts[first] : starts[first + 1]]) for first in np.maximum([m[0] for m in members], 0)]
    )
    return Examples(
        latents=np.concatenate(latents),
        truths=np.concatenate([truth for batch in truths for truth in batch]),
        labels=np.concatenate(labels),
        foci=table,
        about=np.array(about),
        chances=_chances(table, np.array(weights), meanings).cumsum(),
        phrase_starts=np.cumsum([0, *map(len, members)]),
        phrase_texts=np.concatenate(members),
        text_starts=starts,
        words=words,
    )


def _alike_in_length(scenes: list[Scene]) -> Iterator[list[Scene]]:
    ordered = sorted(scenes, key=lambda scene: -len(scene.frames))
    while ordered:
        count = max(BATCH_FRAMES // len(ordered[0].frames), 1)
        yield ordered[:count]
        del ordered[:count]


@torch.no_grad()
def _sliding_latents(codec: Codec, scenes: list[Scene]) -> list[Array]:
    """For scenes of which the first is the longest."""
    span = -(-len(scenes[0].frames) // STRIDE) * STRIDE
    held = np.stack([scene.frames.take(np.arange(span + STRIDE), 0, mode="clip") for scene in scenes])
    manners = scaled(np.stack([scene.manner for scene in scenes]))
    frames, manner = (torch.from_numpy(array).to(codec.mean) for array in (held, manners))
    latents = torch.stack([codec.encode(frames[:, first : first + span], manner) for first in range(STRIDE)], 2)
    return [row[: len(s.frames)] for row, s in zip(latents.flatten(1, 2).half().cpu().numpy(), scenes, strict=True)]


def _label_frames(scene: Scene, on_track: Callable[[str, str], int]) -> Array:
    labels = np.zeros((len(scene.frames), 2, len(TRACKS)), np.int32)
    for source, tracks in enumerate((scene.written, scene.measured)):
        for track, blocks in tracks.items():
            for start, end, text in blocks:
                labels[round(start * FPS) : round(end * FPS), source, TRACKS.index(track)] = on_track(track, text)
    return labels


def _chances(foci: Array, weights: Array, meanings: Array) -> Array:
    """Each kind gets its share. Within a kind, what the corpus has little of is drawn more often."""
    seconds = np.clip((foci[:, 1] - foci[:, 0]) / FPS, 1, 8)
    chances = np.zeros(len(foci))
    for kind, (name, share) in enumerate(KINDS.items()):
        mine = foci[:, 5] == kind
        if not mine.any():
            continue
        chances[mine] = weights[mine]
        if name in EVENED:
            used, inverse = np.unique(foci[mine, 4], return_inverse=True)
            amounts = np.bincount(inverse, weights[mine] * np.sqrt(seconds[mine]))
            blocks = np.array_split(meanings[used], len(used) // 1000 + 1)
            plenty = np.concatenate([np.exp((block @ meanings[used].T - 1) / 0.1) @ amounts for block in blocks])
            chances[mine] *= np.sqrt(seconds[mine]) / plenty[inverse] ** EVENED[name]
        chances[mine] *= share / chances[mine].sum()
    return chances
