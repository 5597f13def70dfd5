"""Finding the armature that the artist means."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .errors import UserError

_DRAGS = ("TRANSFORM_OT", "KINESCORE_OT_drag_strip")


def active(context: Any) -> Any:
    """The active armature, or the one that deforms the active mesh, or None."""
    chosen = context.view_layer.objects.active
    if chosen is not None and chosen.type == "MESH":
        return chosen.find_armature()
    if chosen is None or chosen.type != "ARMATURE":
        return None
    return getattr(chosen.data, "rigify_target_rig", None) or chosen  # a metarig only describes its rig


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
