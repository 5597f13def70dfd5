"""Live: the take is made anew whenever its score changes, even in the middle of a drag or while it plays.

A timer makes no undo step, so all the takes of one drag belong to that drag's.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy

from . import actions, armature, backend, scores, takes
from .errors import UserError, sentence
from .job import Job
from .status import show, status

POLL_SECONDS, IDLE_SECONDS = 0.004, 0.02


@dataclass
class _Live:
    seen: tuple[int, int] | None = None
    """The armature, and its score as it was last looked at."""
    job: Job | None = None
    made: dict[int, int] = field(default_factory=dict)
    """The checksums of the last update's Actions, by their session_uid."""


_live = _Live()


def switched(manager: Any, context: Any) -> None:
    stop()
    if manager.kinescore_live:
        backend.warm_up()
        bpy.app.timers.register(tick)


def stop() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    if _live.job is not None:
        _live.job.cancel()
    vars(_live).update(vars(_Live()))


def tick() -> float:
    context: Any = bpy.context
    try:
        if _live.job is not None and (status.job is not None or _live.job.ready):
            _land(context)
        if _live.job is None and status.job is None and (rig := armature.active(context)) and rig.mode != "EDIT":
            _ask(context, rig)
    except UserError as error:
        show(sentence(error), failed=True)
    return POLL_SECONDS if _live.job else IDLE_SECONDS


def _ask(context: Any, rig: Any) -> None:
    before, _live.seen = _live.seen, (rig.session_uid, mark := scores.signature(context, rig))
    changed = before is None or (before[0] == rig.session_uid and before[1] != mark)
    record = takes.record(actions.current(rig)) or {}
    if changed and record.get("panel", {}).get("signature") != mark:
        _live.job = Job(context, "generate")


def _land(context: Any) -> None:
    job, _live.job = _live.job, None
    assert job is not None
    rig = armature.active(context)
    if status.job is not None or rig is None or _live.seen is None or rig.session_uid != _live.seen[0]:
        job.cancel()
        return
    listed = {each.session_uid for each in bpy.data.actions}
    show(job.finish(context))
    made = [item.action for item in rig.kinescore.takes if item.action.session_uid not in listed]
    old, _live.made = _live.made, {action.session_uid: takes.checksum(action) for action in made}
    for action in [item.action for item in rig.kinescore.takes if item.action.session_uid in old]:
        if takes.is_spare(rig, action, old[action.session_uid]):
            takes.remove(rig, action)
