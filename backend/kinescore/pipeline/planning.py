"""Reading a score as a director would: its sentence as timed steps, its length, and what the model does not know."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kinescore.body import words
from kinescore.errors import KinescoreError
from kinescore.labels import wording
from kinescore.motion.skeleton import Array
from kinescore.pipeline.repertoire import Repertoire, meaning, part_of
from kinescore.score import DURATIONS, SHORTEST_BLOCK, Score

FAMILIAR = 0.56
"""The cosine to the nearest known label below which a prompt is reported."""
LEARNT_WHOLE = 0.86
"""The cosine above which words are one known action, such as "run and jump", and are not parted."""
ALONE, IN_SEQUENCE = (3, 8), (2, 5)  # the least and the most seconds that an action is given
SUGGESTIONS = 3
_THEN = re.compile(
    r"[;.!]\s+|,?\s+(?:and\s+)?(?:then|after that|after which|afterwards?|finally|before(?=\s\w+ing\b))\b,?\s*", re.I
)
_AND = re.compile(r"(,?\s+and\s+|,\s+)", re.I)
_LEADING = re.compile(r"^(?:and )?(?:first|next|then|after that|afterwards?|finally|lastly),? (?!to\b)", re.I)
_FOR = re.compile(r"\s*\bfor (?:about )?(\d+(?:\.\d+)?) ?(?:s|secs?|seconds?)\b", re.I)
_NO_STEP = re.compile(r"(is|has|keep|stay|up|down|hand|knee|arm|leg|head|back|elbow|shoulder|eye|face|toe|heel)s?")
_SIDE = re.compile(r"\b(left|right)\b", re.I)


class Unfamiliar(NamedTuple):
    prompt: str
    nearest: list[str]
    """What the model does know, in words that can be used as a prompt."""


class _Step(NamedTuple):
    text: str
    joined: bool
    """Whether "and" or a comma ties it to the step before, where "then" would part them."""


class Planner:
    def __init__(self, repertoire: Repertoire, tokens: Callable[[str], Array]) -> None:
        self._known, self._meaning = repertoire, lambda text: meaning(tokens(text))

    def plan(self, score: Score) -> Score:
        """The score with a duration, and with blocks for its sentence's steps unless it has an action track."""
        if not score.text:
            return score
        if "action" in score.tracks:
            return Score.parse(score.to_dict(), {"duration": score.duration or max(score.last_end, DURATIONS[0])})
        steps = self._steps(score.text)
        ends = self._timed(steps, score.duration).cumsum().round(2).tolist()
        plan = score.to_dict() | {"duration": score.duration or max(ends[-1], score.last_end)}
        if len(steps) > 1:
            plan["tracks"] |= self._blocks(steps, [*ends[:-1], plan["duration"]], score)
        return Score.parse(plan)

    def unfamiliar(self, score: Score) -> list[Unfamiliar]:
        """Each prompt, or step of the sentence, that is far from all that was learnt for its track."""
        prompts = {(step.text, "") for step in self._steps(score.text)} if score.text else set()
        for track, blocks in score.tracks.items():
            prompts |= {(b.text, "" if track == "action" else part_of(track)) for b in blocks}
        found = {}
        for text, part in sorted(prompts):
            if self._fit(text, part) < FAMILIAR:
                names: dict[frozenset[str], str] = {}
                for name in self._known.names[self._nearest(text, part or "action")[0]]:
                    names.setdefault(frozenset({name, wording.mirrored(name)}), name)
                said = " ".join(_FOR.sub("", text).split()[-len(_bare(text).split()) :])
                found[said] = Unfamiliar(said, list(names.values())[:SUGGESTIONS])
        return list(found.values())

    def _nearest(self, text: str, part: str) -> tuple[Array, Array]:
        return self._known.nearest(self._meaning(_bare(text)), part)

    def _fit(self, text: str, part: str) -> float:
        return float(self._nearest(text, part)[1][0])

    def _acts(self, text: str) -> list[bool]:
        """For each word but the adverbs, whether it could open an action."""
        said = (word for word in re.findall(r"[\w-]+", _bare(text)) if not word.endswith("ly") or word == "fly")
        return [word in self._known.verbs and not _NO_STEP.fullmatch(word) for word in said]

    def _steps(self, sentence: str) -> list[_Step]:
        """Steps part at "then", and at an "and" or a comma that stands between two actions."""
        steps = []
        for piece in _THEN.split(sentence):
            first, *rest = _AND.split(_LEADING.sub("", piece).strip(" ,.!"))
            found = [_Step(first, False)]
            for joint, clause in zip(rest[::2], rest[1::2], strict=True):
                last, clause = found[-1], _LEADING.sub("", clause)
                together = last.text + joint + clause
                two = any(self._acts(last.text)) and any(self._acts(clause)[:1])
                if two and self._fit(together, "action") < LEARNT_WHOLE:
                    found.append(_Step(clause, True))
                else:
                    found[-1] = last._replace(text=together)
            steps += [step for step in found if any(map(str.isalpha, _FOR.sub("", step.text)))]
        return steps or [_Step(sentence, False)]

    def _timed(self, steps: list[_Step], duration: float) -> Array:
        """Each step's seconds. To fit a duration, those that the sentence states are the last to give way."""
        stated = np.array([float(found[1]) if (found := _FOR.search(step.text)) else 0 for step in steps])
        seconds = np.where(stated, stated, [self._usual_seconds(step.text, len(steps) == 1) for step in steps])
        total, loose = duration or max(min(seconds.sum(), DURATIONS[1]), stated.sum()), stated == 0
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

    def _blocks(self, steps: list[_Step], ends: list[float], score: Score) -> dict[str, list[dict[str, object]]]:
        """A gesture goes on its own part's track, while the action before it goes on, as in "sit down and wave"."""
        tracks: dict[str, list[dict[str, object]]] = {"action": []}
        seated = False
        for step, start, end in zip(steps, [0, *ends], ends, strict=False):
            block = {"start": start, "end": end, "text": _FOR.sub("", step.text)}
            parts = self._gesturing(step.text) if step.joined or seated else []
            if parts and not set(parts) & set(score.tracks):
                tracks["action"][-1]["end"] = end
            else:
                parts, seated = ["action"], self._known.seated[self._nearest(step.text, "action")[0][0]]
            for track in parts:
                tracks.setdefault(track, []).append(block)
        return tracks

    def _gesturing(self, text: str) -> list[str]:
        """The tracks that can perform a step on their own, if any can."""
        rows, fits = self._nearest(text, "action")
        arms, side = int(np.digitize(self._known.arms[rows[0]], (0.5, 1.75))), _SIDE.search(text)
        known_there = self._fit(text, "arm" if arms else "head") > max(fits[0] - 0.15, FAMILIAR)
        if not (self._known.gesture[rows[0]] and known_there):
            return []
        if arms and side:
            return [f"{side[0].lower()}_arm"]
        return [["head"], ["right_arm"], ["left_arm", "right_arm"]][arms]


def _bare(text: str) -> str:
    """A prompt as the repertoire lists it: with no subject, and no length."""
    return wording.without_subject(words.split(_FOR.sub("", text).lower().rstrip(".! "))[0])
