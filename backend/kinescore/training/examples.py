"""Scenes as flat arrays of latents and text tokens, and the packed, masked batches that are drawn from them."""

from dataclasses import dataclass

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets import controls, inputs
from kinescore.nets.shapes import LATENT, SLOTS, STRIDE
from kinescore.score import TRACKS
from kinescore.training.directing import DIRECTED, direct

ROW = 48  # steps in a row of a batch, and so in the longest crop
KINDS = {"action": 0.27, "basic": 0.28, "caption": 0.12, "steps": 0.04, "any": 0.04, "graft": 0.15, "gesture": 0.1}
"""The share of crops of each kind of focus."""
MASK_RATE = 0.65  # FrankenMotion's r: the mean of the Beta distribution of a part label's chance of being hidden
UNPROMPTED, CAPTION_ONLY = 0.1, 0.5  # shares of crops
LEAD_IN = 14  # frames before a short action; labels are loose, and "sit down" must start on its feet
SUMMARY = 5 * (controls.POINTS.stop - controls.STEPS.start)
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
        noise = np.zeros((rows, ROW, LATENT), np.float32)
        told, known = controls.free(rows, ROW), np.zeros((rows, ROW), bool)
        for row, column in zip(*np.nonzero((step == 0) & (take >= 0)), strict=True):
            index = take[row, column]
            crop = row, slice(column, column + steps[index])
            noise[crop] = inputs.noise(random, steps[index])
            if random.random() < DIRECTED:
                told[crop], known[crop] = direct(self.truths[first[index] :][: steps[index] * STRIDE], random)
        time = 1 / (1 + np.exp(-random.normal(-1.2, 1.4, len(steps))))  # text matters most near the noise
        return {
            "latents": self.latents[frame],
            "noise": noise,
            "time": np.where(known, 1, time[take]).astype(np.float32),
            **self._tokens(used[1:]),
            "slots": slots[:-1].reshape(texts.shape),
            "place": inputs.place(step, steps[take]),
            "controls": controls.encode(told),
            "visible": inputs.visible(take),
            "counted": (take >= 0) & ~known,
        }

    def described(self, random: np.random.Generator, count: int) -> dict[str, Array]:
        """Wordings, each with a summary [SUMMARY] of the motion that it stands for: range, trend and pace."""
        chosen = np.searchsorted(self.chances, random.random(count) * self.chances[-1])
        chosen = chosen[(self.foci[chosen, 4] > 0) & ~_is(self.foci[chosen, 5], "graft")]
        start, end, _, _, phrases, kind = self.foci[chosen].T
        on_track = self.labels[(start + end) // 2, 0, self.about[chosen].argmax(1)]
        by_track = _is(kind, "gesture") & (on_track > 0) & (random.random(len(chosen)) < 0.5)
        phrases = np.where(by_track, on_track, phrases)
        frames = np.linspace(start, np.maximum(end - 2, start), 16, dtype=int)
        both = self.truths[np.minimum([frames, frames + 1], len(self.truths) - 1)]
        now, then = both[..., controls.STEPS.start : controls.POINTS.stop].astype(np.float32)
        trend, pace = now[-3:].mean(0) - now[:3].mean(0), np.sqrt(np.abs(then - now).mean(0))
        texts = self.phrase_texts[random.integers(self.phrase_starts[phrases], self.phrase_starts[phrases + 1])]
        return {**self._tokens(texts), "summary": np.hstack([now.mean(0), now.min(0), now.max(0), trend, pace])}

    def _tokens(self, texts: Array) -> dict[str, Array]:
        lengths = self.text_starts[texts + 1] - self.text_starts[texts]
        tokens = np.repeat(self.text_starts[texts + 1] - lengths.cumsum(), lengths) + np.arange(lengths.sum())
        return {"words": self.words[tokens], "owners": inputs.owners(lengths)}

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
