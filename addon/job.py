"""One request for a take, from the artist's click to the baked Action."""

import time
from typing import Any

import numpy as np

from ..backend.kinescore.wire import Message
from . import armature, backend, character, takes
from .errors import UserError


class Job:
    """It holds no reference into the scene, which the artist may change or undo while the backend works."""

    def __init__(self, context: Any, op: str) -> None:
        rig = armature.required(context)
        self._uid, self._started = rig.session_uid, time.monotonic()
        self._first_frame, self._note = context.scene.frame_start, ""
        self._request: Message = {"op": op, **armature.describe(rig), "reshape": self._may_reshape(rig)}
        self._request["score"] = rig.kinescore.to_score(armature.frame_rate(context.scene))
        if op == "restyle":
            self._request |= takes.stored(rig) | {"keep_timing": rig.kinescore.keep_timing}
            self._first_frame = round(takes.current(rig).curve_frame_range[0])
            if not takes.is_untouched(takes.current(rig)):
                self._note = f"Your edits stay in {takes.current(rig).name}, and are not in the restyled take."
        self._reply = backend.client().submit(self._request)

    @staticmethod
    def _may_reshape(rig: Any) -> bool:
        return bool(rig.kinescore.reshape and character.is_mannequin(rig) and not character.why_fixed(rig))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def ready(self) -> bool:
        return self._reply.done() or self.seconds > backend.PATIENCE

    def cancel(self) -> None:
        self._reply.cancel()

    def finish(self, context: Any) -> str:
        """Wait for the reply and bake it. Whatever can fail comes before the first change. Returns the status."""
        reply = backend.wait(self._reply, max(backend.PATIENCE - self.seconds, 0))
        rig, asked = armature.find(self._uid), self._request
        now = armature.describe(rig)
        same = now["bones"] == asked["bones"] and np.array_equal(now["rest"], asked["rest"])
        if not same or (asked["reshape"] and not self._may_reshape(rig)):
            raise UserError(f"{rig.name} was changed while its motion was being made; try again")
        if armature.frame_rate(context.scene) != asked["score"]["fps"]:
            raise UserError("the scene's frame rate was changed while the motion was being made; try again")
        takes.check_bones(rig, reply["bones"])

        notes = [self._note]
        if asked["reshape"]:
            character.reshape(rig, reply["blend"])
        elif reply["take"]["attributes"] and rig.kinescore.reshape and character.is_mannequin(rig):
            notes.append(f"The character keeps its shape, since {character.why_fixed(rig)}.")
        previous = takes.current(rig)
        if previous is not None and takes.record(previous) is None:
            notes.append(f"Your Action {previous.name} is kept in the file.")
        takes.bake(rig, reply, self._first_frame)
        if asked["op"] == "generate" and rig.kinescore.to_score(asked["score"]["fps"]) == asked["score"]:
            rig.kinescore.show_plan(asked["score"], reply["take"]["score"])
        notes += [f'The model has learnt nothing like "{prompt}".' for prompt, _ in reply["take"]["unfamiliar"]]
        frames = len(reply["location"])
        context.scene.frame_end = max(context.scene.frame_end, self._first_frame + frames - 1)
        context.view_layer.update()
        return " ".join(filter(None, [f"{frames} frames in {self.seconds:.2f} s on {reply['device']}.", *notes]))
