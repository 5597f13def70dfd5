"""The one pipeline that the panel, the command line and Python programs all run."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinescore import checks
from kinescore.body.attributes import Attributes
from kinescore.body.manner import scaled
from kinescore.body.person import Person
from kinescore.errors import KinescoreError
from kinescore.motion import bvh, features
from kinescore.motion.features import FPS
from kinescore.motion.footlock import plant
from kinescore.nets.runtime import Networks
from kinescore.nets.shapes import STRIDE
from kinescore.pipeline import prompts, sampling
from kinescore.pipeline.planning import Planner
from kinescore.pipeline.repertoire import Repertoire
from kinescore.pipeline.restyling import in_manner
from kinescore.pipeline.take import Performance, Take
from kinescore.pipeline.text import REPOSITORY, TextEncoder
from kinescore.score import RATES, Score

SHIPPED_MODEL = Path(__file__).with_name("weights")
LONGEST_RESTYLE = 600  # seconds
AnyPath = str | PathLike[str]
_LOG = logging.getLogger("kinescore")


class Kinescore:
    """A loaded model. `model` and `text_encoder` are folders; by default, the shipped one and the hub's."""

    def __init__(self, model: AnyPath | None = None, text_encoder: AnyPath | None = None, device: str = "auto") -> None:
        folder = Path(model or SHIPPED_MODEL)
        self._networks = Networks(folder, device)
        encoder = TextEncoder(Path(text_encoder) if text_encoder else None)
        signature, expected = encoder.signature(), self._networks.text_check
        if signature.shape != expected.shape or signature @ expected < 0.98:
            raise KinescoreError(f"the text encoder is not the one that the model was trained with ({REPOSITORY})")
        self._words = lru_cache(1024)(lambda text: encoder([text])[0])
        self._planner = Planner(Repertoire.load(folder), self._words)

    @property
    def device(self) -> str:
        return self._networks.device

    def plan(self, score: Score | dict[str, Any] | str, **changes: Any) -> Score:
        """A sentence or a score as it would be performed: checked, with its duration and its steps as blocks."""
        given = score.to_dict() if isinstance(score, Score) else {"text": score} if isinstance(score, str) else score
        return self._planner.plan(Score.parse(given, changes))

    def generate(
        self, score: Score | dict[str, Any] | str, *, cancelled: Callable[[], bool] = lambda: False, **changes: Any
    ) -> Take:
        """A take of a sentence or a score. Keywords replace the score's keys, as in `seed=2`.

        `cancelled` is asked between steps, and Cancelled is raised once it says yes.
        """
        score = self.plan(score, **changes)
        plain, person = prompts.cast(score)
        unfamiliar = tuple(self._planner.unfamiliar(score))
        for prompt, nearest in unfamiliar:
            _LOG.warning('the model has learnt nothing like "%s"; the nearest is: %s', prompt, "; ".join(nearest))
        # The generator has one clock. A quicker person gets more of its steps in the score's seconds.
        rate = FPS * person.tempo
        steps = math.ceil((score.duration * rate + 1) / STRIDE)
        texts, slots = prompts.lay_out(plain, (np.arange(steps) + 0.5) * STRIDE / rate)
        if len(self._planner.steps(score.text)) > 1:  # its blocks speak for it, so a step that is removed is gone
            slots[slots[:, 1] > 0, 0] = 0
        latents = sampling.sample(self._networks, [self._words(text) for text in texts], slots, score.seed, cancelled)
        frames = self._networks.decode(latents[None], scaled(person.manner)[None])[0]
        performance = Performance(replace(features.to_motion(frames), fps=rate), person.manner, score.duration)
        return Take(performance, performance, person, score.fps, self._networks.hash, score, unfamiliar)

    def load(self, path: AnyPath, attributes: dict[str, Any] | None = None) -> Take:
        """A BVH file as a take, to restyle. `attributes` are its performer's, where they are known."""
        person, motion = Person.of(Attributes.parse(attributes or {})), bvh.read(Path(path))
        seconds = len(motion) / motion.fps
        if seconds > LONGEST_RESTYLE:
            raise KinescoreError(f"{path} lasts {seconds:.0f} s; the limit is {LONGEST_RESTYLE} s")
        rate = FPS * person.tempo
        performance = Performance(plant(motion.resampled(rate, math.ceil(seconds * rate))), person.manner, seconds)
        return Take(performance, performance, person, min(round(motion.fps, 3), RATES[1]), self._networks.hash)

    def restyle(
        self, take: Take, attributes: dict[str, Any] | Person, *, keep_timing: bool = False, fps: float | None = None
    ) -> Take:
        """The same movements by another person.

        An age or a gender that is not named stays as it is; with nothing named, the person is the standard one.
        Every step is kept, so the take gets shorter or longer with their tempo, unless `keep_timing`.
        """
        fps = checks.number("fps", take.fps if fps is None else fps, *RATES)
        if isinstance(attributes, Person):
            person = attributes
        else:
            asked, was = Attributes.parse(attributes).to_dict(), take.person.attributes
            person = Person.of(replace(Attributes(was.age, was.gender), **asked)) if asked else Person()
        original = take.original
        rate = original.motion.fps if keep_timing else FPS * person.tempo
        motion = replace(original.motion, fps=rate)
        if person.manner != original.manner:
            motion = in_manner(self._networks, motion, original.manner, person.manner)
        performance = Performance(motion, person.manner, original.seconds * original.motion.fps / rate)
        return Take(performance, original, person, fps, self._networks.hash, take.score, take.unfamiliar)
