"""The sidebar's Phase section, and its buttons."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from . import actions, armature, phase
from .direction_properties import choices
from .errors import UserError, reported
from .panel import Section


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
    knob: EnumProperty(items=choices(*phase.UNITS))

    def edit(self, context: Any, rig: Any, fps: float) -> None:
        for curve in phase.curves(rig, phase.begin(rig, fps)).values():
            curve.select = True
        rig.select_set(True)
        if context.area is not None and context.window is not None:
            _graph_editor(context, self.knob.title())


def _graph_editor(context: Any, search: str) -> None:
    """One that is open, or else a new one under the viewport, framed on the curves."""
    window, areas = context.window, context.screen.areas
    if not any(area.ui_type == "FCURVES" for area in areas):
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.35)
        areas[-1].ui_type = "FCURVES"
    area = next(area for area in areas if area.ui_type == "FCURVES")
    area.spaces.active.show_region_ui, area.spaces.active.dopesheet.filter_text = False, search

    def frame() -> None:
        if area in window.screen.areas[:]:
            with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
                bpy.ops.graph.view_all()

    bpy.app.timers.register(frame, first_interval=0.1)  # a new area has no size until it is drawn


class CopyRhythm(_Phased):
    """Set the amplitude and frequency curves to those of the chosen Action"""

    bl_idname, bl_label = "kinescore.copy_rhythm", "Copy Rhythm"

    def edit(self, context: Any, rig: Any, fps: float) -> None:
        if (driver := rig.kinescore.phase.driver) is None:
            raise UserError("choose the Action whose rhythm to take")
        phase.drive(rig, phase.begin(rig, fps), driver, fps)


class ResetPhase(_Phased):
    """Put the sliders and the curves back, and with them the motion"""

    bl_idname, bl_label = "kinescore.reset_phase", "Reset"

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig = armature.required(context)
        rig.kinescore.phase.loaded = ""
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


CLASSES = (UpdatePhase, ShowPhase, CopyRhythm, ResetPhase, KINESCORE_PT_phase)
