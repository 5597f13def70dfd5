"""From noise to latents, by the generator's recipe."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets import controls, inputs
from kinescore.nets.shapes import TEXT

if TYPE_CHECKING:
    from kinescore.nets.runtime import Networks

WINDOW, HALO = 128, 24
"""A long take is run in windows of so many steps, which see so many more on each side."""
WINDOWS_AT_ONCE = 4
Predict = Callable[[Array, Array], Array]
"""The guided prediction for latents [N, LATENT], each at its own time [N]."""


@dataclass(frozen=True, eq=False)
class Brief:
    """All that the generator is told about a take of N steps."""

    words: list[Array]
    """Each prompt's tokens."""
    slots: Array
    """[N, SLOTS]: the prompts that hold at each step, from 1, with 0 for none."""
    told: Array | None = None
    """[N, controls.SIZE]"""
    known: Array | None = None
    """[N, LATENT] to keep, with NaN at the steps that are to be made."""
    cyclic: bool = False
    phase: Array | None = None
    """For the ControlNet, as the extractor gives it, with NaN for the parts that are left free."""


def sample(networks: "Networks", brief: Brief, seed: int, report: Callable[[float], None] = lambda _: None) -> Array:
    """[N, LATENT]. `report` is told the share that is done, and may raise to stop the work."""
    steps, recipe, random = len(brief.slots), networks.recipe, np.random.default_rng(seed)
    guided_until = recipe.guided_until * (brief.phase is None)
    rows = 2 if guided_until else 1
    place = inputs.place(np.arange(steps), steps) * (not brief.cyclic and brief.phase is None)
    told = controls.encode(controls.free(steps) if brief.told is None else brief.told)
    words = brief.words or [np.zeros((1, TEXT), np.float32)]
    network = networks.predict
    conditions = networks.condition(
        np.concatenate(words),
        inputs.owners(np.array([len(tokens) for tokens in words])),
        np.stack([brief.slots, 0 * brief.slots][:rows]),
        np.tile(place, (rows, 1, 1)),
        np.stack([told, 0 * told][:rows]),
    )
    if brief.phase is not None and networks.steerable:
        encoded = networks.encode_phase(np.nan_to_num(brief.phase)[None], ~np.isnan(brief.phase[:1, :, 0]))
        conditions, network = np.concatenate([conditions, encoded.repeat(rows, 0)], -1), networks.steer
    latents = inputs.noise(random, steps)
    known = np.full_like(latents, np.nan) if brief.known is None else brief.known
    made = np.isnan(known[:, 0])
    windows, kept = _windows(steps, brief.cyclic)
    reach = min((steps - 1) // 2, inputs.REACH) if brief.cyclic else inputs.REACH  # no step is seen twice
    visible = inputs.visible(np.zeros((1, windows.shape[1])), reach)
    groups = np.array_split(windows, math.ceil(len(windows) / WINDOWS_AT_ONCE))

    def predict(latents: Array, time: Array) -> Array:
        now, passes = float(time[made].min(initial=1)), []
        latents, time = np.where(made[:, None], latents, known), np.where(made, time, 1).astype(np.float32)
        rows = 2 if now < guided_until else 1
        for number, group in enumerate(groups):
            report(float(np.searchsorted(recipe.times, now - 1e-6) + number / len(groups)) / (len(recipe.times) - 1))
            both = np.tile(group, (rows, 1))
            found = network(latents[both], time[both], np.concatenate(conditions[:rows, group]), visible)
            prompted, free = found[: len(group)], found[-len(group) :]
            passes.append(free + recipe.guidance * (prompted - free))
        return np.concatenate(passes)[kept]

    if recipe.method == "masked":
        latents = _unmasked(predict, steps, networks.books, recipe.times, random)
    for now, then in pairwise(recipe.times if recipe.method != "masked" else ()):
        found = predict(latents, np.full(steps, now))
        if recipe.method == "flow":
            latents += (then - now) * found
        else:
            latents = _denoised(latents, found, now, then, inputs.noise(random, steps))
    return np.where(made[:, None], latents, known)


def _windows(steps: int, cyclic: bool) -> tuple[Array, Array]:
    """[W, L] twice: the step at each place of each window, and whether that window speaks for it."""
    count = math.ceil(steps / WINDOW)
    edges = np.linspace(0, steps, count + 1).astype(int)
    length, starts = math.ceil(steps / count) + 2 * HALO, edges[:-1] - HALO
    if not cyclic:
        length = min(length, steps)
        starts = starts.clip(0, steps - length)
    places = starts[:, None] + np.arange(length)
    return places % steps, (edges[:-1, None] <= places) & (places < edges[1:, None])


def _denoised(latents: Array, clean: Array, now: float, then: float, noise: Array) -> Array:
    """One ancestral step of DDPM, on the cosine schedule."""
    (signal, spread), (more, less) = ((math.sin(t * math.pi / 2), math.cos(t * math.pi / 2)) for t in (now, then))
    kept = signal / more * less / spread
    return more * clean + less * (kept * (latents - signal * clean) / spread + math.sqrt(1 - kept**2) * noise)


def _unmasked(
    predict: Predict, steps: int, books: Array, times: tuple[float, ...], random: np.random.Generator
) -> Array:
    """As in MoMask: the first level of tokens is drawn in rounds, the surest first, and each other level at once."""
    latents, level = np.zeros((steps, books.shape[2]), np.float32), np.zeros(steps)
    for time in times[1:]:
        logits = predict(latents, level / len(books))
        tokens = (logits + random.gumbel(size=logits.shape)).argmax(1)
        sureness = logits[np.arange(steps), tokens] - np.logaddexp.reduce(logits, 1)
        order = np.argsort(np.where(level, np.inf, sureness))
        drawn = order[int(steps * math.cos(time * math.pi / 2)) : np.count_nonzero(level == 0)]
        latents[drawn], level[drawn] = books[0, tokens[drawn]], 1
    for number, book in enumerate(books[1:], 1):
        latents += book[predict(latents, np.full(steps, number / len(books))).argmax(1)]
    return latents
