"""Scenes as flat arrays of latents and text tokens, and the packed, masked batches that are drawn from them."""

from dataclasses import dataclass

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets import controls, inputs
from kinescore.nets.shapes import LATENT, SLOTS, STRIDE
from kinescore.score import TRACKS
from kinescore.training import lexicon
from kinescore.training.directing import direct

ROW = inputs.LONGEST_CROP  # steps in a row of a batch
TRIES = 7  # crops that are drawn to fill it
UNPLACED = 0.16  # the share of crops that are not told how far through they are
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
        chosen = self.drawn(random, TRIES * rows)
        first, steps = self._crops(chosen, random)
        take, step = _pack(steps.reshape(rows, TRIES))
        frame = first[take] + step * STRIDE
        told, known = direct(self.truths, frame, take, step, steps, random)
        texts = self._texts(self._phrases(chosen, take, frame, random), take, random)
        texts[known & (random.random(len(steps)) < 0.5)[take]] = -1  # an artist's own frames come with no words
        used = np.zeros(len(self.text_starts), bool)
        used[texts] = True
        place, amid = inputs.place(step, steps[take]), random.random(len(steps))[take]
        place[amid < UNPLACED, :-2] = place[amid < UNPLACED / 2] = 0  # as in a long take, and in a loop
        shared, own = (random.standard_normal((*shape, LATENT), np.float32) for shape in (steps.shape, take.shape))
        tokens, lengths = lexicon.picked(self.text_starts, np.flatnonzero(used[:-1]))
        return {
            "latents": self.latents[frame],
            "noise": inputs.mixed(shared[take], own),
            "draw": random.uniform(1e-4, 1 - 1e-4, len(steps)).astype(np.float32)[take],
            "tokens": tokens,
            "lengths": lengths,
            "slots": np.append(used[:-1].cumsum(), 0)[texts],
            "place": place,
            "controls": controls.encode(told),
            "visible": inputs.visible(take),
            "known": known,
            "counted": (take >= 0) & ~known,
        }

    def stretches(self, random: np.random.Generator, rows: int, steps: int) -> dict[str, Array]:
        """Crops of one length, with no words, and told how they travel. Those that have the room for it come first."""
        start, end, low, high = self.foci[self.drawn(random, 8 * rows), :4].T
        roomy = np.argsort(high - low < steps * STRIDE, kind="stable")[:rows]
        first = np.clip(random.uniform(start, end) - steps * STRIDE / 2, low, np.maximum(high - steps * STRIDE, low))
        frame = first[roomy, None].astype(int) + STRIDE * np.arange(steps)
        frame = np.minimum(frame, high[roomy, None] - STRIDE)
        told = controls.free(rows, steps)
        told[..., controls.STEPS] = self.truths[frame + STRIDE // 2, controls.STEPS]
        shared, own = (random.standard_normal((rows, length, LATENT), np.float32) for length in (1, steps))
        return {"latents": self.latents[frame], "noise": inputs.mixed(shared, own), "controls": controls.encode(told)}

    def drawn(self, random: np.random.Generator, count: int) -> Array:
        """Rows of `foci`."""
        return np.searchsorted(self.chances, random.random(count) * self.chances[-1])

    def described(self, random: np.random.Generator, count: int) -> dict[str, Array]:
        """Wordings, each with a summary [SUMMARY] of the motion that it stands for: range, trend and pace."""
        chosen = self.drawn(random, count)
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
        tokens, lengths = lexicon.picked(self.text_starts, texts)
        summary = np.hstack([now.mean(0), now.min(0), now.max(0), trend, pace])
        return {"summary_tokens": tokens, "summary_lengths": lengths, "summary": summary}

    def _crops(self, chosen: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """The first frame and the steps of each crop: within the span if that is the longer, else around it."""
        start, end, low, high, _, kind = self.foci[chosen].T
        wanted = random.integers(12, np.where(random.random(len(chosen)) < 0.3, ROW + 1, 38))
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


def _pack(steps: Array) -> tuple[Array, Array]:
    """[rows, ROW] twice: the crop in each place, or -1, and the step within it. Of a row's crops, those that fit."""
    take, step, used = np.full((len(steps), ROW), -1), np.zeros((len(steps), ROW), int), np.zeros((len(steps), 1), int)
    for crop in np.arange(steps.size).reshape(steps.shape).T[..., None]:
        length, within = steps.flat[crop] * (used + steps.flat[crop] <= ROW), np.arange(ROW) - used
        mine = (within >= 0) & (within < length)
        take, step, used = np.where(mine, crop, take), np.where(mine, within, step), used + length
    return take, step
