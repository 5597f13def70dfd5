"""The operators that make a take. A click leaves Blender responsive; a script's call blocks until the take is baked."""

from typing import Any

import bpy
from bpy.props import IntProperty

from . import armature, phase_live, takes
from .errors import UserError, sentence
from .job import Job
from .properties import MAX_SEED
from .status import show, status

POLL_SECONDS = 0.01


def cancel() -> None:
    if status.job is not None:
        status.job.cancel()
        show("Cancelled.")


@bpy.app.handlers.persistent
def forget(*_: Any) -> None:
    """The last message is about a file that is no longer open."""
    status.message = ""
    phase_live.stop()
    bpy.data.window_managers[0].kinescore_live = False  # type: ignore[attr-defined]


class _MakeTake(bpy.types.Operator):
    bl_options = {"UNDO"}
    request: str
    _job: Job
    _count = 1

    def _start(self, context: Any) -> None:
        cancel()
        self._job = Job(context, self.request)
        show("Working…", self._job)

    def _fail(self, error: UserError) -> set[Any]:
        show(sentence(error), failed=True)
        self.report({"ERROR"}, status.message)
        return {"CANCELLED"}

    def _finish(self, context: Any) -> set[Any]:
        status.job = None
        try:
            show(self._job.finish(context))
        except UserError as error:
            return self._fail(error)
        return {"FINISHED"}

    def execute(self, context: Any) -> set[Any]:
        for _ in range(self._count):
            try:
                self._start(context)
            except UserError as error:
                return self._fail(error)
            if self._finish(context) != {"FINISHED"}:
                return {"CANCELLED"}
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._made = 0
        try:
            self._start(context)
        except UserError as error:
            return self._fail(error)
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if status.job is not self._job:
            self.cancel(context)
            return {"FINISHED" if self._made else "CANCELLED", "PASS_THROUGH"}
        # Baking in the middle of a drag would put its undo step inside the drag's.
        if event.type == "TIMER" and self._job.progress and context.area:
            context.area.tag_redraw()
        if event.type != "TIMER" or not self._job.ready or armature.dragging():
            return {"PASS_THROUGH"}
        self._made += (baked := self._finish(context) == {"FINISHED"})
        try:
            if baked and self._made < self._count:
                self._start(context)
                return {"PASS_THROUGH"}
        except UserError as error:
            self._fail(error)
        context.window_manager.event_timer_remove(self._timer)
        return {"FINISHED" if self._made else "CANCELLED"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when the window closes or another file opens."""
        context.window_manager.event_timer_remove(self._timer)
        if status.job is self._job:
            cancel()


class Generate(_MakeTake):
    """Make a take of the score, as a new Action on the active armature"""

    bl_idname, bl_label, request = "kinescore.generate", "Generate", "generate"


class Variations(_MakeTake):
    """Make several takes of the score, each with the next seed"""

    bl_idname, bl_label, request = "kinescore.variations", "Variations", "generate"
    count: IntProperty(name="Count", description="How many takes to make", default=4, min=1, max=32)

    @property
    def _count(self) -> int:  # type: ignore[override]
        return int(self.count)

    def _start(self, context: Any) -> None:
        score = armature.required(context).kinescore
        records = [takes.record(item.action) or {} for item in score.takes]
        fps = armature.frame_rate(context.scene)
        while any(record.get("panel", {}).get("score") == score.to_score(fps) for record in records):
            score.seed = (score.seed + 1) % MAX_SEED
        super()._start(context)


class Restyle(_MakeTake):
    """Perform the current take again, step for step, as the person set here. The result is a new Action"""

    bl_idname, bl_label, request = "kinescore.restyle", "Restyle Take", "restyle"


class Redo(_MakeTake):
    """Make these frames of the current Action anew, or only these parts, from the score. The result is a new Action"""

    bl_idname, bl_label, request = "kinescore.redo", "Redo", "redo"


class Extend(_MakeTake):
    """Add the score's motion before or after the current Action. The result is a new Action"""

    bl_idname, bl_label, request = "kinescore.extend", "Extend", "extend"


class Bridge(_MakeTake):
    """Lead from the current Action into another, by the score's motion. The result is a new Action"""

    bl_idname, bl_label, request = "kinescore.bridge", "Bridge", "bridge"


class Cancel(bpy.types.Operator):
    """Stop making the take, and leave the scene as it is"""

    bl_idname, bl_label = "kinescore.cancel", "Cancel"

    def execute(self, context: Any) -> set[Any]:
        cancel()
        return {"FINISHED"}


CLASSES = (Generate, Variations, Restyle, Redo, Extend, Bridge, Cancel)
