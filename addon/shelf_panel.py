"""The sidebar's Takes section, and its buttons."""

import math
from typing import Any

import bpy
from bpy.props import FloatProperty

from . import actions, armature, describing, phase, scores, shelf, takes, thinning
from .errors import UserError, reported
from .panel import Section
from .status import status


class _OnTakes(bpy.types.Operator):
    bl_options = {"UNDO"}

    def edit(self, context: Any, rig: Any) -> None:
        raise NotImplementedError

    @reported
    def execute(self, context: Any) -> set[Any]:
        describing.check(rig := armature.required(context))
        self.edit(context, rig)
        return {"FINISHED"}


class Reopen(_OnTakes):
    """Replace the score with the one that this take was made from"""

    bl_idname, bl_label = "kinescore.reopen", "Reopen Score"

    def edit(self, context: Any, rig: Any) -> None:
        scores.reopen(context, rig, takes.record(shelf.chosen(rig)) or {})


class Discard(_OnTakes):
    """Delete this take. If the NLA or another character uses it, it only leaves the list"""

    bl_idname, bl_label = "kinescore.discard", "Discard"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        action = actions.current(rig) if (rig := armature.active(context)) else None
        if takes.record(action) and not takes.is_untouched(action):
            return context.window_manager.invoke_confirm(self, event, title="Discard this take, and your edits of it?")
        return self.execute(context)

    def edit(self, context: Any, rig: Any) -> None:
        shelf.stop_comparing(context.scene)
        shelf.discard(rig, shelf.chosen(rig))


class DiscardOthers(_OnTakes):
    """Delete all takes but this one, those that you have marked to keep, and those that you have edited"""

    bl_idname, bl_label = "kinescore.discard_others", "Discard Others"

    def edit(self, context: Any, rig: Any) -> None:
        shelf.stop_comparing(context.scene)
        for action in shelf.spare(rig):
            shelf.discard(rig, action)


class Compare(_OnTakes):
    """Show the other takes on copies that stand beside the character. Press again to take them away"""

    bl_idname, bl_label = "kinescore.compare", "Side by Side"

    def edit(self, context: Any, rig: Any) -> None:
        if shelf.beside(context.scene):
            shelf.stop_comparing(context.scene)
        else:
            shelf.compare(context.scene, rig)


class PushDown(_OnTakes):
    """Make this take a strip on a new NLA track"""

    bl_idname, bl_label = "kinescore.push_down", "Push to NLA"

    def edit(self, context: Any, rig: Any) -> None:
        shelf.push_down(rig, shelf.chosen(rig))


class ReduceKeys(_OnTakes):
    """Make a copy of the current Action with fewer keys, for editing by hand"""

    bl_idname, bl_label, bl_options = "kinescore.reduce_keys", "Reduce Keys", {"UNDO", "REGISTER"}
    degrees: FloatProperty(
        name="Degrees", description="How far any bone's rotation may stray, on any frame", default=0.5, min=0.01, max=20
    )
    millimetres: FloatProperty(
        name="Millimetres",
        description="How far any bone's location may stray, on any frame",
        default=2,
        min=0.01,
        max=200,
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self)

    def edit(self, context: Any, rig: Any) -> None:
        if (source := actions.current(rig)) is None:
            raise UserError(f"{rig.name} has no Action to reduce: generate a take first")
        action = takes.fork(rig, source, "reduced")
        phase.strip(bag := actions.bag(action, actions.slot_for(rig, action)), action)
        thinning.thin(bag, math.radians(self.degrees), self.millimetres / 1000 / (rig.matrix_world.median_scale or 1))
        before, after = (sum(len(curve.keyframe_points) for curve in actions.curves(each)) for each in (source, action))
        self.report({"INFO"}, f"{after} keys, from {before}")


class KINESCORE_UL_takes(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any, index: int
    ) -> None:
        if (action := item.action) is None:
            layout.label(text="Deleted")
            return
        age = (takes.record(action) or {}).get("attributes", {}).get("age")
        kind = ["phase"] if phase.state(action) else ["reduced"] * ("reduced" in action.name)
        facts = [f"seed {shelf.seed_of(action)}", *([f"age {age:g}"] if age else []), *kind]
        layout.prop(item, "kept", text="", icon="SOLO_ON" if item.kept else "SOLO_OFF", emboss=False)
        row = layout.split(factor=0.62)
        row.label(text=f"{index + 1}: {', '.join(facts)}", translate=False)
        row.prop(action, "name", text="", emboss=False)


class KINESCORE_PT_takes(Section):
    bl_label = "Takes"

    def draw(self, context: Any) -> None:
        layout, score = self.layout, armature.active(context).kinescore
        layout.enabled = status.job is None
        row = layout.row(align=True)
        row.operator("kinescore.variations", icon="DUPLICATE").count = score.variations
        row.prop(score, "variations", text="")
        if not score.takes:
            return
        layout.template_list("KINESCORE_UL_takes", "", score, "takes", score, "playing", rows=3)
        grid = layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
        grid.operator("kinescore.compare", depress=bool(shelf.beside(context.scene)))
        for name in ("reopen", "discard", "discard_others", "reduce_keys", "push_down"):
            grid.operator(f"kinescore.{name}")


CLASSES = (Reopen, Discard, DiscardOthers, Compare, PushDown, ReduceKeys, KINESCORE_UL_takes, KINESCORE_PT_takes)
