"""Scenes as flat arrays of latents and text tokens, and the packed, masked batches that are drawn from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from kinescore.body.manner import scaled
from kinescore.labels import wording
from kinescore.motion.features import FPS
from kinescore.motion.rotations import unit
from kinescore.motion.skeleton import Array
from kinescore.nets import controls, inputs
from kinescore.nets.codec import Codec
from kinescore.nets.shapes import LATENT, SLOTS, STRIDE
from kinescore.pipeline.text import TextEncoder
from kinescore.score import TRACKS
from kinescore.training.directing import DIRECTED, direct
from kinescore.training.scenes import Scene

ROW = 48  # steps in a row of a batch, and so in the longest crop
KINDS = {"action": 0.27, "basic": 0.28, "caption": 0.12, "steps": 0.04, "any": 0.04, "graft": 0.15, "gesture": 0.1}
"""The share of crops of each kind of focus."""
EVENED = {"action": 0.4, "basic": 0.75, "caption": 0.4}
"""How far rare foci are favoured: at 1, every meaning would be drawn as often as any other."""
MASK_RATE = 0.65  # FrankenMotion's r: the mean of the Beta distribution of a part label's chance of being hidden
UNPROMPTED, CAPTION_ONLY = 0.1, 0.5  # shares of crops
LEAD_IN = 14  # frames before a short action; labels are loose, and "sit down" must start on its feet
_GOLDEN = 0.6180339887


@dataclass(frozen=True, eq=False)
class Examples:
    """A phrase is a set of texts that say one thing. Phrase 0 is silence."""

    latents: Array
    """[frames, LATENT]: the latent of the STRIDE frames that start at each frame, all scenes end to end."""
    truths: Array
    """[frames, controls.SIZE]"""
    labels: Array
    """[frames, (written, measured), tracks] phrases."""
    foci: Array
    """[F, 6]: the first and last frame of the span, those of the room, the caption's phrase, and the kind."""
    about: Array
    """[F, tracks] booleans."""
    chances: Array
    phrase_starts: Array
    phrase_texts: Array
    text_starts: Array
    words: Array
    """[tokens, TEXT], all texts end to end."""

    def batch(self, random: np.random.Generator, rows: int) -> dict[str, Array]:
        chosen = np.searchsorted(self.chances, random.random(4 * rows) * self.chances[-1])
        first, steps = self._crops(chosen, random)
        take, step = _pack(steps, rows)
        frame = first[take] + step * STRIDE
        texts = self._texts(self._phrases(chosen, take, frame, random), take, random)
        used, slots = np.unique(np.append(texts, -1), return_inverse=True)
        lengths = np.diff(self.text_starts)[used[1:]]
        tokens = np.repeat(self.text_starts[used[1:] + 1] - lengths.cumsum(), lengths) + np.arange(lengths.sum())
        noise = np.zeros((rows, ROW, LATENT), np.float32)
        told, known = controls.free(rows, ROW), np.zeros((rows, ROW), bool)
        for row, column in zip(*np.nonzero((step == 0) & (take >= 0)), strict=True):
            index = take[row, column]
            crop = row, slice(column, column + steps[index])
            noise[crop] = inputs.noise(random, steps[index])
            if random.random() < DIRECTED:
                told[crop], known[crop] = direct(self.truths[first[index] :][: steps[index] * STRIDE], random)
        time = 1 / (1 + np.exp(-random.normal(-0.6, 1.3, len(steps))))
        return {
            "latents": self.latents[frame],
            "noise": noise,
            "time": np.where(known, 1, time[take]).astype(np.float32),
            "words": self.words[tokens],
            "owners": inputs.owners(lengths),
            "slots": slots[:-1].reshape(texts.shape),
            "place": inputs.place(step, steps[take]),
            "controls": controls.encode(told),
            "visible": inputs.visible(take),
            "counted": (take >= 0) & ~known,
        }

    def _crops(self, chosen: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """The first frame and the steps of each crop: within the span if that is the longer, else around it."""
        start, end, low, high, _, kind = self.foci[chosen].T
        wanted = random.integers(12, 36, len(chosen))
        wanted = np.where(_is(kind, "caption", "graft", "steps"), np.maximum(wanted, (end - start) // STRIDE), wanted)
        steps = np.clip(wanted, 1, np.clip((high - low) // STRIDE, 1, ROW))
        start = np.where(end - start < steps * STRIDE, start - LEAD_IN, start)
        early, late = np.sort([start, end - steps * STRIDE], axis=0)
        early, late = np.clip([early, late], low, np.maximum(high - steps * STRIDE, low))
        return random.integers(early, late + 1), steps

    def _phrases(self, chosen: Array, take: Array, frame: Array, random: np.random.Generator) -> Array:
        """[rows, ROW, SLOTS]: what each step is told, after masking."""
        count, (caption, kind) = len(chosen), self.foci[chosen, 4:].T
        mode = random.random(count)
        told, graft = mode >= UNPROMPTED, _is(kind, "graft")
        alone = told & (mode < UNPROMPTED + CAPTION_ONLY) & (caption > 0) & ~graft
        captioned = alone | (told & (caption > 0) & (random.random(count) < np.where(graft, 0.75, 0.4)))
        hidden = random.beta(5 * MASK_RATE, 5 * (1 - MASK_RATE), (count, len(TRACKS)))
        hidden[:, 0] = random.random(count) < 0.35
        sparse = random.random(count) < np.where(graft, 0.75, 0.45)  # artists prompt a part or two, not all seven
        hidden[sparse, 1:] = 1
        needed = self.about[chosen] & (graft | ~captioned)[:, None]
        needed[:, 0] |= ~captioned
        hidden[needed] = 0
        hidden[alone | ~told] = 1

        written, measured = np.moveaxis(self.labels[np.minimum(frame + STRIDE // 2, len(self.labels) - 1)], 2, 0)
        prefer_written = (needed | (random.random(hidden.shape) < 0.7))[take]
        tracks = np.where(prefer_written & ((written > 0) | needed[take]) | (measured == 0), written, measured)
        tracks = tracks * (_per_phrase(tracks, take, random) >= hidden[take])
        echoed = (alone & _is(kind, "action", "basic", "gesture") & (random.random(count) < 0.4))[take]
        tracks[..., 0] = np.where(echoed, caption[take], tracks[..., 0])
        return np.concatenate([(caption * captioned)[take][..., None], tracks], -1)

    def _texts(self, phrases: Array, take: Array, random: np.random.Generator) -> Array:
        """One wording of each phrase for the whole of a crop, or -1 for silence."""
        counts = np.diff(self.phrase_starts)[phrases]
        draw = _per_phrase(phrases, take, random, slots=1)
        return self.phrase_texts[self.phrase_starts[phrases] + (draw * counts).astype(int)]


def _is(kind: Array, *names: str) -> Array:
    return np.isin(kind, [list(KINDS).index(name) for name in names])


def _per_phrase(phrases: Array, take: Array, random: np.random.Generator, slots: int = SLOTS - 1) -> Array:
    """A uniform draw that holds for as long as a phrase does within a crop."""
    return (phrases * _GOLDEN + random.random((take.max() + 1, slots))[take]) % 1


def _pack(steps: Array, rows: int) -> tuple[Array, Array]:
    """[rows, ROW] twice: the crop in each place, or -1, and the step within it. Crops that do not fit are left."""
    take, step, used = np.full((rows, ROW), -1), np.zeros((rows, ROW), int), np.zeros(rows, int)
    for index, length in enumerate(steps):
        fits = np.where(used + length <= ROW, used, -1)
        if fits[row := fits.argmax()] >= 0:
            place = row, slice(used[row], used[row] + length)
            take[place], step[place] = index, np.arange(length)
            used[row] += length
    return take, step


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
    meanings = unit(np.stack([words[member[0]].mean(0, dtype=np.float32) for member in members]))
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
