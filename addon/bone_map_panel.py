"""The sidebar's Bone Map section, and its buttons."""

from pathlib import Path
from typing import Any

import bpy

from ..backend.kinescore import files
from ..backend.kinescore.motion.skeleton import FINGERS, NAMES
from ..backend.kinescore.rigs.mapping import NEEDED
from . import armature, bone_map, describing
from .errors import UserError, reported
from .file_operators import Loading, Saving
from .panel import Section, paragraph

_ORDER = ["pelvis", "spine1", "spine2", "spine3", "neck", "head"]
_ORDER += [name for side in ("left", "right") for name in NAMES if name.startswith(side)]


def _names(rig: Any, own_map: bool) -> tuple[str, dict[str, str]]:
    mapped = describing.bone_map(rig, own_map)
    return mapped.family.name, {joint: mapped.names[bone] for joint, bone in mapped.bones.items()}


class EditMap(bpy.types.Operator):
    """List the bone that was found for each joint, for you to check or correct"""

    bl_idname, bl_label, bl_options = "kinescore.edit_map", "Show and Edit", {"UNDO"}

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig = armature.required(context)
        try:
            family, bones = _names(rig, own_map=True)
            self.report({"INFO"}, f"{len(bones)} bones of {rig.name} are mapped, by {family}")
        except UserError as error:
            bones = {entry.name: entry.bone for entry in rig.kinescore.bones}
            self.report({"WARNING"}, f"No bones were mapped: {error}")
        bone_map.fill(rig, bones)
        return {"FINISHED"}


class ForgetMap(bpy.types.Operator):
    """Drop this map, and have the bones found automatically again"""

    bl_idname, bl_label, bl_options = "kinescore.forget_map", "Automatic", {"UNDO"}

    @reported
    def execute(self, context: Any) -> set[Any]:
        armature.required(context).kinescore.bones.clear()
        return {"FINISHED"}


class LoadMap(Loading, bpy.types.Operator):
    """Use a saved bone map on the active armature"""

    bl_idname, bl_label = "kinescore.load_map", "Load Bone Map"

    def load(self, context: Any, rig: Any, text: str) -> None:
        bone_map.fill(rig, bone_map.decode(rig, text))


class SaveMap(Saving, bpy.types.Operator):
    """Save the active armature's bone map, for other characters with the same bones"""

    bl_idname, bl_label, ending = "kinescore.save_map", "Save Bone Map", "-bones"

    def save(self, context: Any, rig: Any, path: Path) -> None:
        files.write_bytes(path, bone_map.encode(_names(rig, own_map=True)[1]).encode())


class KINESCORE_PT_bones(Section):
    bl_label, bl_options = "Bone Map", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, armature.active(context)
        entries = dict(rig.kinescore.bones.items())
        row = layout.row(align=True)
        row.operator("kinescore.forget_map" if entries else "kinescore.edit_map", icon="BONE_DATA")
        row.operator("kinescore.load_map", text="", icon="FILE_FOLDER")
        row.operator("kinescore.save_map", text="", icon="FILE_TICK")
        if not entries:
            paragraph(layout, context, "The bones are found automatically.")
            return
        header, hands = None, layout.column(align=True)
        for joint in (name for name in (*_ORDER, *FINGERS) if name in entries):
            if joint in FINGERS and header is None:
                header, hands = layout.panel("KINESCORE_fingers", default_closed=True)
                header.label(text="Fingers")
            if hands:
                row = hands.split(factor=0.42, align=True)
                row.label(text=joint.replace("left_", "L ").replace("right_", "R ").title(), translate=False)
                row.alert = joint in NEEDED and not entries[joint].bone
                row.prop_search(entries[joint], "bone", rig.data, "bones", text="")


CLASSES = (EditMap, ForgetMap, LoadMap, SaveMap, KINESCORE_PT_bones)
