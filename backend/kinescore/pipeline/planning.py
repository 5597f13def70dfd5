"""Reading a score as a director would: its sentence as timed steps, its length, and what the model does not know."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.labels import wording
from kinescore.motion.skeleton import Array, without_side
from kinescore.pipeline import sentence
from kinescore.pipeline.repertoire import Repertoire
from kinescore.pipeline.sentence import SIDE, Step
from kinescore.pipeline.text import meaning
from kinescore.score import DURATIONS, SHORTEST_BLOCK, Score

FAMILIAR = 0.56
"""The cosine to the nearest known label below which a prompt is reported."""
LEARNT_WHOLE = 0.86
"""The cosine above which words are one known action, such as "run and jump", and are not parted."""
ALONE, IN_SEQUENCE = (3, 8), (2, 5)  # the least and the most seconds that an action is given
SUGGESTIONS = 3
_LOOKS = re.compile(r"look|glanc|gaz|nod|\w+ (the|his|her|their) head")
_SCENERY = re.compile(r" (past|through|across|along|towards?|into|near|beside|(around|in|to) the) .*", re.I)
_BOTH = re.compile(r"\b(both|arms|hands)\b", re.I)


class Unfamiliar(NamedTuple):
    prompt: str
    nearest: list[str]
    """What the model does know, in words that can be used as a prompt."""


class Planner:
    def __init__(self, repertoire: Repertoire, tokens: Callable[[str], Array]) -> None:
        self._known = repertoire
        nearest = lru_cache(1024)(lambda bare, part: repertoire.nearest(meaning(tokens(bare)), part))
        self._nearest: Callable[[str, str], tuple[Array, Array]] = lambda text, part: nearest(sentence.bare(text), part)

    def plan(self, score: Score, span: tuple[float, float] | None = None) -> Score:
        """The score with a duration, and with blocks for its sentence's steps unless it has an action track.

        The steps fill the whole take, or else a span of it.
        """
        if not score.text:
            return score
        plan, timed = score.to_dict(), score.last_end
        if "action" in score.tracks or score.direction.path:
            plan["duration"] = score.duration or max(timed, DURATIONS[0])
        if "action" not in score.tracks:
            steps, (start, end) = self.steps(score.text), span or (0, plan["duration"] or 0)
            ends = (start + self._timed(steps, end - start).cumsum().round(2)).tolist()
            plan["duration"] = plan["duration"] or max(ends[-1], timed)
            if len(steps) > 1:
                plan["tracks"] |= self._blocks(steps, [start, *ends[:-1], end or plan["duration"]], score)
        return Score.parse(plan)

    def unfamiliar(self, score: Score) -> list[Unfamiliar]:
        """Each prompt, or step of the sentence, that is far from all that was learnt for its track."""
        prompts = {(step.text, "") for step in self.steps(score.text)}
        for track, blocks in score.tracks.items():
            prompts |= {(b.text, "" if track == "action" else without_side(track)) for b in blocks}
        found = {}
        for text, part in sorted(prompts):
            if self._fit(text, part) < FAMILIAR and self._fit(_SCENERY.sub("", text), part) < FAMILIAR + 0.15:
                names: dict[frozenset[str], str] = {}
                for name in self._known.names[self._nearest(text, part or "action")[0]]:
                    names.setdefault(frozenset({name, wording.mirrored(name)}), name)
                said = Step(text, False).action
                found[said] = Unfamiliar(said, list(names.values())[:SUGGESTIONS])
        return list(found.values())

    def _fit(self, text: str, part: str) -> float:
        return float(self._nearest(text, part)[1][0])

    def steps(self, text: str) -> list[Step]:
        def is_one(first: str, second: str) -> bool:
            on_top = self._gesturing(second) and not self._gesturing(first)
            return not on_top and self._fit(f"{first} and {second}", "action") > LEARNT_WHOLE

        return sentence.steps(text, self._known.verbs, is_one) if text else []

    def _timed(self, steps: list[Step], duration: float) -> Array:
        """Each step's seconds. To fit a duration, those that the sentence states are the last to give way."""
        stated = np.array([step.seconds for step in steps])
        if brief := [step.text for step in steps if 0 < step.seconds < DURATIONS[0]]:
            raise KinescoreError(f'"{brief[0]}" is too short: a step lasts {DURATIONS[0]} s or more')
        if stated.sum() > DURATIONS[1]:
            raise KinescoreError(f"the sentence asks for {stated.sum():g} s; the limit is {DURATIONS[1]} s")
        if duration and len(steps) == 1:
            return np.array([duration])
        seconds = np.where(stated, stated, [self._usual_seconds(step.text, len(steps) == 1) for step in steps])
        total, loose = duration or min(seconds.sum(), DURATIONS[1]), stated == 0
        if not loose.any() or total - stated.sum() < SHORTEST_BLOCK * loose.sum():
            loose[:] = True
        seconds[loose] *= (total - seconds[~loose].sum()) / seconds[loose].sum()
        if len(steps) > 1 and seconds.min() < SHORTEST_BLOCK + 0.01:
            raise KinescoreError(f"{total:g} s is too short for the {len(steps)} steps of the sentence")
        return seconds

    def _usual_seconds(self, text: str, alone: bool) -> float:
        rows, cosines = self._nearest(text, "action")
        length = np.average(self._known.seconds[rows], weights=np.exp(30 * cosines))
        return float(np.clip(math.ceil(2 * length) / 2 + alone, *(ALONE if alone else IN_SEQUENCE)))

    def _blocks(self, steps: list[Step], edges: list[float], score: Score) -> dict[str, list[dict[str, object]]]:
        """A gesture goes on its own part's track, while the action before it goes on, as in "sit down and wave"."""
        tracks: dict[str, list[dict[str, object]]] = {"action": []}
        seated = False
        for step, start, end in zip(steps, edges, edges[1:], strict=False):
            block = {"start": start, "end": end, "text": step.prompt}
            parts = self._gesturing(step.text) if step.joined or seated else []
            if parts:
                tracks["action"][-1]["end"] = end
            else:
                parts, seated = ["action"], self._known.seated[self._nearest(step.text, "action")[0][0]]
            for track in (part for part in parts if part not in score.tracks):  # the artist's own blocks come first
                tracks.setdefault(track, []).append(block)
        return tracks

    def _gesturing(self, text: str) -> list[str]:
        """The tracks that can perform a step on their own, if any can."""
        rows, fits = self._nearest(text, "action")
        if _LOOKS.match(sentence.bare(text)) and self._fit(text, "head") > max(fits[0] - 0.15, FAMILIAR):
            return ["head"]
        arms, side = self._known.arms[rows[0]], SIDE.search(text)
        if not (self._known.gesture[rows[0]] and arms > 0.5 and self._fit(text, "arm") > max(fits[0] - 0.15, FAMILIAR)):
            return []
        if side:
            return [f"{side[0].lower()}_arm"]
        return ["left_arm", "right_arm"] if _BOTH.search(text) or arms > 1.75 else ["right_arm"]
