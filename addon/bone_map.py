"""The artist's own bone map: kept on the armature, and saved to a file for other characters of its kind."""

import json
from typing import Any

import bpy
from bpy.props import StringProperty

from ..backend.kinescore.rigs.mapping import MAPPED
from .direction_properties import FIXED
from .errors import UserError

VERSION = 1


class MappedBone(bpy.types.PropertyGroup):
    bone: StringProperty(
        name="Bone", description="The bone that is this joint. Leave it empty if there is none", **FIXED
    )


def fill(rig: Any, bones: dict[str, str]) -> None:
    rig.kinescore.bones.clear()
    for joint in MAPPED:
        entry = rig.kinescore.bones.add()
        entry.name, entry.bone = joint, bones.get(joint, "")


def encode(bones: dict[str, str]) -> str:
    return json.dumps({"version": VERSION, "bones": bones}, indent=1, ensure_ascii=False) + "\n"


def decode(rig: Any, text: str) -> dict[str, str]:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not valid JSON: {error}") from None
    if not isinstance(stored, dict) or not isinstance(bones := stored.get("bones"), dict):
        raise UserError('it is not a bone map, which has "bones"')
    if stored.get("version", VERSION) != VERSION:
        raise UserError(f"it is of another version than {VERSION}, which this Kinescore reads")
    for joint, bone in bones.items():
        if joint not in MAPPED:
            raise UserError(f"there is no joint called {joint[:60]}")
        if bone and (not isinstance(bone, str) or bone not in rig.data.bones.keys()):  # noqa: SIM118
            raise UserError(f"{rig.name} has no bone {str(bone)[:60]} for {joint}")
    return {joint: bone for joint, bone in bones.items() if bone}


CLASSES = (MappedBone,)
