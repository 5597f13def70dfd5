"""Finding the armature that the artist means, and describing it to the backend."""

from typing import Any

import bpy
import numpy as np

from ..backend.kinescore.wire import Message
from .errors import UserError


def active(context: Any) -> Any:
    """The active armature, or the one that deforms the active mesh, or None."""
    chosen = context.view_layer.objects.active
    if chosen is not None and chosen.type == "MESH":
        return chosen.find_armature()
    return chosen if chosen is not None and chosen.type == "ARMATURE" else None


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


def describe(rig: Any) -> Message:
    """Its bones' names, parents, rest matrices and rotation modes. Refuses a rig that cannot take an Action now."""
    if not rig.is_editable:
        raise UserError(f"{rig.name} is linked from another file; make a library override of it")
    if rig.mode == "EDIT":
        raise UserError(f"{rig.name} is in Edit Mode; leave it first")
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise UserError(f"an NLA strip of {rig.name} is being tweaked; leave Tweak Mode first")
    bones = rig.data.bones
    index = {bone.name: number for number, bone in enumerate(bones)}
    return {
        "bones": list(index),
        "parents": [index[bone.parent.name] if bone.parent else -1 for bone in bones],
        "rest": np.array([bone.matrix_local for bone in bones], np.float32).reshape(-1, 4, 4),
        "modes": [rig.pose.bones[name].rotation_mode for name in index],
        "metres": rig.matrix_world.median_scale or 1,
    }


def frame_rate(scene: Any) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def dragging() -> bool:
    windows = bpy.data.window_managers[0].windows
    return any(other.bl_idname.startswith("TRANSFORM_OT") for window in windows for other in window.modal_operators)
