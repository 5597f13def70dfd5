"""From scenes to examples: encoding their motion and their words, and weighing what to draw."""

from collections.abc import Callable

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
from kinescore.training.examples import KINDS, Examples
from kinescore.training.scenes import Scene

EVENED = {"action": 0.4, "basic": 0.75, "caption": 0.4}
"""How far rare foci are favoured: at 1, every meaning would be drawn as often as any other."""


def gather(scenes: list[Scene], codec: Codec, encoder: TextEncoder) -> Examples:
    phrases: dict[tuple[str, ...], int] = {(): 0}

    def phrase(texts: list[str]) -> int:
        return phrases.setdefault(tuple(texts), len(phrases))

    latents, truths, labels, foci, about, weights = [], [], [], [], [], []
    origin, random = 0, np.random.default_rng(0)
    for scene in tqdm(scenes, "encoding", unit="clip"):
        frames = len(scene.frames)
        latents.append(_sliding_latents(codec, scene))
        truths.append(controls.of(scene.frames, random.uniform(0.1, 0.5)).astype(np.float16))
        labels.append(_label_frames(scene, phrase))
        for focus in scene.foci:
            bounds = np.clip(np.round(np.multiply([*focus.span, *focus.room], FPS)).astype(int), 0, frames)
            if bounds[3] - bounds[2] >= 4 * STRIDE:
                foci.append([*(origin + bounds), phrase(focus.captions), list(KINDS).index(focus.kind)])
                about.append([track in focus.tracks for track in TRACKS])
                weights.append(focus.weight)
        origin += frames
    texts = sorted({text for texts in phrases for text in texts}, key=lambda text: (len(text), text))
    chunks = tqdm(range(0, len(texts), 2000), "reading labels", unit="batch")
    words = [tokens.astype(np.float16) for start in chunks for tokens in encoder(texts[start : start + 2000])]
    index = {text: number for number, text in enumerate(texts)}
    members = [[index[text] for text in texts] or [-1] for texts in phrases]
    table = np.array(foci)
    meanings = np.stack([meaning(words[member[0]]) for member in members])
    return Examples(
        latents=np.concatenate(latents),
        truths=np.concatenate(truths),
        labels=np.concatenate(labels),
        foci=table,
        about=np.array(about),
        chances=_chances(table, np.array(weights), meanings).cumsum(),
        phrase_starts=np.cumsum([0, *map(len, members)]),
        phrase_texts=np.concatenate(members),
        text_starts=np.cumsum([0, *map(len, words)]),
        words=np.concatenate(words),
    )


@torch.no_grad()
def _sliding_latents(codec: Codec, scene: Scene) -> Array:
    frames = len(scene.frames)
    span = -(-frames // STRIDE) * STRIDE
    shifted = scene.frames[np.minimum(np.arange(STRIDE)[:, None] + np.arange(span), frames - 1)]
    manners = np.tile(scaled(scene.manner), (STRIDE, 1))
    latents = codec.encode(*(torch.from_numpy(array).to(codec.mean) for array in (shifted, manners)))
    return latents.transpose(0, 1).flatten(0, 1)[:frames].half().cpu().numpy()


def _label_frames(scene: Scene, phrase: Callable[[list[str]], int]) -> Array:
    labels = np.zeros((len(scene.frames), 2, len(TRACKS)), np.int32)
    for source, tracks in enumerate((scene.written, scene.measured)):
        for track, blocks in tracks.items():
            for start, end, text in blocks:
                frames = slice(round(start * FPS), round(end * FPS))
                labels[frames, source, TRACKS.index(track)] = phrase(wording.on_track(track, text))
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
