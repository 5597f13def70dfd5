"""The sidebar's sections for directing a take, and for changing one."""

from typing import Any

from . import actions, armature
from .panel import Section
from .status import status


def _remove(row: Any, kind: str, index: int) -> None:
    button = row.operator("kinescore.remove", text="", icon="X")
    button.kind, button.index = kind, index


def _pair(layout: Any, item: Any, *names: str) -> None:
    row = layout.row(align=True)
    for name in names:
        row.prop(item, name)


class _Closed(Section):
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, direction: Any) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        rig = armature.active(context)
        self.fill(self.layout, rig, rig.kinescore.direction)


class KINESCORE_PT_path(_Closed):
    bl_label = "Path and Loop"

    def fill(self, layout: Any, rig: Any, direction: Any) -> None:
        column = layout.column(align=True)
        for index, waypoint in enumerate(direction.waypoints):
            row = column.row(align=True)
            row.prop(waypoint, "target", text="")
            row.prop(waypoint, "frame", text="")
            _remove(row, "waypoints", index)
        layout.operator("kinescore.add_waypoint", icon="ADD")
        layout.prop(direction, "curve")
        if direction.curve and not rig.kinescore.use_duration:
            layout.prop(direction, "speed")
        layout.prop(direction, "travel")
        layout.prop(direction, "loop")


class KINESCORE_PT_poses(_Closed):
    bl_label = "Poses and Pins"

    def fill(self, layout: Any, rig: Any, direction: Any) -> None:
        column = layout.column(align=True)
        for index, pose in enumerate(direction.poses):
            row = column.row(align=True)
            row.operator("kinescore.show_pose", text="", icon="ARMATURE_DATA").index = index
            row.prop(pose, "frame")
            _remove(row, "poses", index)
        row = layout.row(align=True)
        row.operator("kinescore.add_pose", icon="ADD")
        row.operator("kinescore.poses_from_action", text="", icon="KEYINGSET")
        for kind, names in (("pins", ("pin", "target")), ("hands", ("side", "pose"))):
            for index, item in enumerate(getattr(direction, kind)):
                column = layout.column(align=True)
                row = column.row(align=True)
                for name in names:
                    row.prop(item, name, text="")
                _remove(row, kind, index)
                _pair(column, item, "start", "end")
            layout.operator(f"kinescore.add_{kind[:-1]}", icon="ADD")


class KINESCORE_PT_change(_Closed):
    bl_label = "Redo, Extend, Bridge"

    def fill(self, layout: Any, rig: Any, direction: Any) -> None:
        layout.enabled = actions.current(rig) is not None and status.job is None
        redo, extend, bridge = (layout.column(align=True) for _ in range(3))
        _pair(redo, direction, "redo_start", "redo_end")
        redo.grid_flow(columns=2, row_major=True, align=True).prop(direction, "redo_parts", expand=True)
        redo.operator("kinescore.redo", icon="FILE_REFRESH")
        extend.separator()
        _pair(extend, direction, "before", "after")
        extend.operator("kinescore.extend", icon="ARROW_LEFTRIGHT")
        bridge.separator()
        for name in ("second", "gap", "align"):
            bridge.prop(direction, name)
        bridge.operator("kinescore.bridge", icon="LINKED")


CLASSES = (KINESCORE_PT_path, KINESCORE_PT_poses, KINESCORE_PT_change)
