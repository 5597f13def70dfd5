"""From noise to latents, along the generator's flow."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kinescore.errors import Cancelled
from kinescore.motion.skeleton import Array
from kinescore.nets import controls, inputs

if TYPE_CHECKING:
    from kinescore.nets.runtime import Networks

TIMES = np.linspace(0, 1, 9) ** 1.5
"""The steps are shortest near the noise, where the action is decided."""
GUIDANCE = 4.0
GUIDED_UNTIL = 0.45
"""Later steps only add detail, on which the text has no effect."""


def sample(
    networks: "Networks",
    words: list[Array],
    slots: Array,
    seed: int,
    cancelled: Callable[[], bool] = lambda: False,
    told: Array | None = None,
    known: Array | None = None,
) -> Array:
    """[N, LATENT], for prompts' tokens and the slots [N, SLOTS] that place them.

    `told` are controls for each step. `known` are latents to keep, with NaN at the steps that are to be made.
    """
    steps = len(slots)
    place = np.tile(inputs.place(np.arange(steps), steps), (2, 1, 1))
    directed = np.tile(controls.encode(controls.free(steps) if told is None else told), (2, 1, 1))
    owners = inputs.owners(np.array([len(tokens) for tokens in words]))
    conditions = networks.condition(np.concatenate(words), owners, np.stack([slots, 0 * slots]), place, directed)
    visible = inputs.visible(np.zeros((1, steps)))
    latents, made = inputs.noise(np.random.default_rng(seed), steps), np.ones(steps, bool)
    if known is not None:
        made = np.isnan(known[:, 0])
        latents[~made] = known[~made]
    for now, then in pairwise(TIMES):
        if cancelled():
            raise Cancelled
        rows = 2 if now < GUIDED_UNTIL else 1
        time = np.where(made, now, 1).astype(np.float32)[None]
        flows = networks.flow(np.tile(latents, (rows, 1, 1)), time, conditions[:rows], visible)
        latents[made] += float(then - now) * (flows[-1] + GUIDANCE * (flows[0] - flows[-1]))[made]
    return latents
