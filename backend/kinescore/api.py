"""The one pipeline that the panel, the command line and Python programs all run."""

import copy
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinescore import checks, knobs
from kinescore.body.attributes import Attributes
from kinescore.body.person import Person
from kinescore.direction import Direction, Hand
from kinescore.errors import Cancelled, KinescoreError
from kinescore.motion import bvh
from kinescore.motion.features import FPS
from kinescore.motion.floor import level
from kinescore.motion.footlock import plant
from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import Skeleton
from kinescore.nets.adapter import Adapter
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.runtime import Networks
from kinescore.phase.editing import Editor
from kinescore.phase.rhythm import Rhythm, driven_by
from kinescore.pipeline import editing, prompts
from kinescore.pipeline.marks import Marks, frames_of
from kinescore.pipeline.performing import perform
from kinescore.pipeline.planning import Planner
from kinescore.pipeline.repertoire import Repertoire
from kinescore.pipeline.restyling import in_manner
from kinescore.pipeline.take import Performance, Take
from kinescore.pipeline.text import BUNDLED, REPOSITORY, TextEncoder
from kinescore.score import DURATIONS, RATES, Score

Asked = Score | dict[str, Any] | str
Sources = Mapping[str, Take | Motion]
AnyPath = str | PathLike[str]
_LOG = logging.getLogger("kinescore")


