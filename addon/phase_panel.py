"""The sidebar's Phase section, and its buttons."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from . import actions, areas, armature, phase
from .direction_properties import choices
from .errors import UserError, reported
from .panel import Section, paragraph
from .status import status


class _Phased(bpy.types.Operator):
    bl_options = {"UNDO"}

    def edit(self, context: Any, rig: Any, fps: float) -> None:
        pass

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig, fps = armature.required(context), armature.frame_rate(context.scene)
        self.edit(context, rig, fps)
        for note in phase.update(rig, fps):
            self.report({"INFO"}, note)
        context.view_layer.update()
        return {"FINISHED"}


class UpdatePhase(_Phased):
    """Give the current Action phase curves if it has none, and bake what they and the sliders say"""

    bl_idname, bl_label = "kinescore.update_phase", "Update Phase"


class ShowPhase(_Phased):
    """Show these curves of the current Action in the Graph Editor. Move a key, and that part follows"""

    bl_idname, bl_label = "kinescore.show_phase", "Edit Curves"
    knob: EnumProperty(name="Knob", description="Whose curves to show", items=choices(*phase.UNITS))

    def edit(self, context: Any, rig: Any, fps: float) -> None:
        for curve in phase.curves(rig, phase.begin(rig, fps)).values():
            curve.select = True
        rig.select_set(True)
        if context.area is not None and context.window is not None:
            space = areas.opened(context, "FCURVES", _frame).spaces.active
            space.show_region_ui, space.dopesheet.filter_text = False, self.knob.title()


def _frame() -> None:
    """Fit the curves in view, and unfold their names."""
    bpy.ops.graph.view_all()
    context: Any = bpy.context
    with context.temp_override(region=next(region for region in context.area.regions if region.type == "CHANNELS")):
        for _ in range(3):
            bpy.ops.anim.channels_expand()


class CopyRhythm(_Phased):
    """Set the amplitude and frequency curves to those of the chosen Action"""

    bl_idname, bl_label = "kinescore.copy_rhythm", "Copy Rhythm"

    def edit(self, context: Any, rig: Any, fps: float) -> None:
        if (driver := rig.kinescore.phase.driver) is None:
            raise UserError("choose the Action whose rhythm to take")
        phase.drive(rig, phase.begin(rig, fps), driver, fps)


class ResetPhase(bpy.types.Operator):
    """Put the sliders and the curves back, and with them the motion"""

    bl_idname, bl_label, bl_options = "kinescore.reset_phase", "Reset", {"UNDO"}

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig = armature.required(context)
        rig.kinescore.phase.loaded = status.phase_notes = ""
        rig.kinescore.phase.set()
        if phase.state(action := actions.current(rig)):
            phase.reset(rig, action)
            phase.update(rig, armature.frame_rate(context.scene))
        return {"FINISHED"}


class KINESCORE_PT_phase(Section):
    bl_label, bl_options = "Phase", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, armature.active(context)
        sliders = rig.kinescore.phase
        if sliders.loaded:
            layout.label(text="The loaded score turns knobs too", icon="INFO")
        for kind in ("arm", "leg", "trunk"):
            column, linked = layout.column(align=True), getattr(sliders, f"link_{kind}s", True)
            row = column.row()
            row.label(text="Trunk" if kind == "trunk" else f"{kind.title()}s" + ("" if linked else ": left, right"))
            if kind != "trunk":
                row.prop(sliders, f"link_{kind}s", text="", icon="LINKED" if linked else "UNLINKED")
            for knob in phase.UNITS:
                row = column.row(align=True)
                for part in [part for part in phase.PARTS if part.endswith(kind)][: 2 - linked]:
                    row.prop(
                        getattr(sliders, part),
                        knob,
                        slider=True,
                        text=knob.title()[: None if linked else 5 - (knob != "shift")],
                    )
        column = layout.column(align=True)
        column.enabled = actions.current(rig) is not None
        column.label(text="Curves in the Graph Editor:")
        row = column.row(align=True)
        for knob in phase.UNITS:
            row.operator("kinescore.show_phase", text=knob.title()).knob = knob
        column.separator()
        column.prop(sliders, "driver")
        column.operator("kinescore.copy_rhythm", icon="COPYDOWN")
        layout.operator("kinescore.reset_phase", icon="LOOP_BACK")
        paragraph(layout, context, status.phase_notes, "INFO")


CLASSES = (UpdatePhase, ShowPhase, CopyRhythm, ResetPhase, KINESCORE_PT_phase)
