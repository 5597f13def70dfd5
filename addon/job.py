"""One request for a take, from the artist's click to the baked Action."""

import time
from typing import Any

import bpy
import numpy as np

from . import actions, armature, asking, backend, character, describing, phase, scores, shelf, takes
from .errors import UserError, sentence


class Job:
    """It holds no reference into the scene, which the artist may change or undo while the backend works."""

    def __init__(self, context: Any, op: str) -> None:
        rig = armature.required(context)
        self._uid, self._started, self._op = rig.session_uid, time.monotonic(), op
        shelf.stop_comparing(context.scene)
        self._asked = asking.ask(context, rig, op)
        self._score = rig.kinescore.to_score(self._asked.request["score"]["fps"])
        self._panel = scores.remembered(context, rig, self._score)
        self._reply = backend.client().submit(self._asked.request)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> float:
        return self._reply.progress

    @property
    def ready(self) -> bool:
        return self._reply.done() or self.seconds > backend.PATIENCE

    def cancel(self) -> None:
        self._reply.cancel()

    def finish(self, context: Any) -> str:
        """Wait for the reply and bake it. Whatever can fail comes before the first change. Returns the status."""
        reply = backend.wait(self._reply, max(backend.PATIENCE - self.seconds, 0))
        rig, asked, request = armature.find(self._uid), self._asked, self._asked.request
        now, reshape = describing.describe(rig), request.get("reshape")
        same = all(np.array_equal(now[key], request[key]) for key in ("bones", "rest", "modes", "map"))
        source = next((action for action in bpy.data.actions if action.session_uid == asked.source), None)
        if (
            not same
            or (reshape and not character.may_reshape(rig))
            or (asked.source and source != actions.current(rig))
        ):
            raise UserError(f"{rig.name} was changed while its motion was being made; try again")
        if armature.frame_rate(context.scene) != self._score["fps"]:
            raise UserError("the scene's frame rate was changed while the motion was being made; try again")

        notes = [asked.note]
        if reshape:
            character.reshape(rig, reply["blend"])
        elif reply["take"]["attributes"] and rig.kinescore.reshape and character.is_mannequin(rig) and not source:
            notes.append(f"The character keeps its shape, since {character.why_fixed(rig)}.")
        previous = actions.current(rig)
        if previous is not None and takes.record(previous) is None:
            notes.append(f"Your Action {previous.name} is kept in the file.")
        reply["take"] |= {"panel": self._panel, "blend": character.shares(rig)}
        takes.bake(rig, reply, asked.first_frame, source, phase.strip)
        sliders = rig.kinescore.phase
        sliders.following = False
        if source is not None:  # its phase edits are now part of the motion
            sliders.set()
        elif not sliders.at_rest:
            try:
                notes += [f"{sentence(note)}." for note in phase.update(rig, self._score["fps"])]
            except UserError as error:
                notes.append(f"The phase sliders could not be applied: {error}.")
        if (
            self._op != "restyle"
            and not armature.dragging()
            and rig.kinescore.to_score(self._score["fps"]) == self._score
        ):
            rig.kinescore.show_plan(self._score, reply["take"]["score"], asked.later)
        notes += [f'The model has learnt nothing like "{prompt}".' for prompt, _ in reply["take"]["unfamiliar"]]
        frames = len(reply["transforms"])
        context.scene.frame_end = max(context.scene.frame_end, asked.first_frame + frames - 1)
        if asked.first_frame < context.scene.frame_start:
            notes.append(f"It starts on frame {asked.first_frame}, before the scene does.")
        context.view_layer.update()
        return " ".join(filter(None, [f"{frames} frames in {self.seconds:.2f} s on {reply['device']}.", *notes]))
