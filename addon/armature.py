"""Finding the armature that the artist means."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .errors import UserError

_DRAGS = ("TRANSFORM_OT", "KINESCORE_OT_drag_strip")
_last_uid = 0


def active(context: Any) -> Any:
    """The active armature, or the one that deforms the active mesh, or whose score the active object is in."""
    global _last_uid
    chosen = context.view_layer.objects.active
    if chosen is None:
        return None
    if chosen.type == "ARMATURE":
        rig = getattr(chosen.data, "rigify_target_rig", None) or chosen  # a metarig only describes its rig
    elif (rig := chosen.find_armature()) is None:
        led = [each for each in context.scene.objects if each.type == "ARMATURE" and _leads(chosen, each)]
        rig = max(led, key=lambda each: each.session_uid == _last_uid, default=None)
    _last_uid = rig.session_uid if rig else _last_uid
    return rig


def _leads(thing: Any, rig: Any) -> bool:
    direction = rig.kinescore.direction
    return thing == direction.curve or any(item.target == thing for item in (*direction.waypoints, *direction.pins))


def required(context: Any) -> Any:
    if (rig := active(context)) is None:
        raise UserError("no armature is active: select one, or press Add Character")
    return rig


def find(session_uid: int) -> Any:
    """Undo leaves references to objects dangling, and names can change, but this number lasts."""
    for candidate in bpy.data.objects:
        if candidate.session_uid == session_uid and candidate.users_scene:
            return candidate
    raise UserError("the armature was deleted while its motion was being made")


def dressed(rig: Any) -> list[Any]:
    """The meshes that it deforms or carries."""
    carried = set(rig.children_recursive)
    return [
        each for each in bpy.data.objects if each.type == "MESH" and (each in carried or each.find_armature() == rig)
    ]


@contextmanager
def alone(rig: Any) -> Iterator[None]:
    """Selected and active, in Object Mode. The artist's active object, selection and mode come back afterwards."""
    context: Any = bpy.context
    objects = context.view_layer.objects
    previous, selected = objects.active, list(objects.selected)
    mode: Any = previous.mode if previous else "OBJECT"

    def select(chosen: list[Any], active: Any) -> None:
        for each in [*objects.selected, *chosen]:
            each.select_set(each in chosen)
        objects.active = active

    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    select([rig], rig)
    try:
        yield
    finally:
        select(selected, previous)
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)


def frame_rate(scene: Any) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def dragging() -> bool:
    windows = bpy.data.window_managers[0].windows
    return any(other.bl_idname.startswith(_DRAGS) for window in windows for other in window.modal_operators)
