"""From a planned score to a performance."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kinescore.body.person import Person
from kinescore.motion.features import FPS
from kinescore.motion.skeleton import Array
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import STRIDE
from kinescore.pipeline import prompts
from kinescore.pipeline.blocking import Blocking
from kinescore.pipeline.directing import Director, Report
from kinescore.pipeline.marks import Marks
from kinescore.pipeline.sampling import Brief
from kinescore.pipeline.take import Performance
from kinescore.score import Score


def perform(
    networks: Networks,
    words: Callable[[str], Array],
    score: Score,
    in_steps: bool,
    person: Person,
    marks: Marks,
    report: Report,
) -> tuple[Performance, Marks]:
    """The marks come back with every clip in its place. `in_steps` says that the sentence has become blocks."""
    # The generator has one clock. A quicker person gets more of its steps in the score's seconds.
    rate, seconds, loop = FPS * person.tempo, score.duration, score.direction.loop
    steps = math.ceil((seconds * rate + 1) / STRIDE)
    if loop:  # a whole number of steps must fill it
        seconds = score.frames / score.fps
        steps = max(round(seconds * rate / STRIDE), 2)
        rate = steps * STRIDE / seconds
    texts, slots = prompts.lay_out(score, (np.arange(steps) + 0.5) * STRIDE / rate)
    if in_steps:  # its blocks speak for it, so a step that is removed is gone
        slots[slots[:, 1] > 0, 0] = 0
    brief, blocking = (
        Brief(list(map(words, texts)), slots, cyclic=loop),
        Blocking(marks, rate, steps, person.manner.stride),
    )
    motion = Director(networks, words, brief, blocking, person.manner, score.seed).perform(report)
    return Performance(replace(motion, fps=rate), person.manner, seconds), blocking.marks