class Kinescore:
    """A loaded model. `model` and `text_encoder` are folders; by default, the shipped one and the hub's."""

    def __init__(
        self,
        model: AnyPath | None = None,
        text_encoder: AnyPath | None = None,
        device: str = "auto",
        adapter: AnyPath | None = None,
    ) -> None:
        folder = Path(model or SHIPPED_MODEL)
        self._base = self._networks = Networks(folder, device)
        own = next((each for each in (folder / BUNDLED, SHIPPED_MODEL / BUNDLED) if each.is_dir()), None)
        encoder = TextEncoder(Path(text_encoder) if text_encoder else own)
        signature, expected = encoder.signature(), self._networks.text_check
        if signature.shape != expected.shape or signature @ expected < 0.98:
            raise KinescoreError(f"the text encoder is not the one that the model was trained with ({REPOSITORY})")
        self._words, self._known = lru_cache(1024)(lambda text: encoder([text])[0]), Repertoire.load(folder)
        self._planner = Planner(self._known, self._words)
        if adapter:
            vars(self).update(vars(self.adapted(adapter)))

    def adapted(self, adapter: AnyPath) -> "Kinescore":
        """The same loaded model, with an adapter from `kinescore finetune` in place of any that it has."""
        loaded, adapted = Adapter.load(Path(adapter)), copy.copy(self)
        adapted._networks = self._base.adapted(loaded)
        adapted._planner = Planner(self._known + loaded.repertoire, self._words)
        return adapted

    @property
    def device(self) -> str:
        return self._networks.device

    @property
    def name(self) -> str:
        """Differs whenever the same score could give other bytes."""
        return f"{self._networks.hash} in {self._networks.runtime} on {self.device}"

    def plan(self, score: Asked, *, sources: Sources | None = None, **changes: Any) -> Score:
        """A sentence or a score as it would be performed: checked, with its duration and its steps as blocks."""
        return self._planned(score, sources, changes)[0]

    def _planned(
        self, asked: Asked, sources: Sources | None, changes: dict[str, Any]
    ) -> tuple[Score, dict[str, Motion]]:
        given = asked.to_dict() if isinstance(asked, Score) else {"text": asked} if isinstance(asked, str) else asked
        score, named = Score.parse(given, changes), dict(sources or {})
        if not (clips := score.direction.clips):
            return self._planner.plan(score), {}
        found = {clip.source: named.get(clip.source) or bvh.read(Path(clip.source), own_body=True) for clip in clips}
        motions = {name: each.motion if isinstance(each, Take) else each for name, each in found.items()}
        score = replace(score, fps=score.fps or min(round(motions[clips[0].source].fps, 3), RATES[1]))
        ends = [(round(c.start * score.fps) + frames_of(motions[c.source], score.fps)) / score.fps for c in clips]
        plan = score.to_dict() | {"duration": score.duration or max(*ends, score.last_end)}
        score = Score.parse({"start": {"position": [0, level(motions[clips[0].source]), 0]}} | plan)
        span = max(zip([0, *ends], [*(clip.start for clip in clips), score.duration], strict=True), key=np.diff)
        if (redo := score.direction.redo) and redo.start < min(redo.end, score.duration):
            span = redo.start, min(redo.end, score.duration)
        return self._planner.plan(score, span), motions  # the sentence is about the frames that are made

    def generate(
        self,
        score: Asked,
        *,
        sources: Sources | None = None,
        body: Skeleton | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        progress: Callable[[float], None] = lambda _: None,
        **changes: Any,
    ) -> Take:
        """A take of a sentence or a score. Keywords replace the score's keys, as in `seed=2`.

        `sources` gives clips by name, in place of files. Between steps, `progress` is told the share that is done,
        and Cancelled is raised if `cancelled` says yes.
        """

        def report(done: float) -> None:
            if cancelled():
                raise Cancelled
            progress(done)

        score, motions = self._planned(score, sources, changes)
        plain, person = prompts.cast(score)
        unfamiliar = tuple(self._planner.unfamiliar(score))
        for prompt, nearest in unfamiliar:
            _LOG.warning('the model has learnt nothing like "%s"; the nearest is: %s', prompt, "; ".join(nearest))
        body = body or next((motion.skeleton for motion in motions.values()), person.skeleton)
        marks = Marks.of(score.direction, score.duration, score.fps, body, motions)
        in_steps = len(self._planner.steps(score.text)) > 1
        performance, marks = perform(self._networks, self._words, plain, in_steps, person, marks, report)
        take = Take(performance, performance, person, marks, self._networks.hash, score, unfamiliar)
        if score.direction.steers:
            _ = take.motion  # so that a mark that cannot be hit is refused here
        return self.rephase(take, knobs.to_dict(score.phase)) if score.phase else take

    def generate_together(self, scores: Sequence[Asked]) -> list[Take | KinescoreError]:
        """Each score's take, or why it has none. Those of one length share the generator's passes, as suits a GPU."""
        together = copy.copy(self)
        together._networks, batcher = self._networks.batched(len(scores))

        def one(score: Asked) -> Take | KinescoreError:
            try:
                return together.generate(score)
            except KinescoreError as error:
                return error
            finally:
                batcher.leave()

        with ThreadPoolExecutor(len(scores) or 1) as threads:
            return list(threads.map(one, scores))

    def editor(self, motion: Motion, direction: Direction | None = None) -> Editor:
        """For many edits of one motion's phase."""
        return Editor(self._networks, motion, direction)

    def phase(self, take: Take) -> dict[str, Rhythm]:
        """Each part's amplitude, frequency, shift and offset over time."""
        return self.editor(take.motion).reading.parts

    def rephase(self, take: Take, phase: dict[str, Any] | Take) -> Take:
        """The take with other phase knobs in place of its own, or with the rhythm of another take."""
        editor = self.editor(take.unedited, take.marks.direction)
        if isinstance(phase, Take):
            phase = driven_by(editor.reading.parts, self.phase(phase), editor.direction.loop)
        turned = knobs.parse(phase)
        for note in editor.notes(turned):
            _LOG.warning(note)
        edited = replace(take, score=take.score and replace(take.score, phase=turned), edited=editor.edit(turned))
        vars(edited)["unedited"] = take.unedited
        return edited

    def redo(
        self, take: Take, start: float = 0, end: float | None = None, parts: Iterable[str] = (), **changes: Any
    ) -> Take:
        """The take with a span of seconds, or only some parts in it, made anew. All else is exactly as it was."""
        return self.generate(
            editing.redo(take, start, end, list(parts), "text" in changes), sources={editing.FIRST: take}, **changes
        )

    def extend(self, take: Take, text: str = "", *, before: float = 0, after: float = 0, **changes: Any) -> Take:
        """The take with more seconds at either end."""
        before, after = (
            checks.number(*named, 0, DURATIONS[1], "seconds") for named in (("before", before), ("after", after))
        )
        return self.generate(editing.extend(take, text, before, after), sources={editing.FIRST: take}, **changes)

    def bridge(
        self, first: Take, second: Take, text: str = "", *, seconds: float = 1.5, align: bool = True, **changes: Any
    ) -> Take:
        """One take, some new seconds, then the other. With `align`, that is moved to where the new seconds lead."""
        score = editing.bridge(first, second, text, checks.number("seconds", seconds, 0, DURATIONS[1]), align)
        return self.generate(score, sources={editing.FIRST: first, editing.SECOND: second}, **changes)

    def load(self, path: AnyPath, attributes: dict[str, Any] | None = None) -> Take:
        """A BVH file as a take. `attributes` are its performer's, where they are known."""
        person, motion = Person.of(Attributes.parse(attributes or {})), bvh.read(Path(path))
        seconds = len(motion) / motion.fps
        if seconds > DURATIONS[1]:
            raise KinescoreError(f"{path} lasts {seconds:.0f} s; the limit is {DURATIONS[1]} s")
        rate = FPS * person.tempo
        performance = Performance(plant(motion.resampled(rate, math.ceil(seconds * rate))), person.manner, seconds)
        marks = Marks.of(Direction(), seconds, min(round(motion.fps, 3), RATES[1]), person.skeleton)
        return Take(performance, performance, person, marks, self._networks.hash)

    def restyle(
        self,
        take: Take,
        attributes: dict[str, Any] | Person,
        *,
        keep_timing: bool = False,
        fps: float | None = None,
        body: Skeleton | None = None,
    ) -> Take:
        """The same movements by another person.

        An age or a gender that is not named stays as it is; with nothing named, the person is the standard one.
        Every step is kept, so the take gets shorter or longer with their tempo, unless `keep_timing`.
        """
        fps = checks.number("fps", take.fps if fps is None else fps, *RATES)
        direction = take.score.direction if take.score else Direction()
        if direction.has_marks:
            raise KinescoreError(
                "the same steps by another person would miss the take's path, key poses or pins; "
                "generate it again with that person"
            )
        if isinstance(attributes, Person):
            person = attributes
        else:
            asked, was = Attributes.parse(attributes).to_dict(), take.person.attributes
            person = Person.of(replace(Attributes(was.age, was.gender), **asked)) if asked else Person()
        original = take.original
        rate = original.motion.fps if keep_timing else FPS * person.tempo
        motion, slower = replace(original.motion, fps=rate), original.motion.fps / rate
        if person.manner != original.manner:
            motion = in_manner(self._networks, motion, original.manner, person.manner)
        performance = Performance(motion, person.manner, original.seconds * slower)
        hands = {
            side: [Hand(h.start * slower, h.end * slower, h.pose) for h in poses]
            for side, poses in direction.hands.items()
        }
        marks = Marks.of(
            replace(direction, hands=hands, clips=[], redo=None), performance.seconds, fps, body or person.skeleton
        )
        styled = Take(performance, original, person, marks, self._networks.hash, take.score, take.unfamiliar)
        turned = take.score.phase if take.score else {}
        return self.rephase(styled, knobs.to_dict(turned, slower)) if turned else styled
