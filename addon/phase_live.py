"""Following a slider or a phase key as it moves: a quick edit at once, and the full one when it comes to rest."""

import time
from dataclasses import dataclass, field
from typing import Any

import bpy

from . import actions, areas, armature, backend, phase
from .errors import UserError, sentence
from .status import show, status

POLL_SECONDS = 0.004
REST_SECONDS = 0.06


@dataclass
class _Live:
    rigs: set[int] = field(default_factory=set)
    """The session_uid of each armature that may be out of date."""
    flying: tuple[int, int, Any, Any] | None = None
    moved: float = 0.0
    refused: bytes = b""


_live = _Live()


def follow(rig: Any) -> None:
    """The sliders show the current Action's own settings."""
    sliders, stored = rig.kinescore.phase, phase.state(action := actions.current(rig))
    if stored and (stored["sliders"] != sliders.numbers() or not sliders.following):
        sliders.set(stored["sliders"])
        sliders.following = True
    elif action and not stored and sliders.following:
        sliders.set()
        sliders.following = False


def slid(rig: Any) -> None:
    if phase.state(action := actions.current(rig)):
        phase.note(action, sliders=rig.kinescore.phase.numbers())
    if action and bpy.app.background:  # where timers never run
        phase.update(rig, armature.frame_rate(bpy.context.scene))
    elif action:
        rig.kinescore.phase.following = bool(phase.state(action))
        _wake(rig)


def _wake(rig: Any) -> None:
    _live.rigs.add(rig.session_uid)
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


@bpy.app.handlers.persistent
def changed(scene: Any, depsgraph: Any) -> None:
    """Edits to keyframes reach no other hook. Our own keys come here too, and are found to be up to date."""
    if depsgraph.id_type_updated("ACTION") or depsgraph.id_type_updated("OBJECT"):
        for rig in (each for each in scene.objects if each.type == "ARMATURE" and each.is_editable):
            follow(rig)
            if (rig.kinescore.phase.following or not rig.kinescore.phase.at_rest) and not bpy.app.background:
                _wake(rig)


def _tick() -> float | None:
    try:
        if _live.flying is None or _land():
            _ask()
    except UserError as error:
        _live.rigs.clear()
        show(sentence(error), failed=True)
    return POLL_SECONDS if _live.flying or _live.rigs else None


def _land() -> bool:
    assert _live.flying is not None
    rig_uid, action_uid, asked, reply = _live.flying
    if not reply.done():
        return False
    _live.flying, _live.refused = None, asked[1].tobytes()
    answer, rig = backend.wait(reply), armature.find(rig_uid)
    _live.refused = b""
    if (action := actions.current(rig)) is not None and action.session_uid == action_uid:
        phase.apply(rig, action, asked[0], asked[1], answer)
        if status.failed:
            show("")
        status.phase_notes = " ".join(f"{sentence(note)}." for note in answer["notes"])
        areas.redraw()
    return True


def _ask() -> None:
    rig: Any
    for rig in (each for each in bpy.data.objects if each.session_uid in _live.rigs):
        if actions.current(rig) and not rig.kinescore.phase.at_rest and status.job is None:
            phase.begin(rig, armature.frame_rate(bpy.context.scene))
        if not (stored := phase.state(action := actions.current(rig))) or rig.mode == "EDIT":
            continue
        if asked := phase.request(rig, action, full=False):
            _live.moved = time.monotonic()
        elif not stored["full"] and (time.monotonic() - _live.moved < REST_SECONDS or armature.dragging()):
            return
        elif not stored["full"]:
            asked = phase.request(rig, action, full=True)
        if asked and asked[1].tobytes() != _live.refused:
            _live.flying = rig.session_uid, action.session_uid, asked, backend.client().submit(asked[0])
            return
    _live.rigs.clear()


def stop() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    vars(_live).update(vars(_Live()))
