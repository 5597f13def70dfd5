"""The Kinescore tab of the 3D viewport's sidebar. Drawing only reads properties."""

import textwrap
from typing import Any

import bpy

from . import actions, armature, character, smpl_body, takes
from .properties import ATTRIBUTES
from .status import status

_PIXELS_TO_A_LETTER = 7.3


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    width = context.region.width / context.preferences.system.ui_scale - 60
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(width / _PIXELS_TO_A_LETTER * 1.15), 12)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def _optional(layout: Any, score: Any, name: str, otherwise: str) -> None:
    row = layout.row(align=True)
    row.prop(score, f"use_{name}", text="")
    if getattr(score, f"use_{name}"):
        row.prop(score, name, slider=name in ATTRIBUTES)
    else:
        row.label(text=f"{name.title()}: {otherwise}", translate=False)


class _Sidebar(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Kinescore"
    layout: Any


class KINESCORE_PT_score(_Sidebar):
    bl_label = "Kinescore"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, armature.active(context)
        row = layout.row(align=True)
        row.operator("kinescore.add_character", icon="OUTLINER_OB_ARMATURE")
        row.operator("kinescore.add_smpl", text="", icon="MESH_DATA")
        row = layout.row(align=True)
        row.operator_menu_enum("kinescore.load_example", "example", icon="PRESET")
        if rig is None:
            paragraph(layout, context, "Add a character, or select your own, to give it a score.")
        else:
            row.operator("kinescore.load_score", text="", icon="FILE_FOLDER")
            row.operator("kinescore.save_score", text="", icon="FILE_TICK")
            layout.label(text=f"What {rig.name} does:", translate=False)
            layout.prop(rig.kinescore, "text", text="", placeholder="Type a sentence here")
            column = layout.column(align=True)
            _optional(column, rig.kinescore, "duration", "automatic")
            column.prop(rig.kinescore, "seed")
        row = layout.row()
        row.scale_y = 1.5
        if status.job is not None:
            row.progress(factor=status.job.progress, text=f"{status.job.progress:.0%}")
            row.operator("kinescore.cancel", icon="X")
        elif rig is not None:
            row.operator("kinescore.generate", icon="PLAY")
            switch = row.row()
            switch.ui_units_x = 3
            switch.prop(context.window_manager, "kinescore_live", toggle=True)
        if status.message and status.about == getattr(rig, "session_uid", 0):
            paragraph(layout, context, status.message, "ERROR" if status.failed else "NONE")
        take = takes.record(actions.current(rig)) if rig else None
        for prompt, nearest in take["unfamiliar"] if take else ():
            if rig.kinescore.saying(prompt):
                box = layout.box()
                paragraph(box, context, f'Nearest to "{prompt}":', "INFO")
                column = box.column(align=True)
                for known in nearest:
                    button = column.operator("kinescore.reword", text=known, translate=False)
                    button.old, button.new = prompt, known


class Section(_Sidebar):
    bl_parent_id = "KINESCORE_PT_score"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return armature.active(context) is not None


class KINESCORE_PT_person(Section):
    bl_label = "Person"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, armature.active(context)
        score, take = rig.kinescore, takes.record(actions.current(rig))
        column = layout.column(align=True)
        for name in ATTRIBUTES:
            _optional(column, score, name, _automatic(name, take, score.text))
        if character.is_mannequin(rig):
            layout.prop(score, "reshape")
        if smpl_body.JOINTS_KEY in rig.data:
            grid = layout.grid_flow(columns=2, align=True)
            for index in range(smpl_body.SHAPES):
                grid.prop(score, "shape", index=index, text=f"Shape {index + 1}", slider=True)
        column = layout.column()
        column.enabled = take is not None and status.job is None
        column.operator("kinescore.restyle", icon="USER")
        column.prop(score, "keep_timing")


def _automatic(name: str, take: dict[str, Any] | None, prompt: str) -> str:
    """What an unset attribute came to in the current take, for as long as the prompt is that take's."""
    if take is None or take["score"]["text"].split() != prompt.split():
        return "automatic"
    if name not in take["attributes"] or name in take["score"]["attributes"]:
        return "automatic"
    value = take["attributes"][name]
    words = {0: "female", 0.5: "neutral", 1: "male"}.get(value) if name == "gender" else None
    shown = words or {"height": "{:.2f} m", "weight": "{:.0f} kg"}.get(name, "{:g}").format(value)
    return f"{shown}, from the prompt" if name in take["from_words"] else shown


class KINESCORE_PT_tracks(Section):
    bl_label = "Timed Prompts"

    def draw(self, context: Any) -> None:
        blocks = armature.active(context).kinescore.blocks
        if any(block.planned for block in blocks):
            paragraph(self.layout, context, "From the sentence. Edit one to keep them.")
        for index, block in enumerate(blocks):
            column = self.layout.column(align=True)
            column.active = not block.mute
            row = column.row(align=True)
            row.prop(block, "track", text="")
            row.prop(block, "mute", text="", icon="HIDE_ON" if block.mute else "HIDE_OFF")
            row.operator("kinescore.remove_block", text="", icon="X").index = index
            column.prop(block, "text", text="", placeholder="Type what it does")
            row = column.row(align=True)
            row.prop(block, "start")
            row.prop(block, "end")
        self.layout.operator("kinescore.add_block", icon="ADD")
        if blocks:
            row = self.layout.row(align=True)
            row.operator("kinescore.show_strips", icon="TIME")
            row.prop(armature.active(context).kinescore, "show_strips", text="", icon="NLA")


class KINESCORE_PT_adapter(Section):
    bl_label, bl_options, bl_order = "Adapter", {"DEFAULT_CLOSED"}, 1

    def draw(self, context: Any) -> None:
        self.layout.prop(armature.active(context).kinescore, "adapter", text="", placeholder="Your own capture")


CLASSES = (KINESCORE_PT_score, KINESCORE_PT_person, KINESCORE_PT_tracks, KINESCORE_PT_adapter)
