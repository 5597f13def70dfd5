"""The score's direction as properties of an armature. Times here are frames of the scene."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

FIXED: Any = {"options": set()}  # a score is not animated
PARTS = ("spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")


def choices(*names: str) -> list[tuple[str, str, str]]:
    return [(name, name.replace("_", " ").title(), "") for name in names]


def _frame(name: str) -> Any:
    return FloatProperty(name=name, description="A frame of the scene", step=100, precision=0, **FIXED)


def _seconds(name: str, description: str, default: float) -> Any:
    return FloatProperty(name=name, description=description, default=default, soft_min=0, step=10, precision=1, **FIXED)


class WaypointProperties(bpy.types.PropertyGroup):
    frame: _frame("Frame")
    target: PointerProperty(type=bpy.types.Object, name="Waypoint", description="The pelvis passes over this object")


class PoseProperties(bpy.types.PropertyGroup):
    frame: _frame("Frame")
    bones: StringProperty(description="Every bone's location, quaternion and scale, as JSON", **FIXED)


class PinProperties(bpy.types.PropertyGroup):
    pin: EnumProperty(
        name="Pin",
        description="The middle of a palm, or the sole under the ball of a foot",
        items=choices("left_hand", "right_hand", "left_foot", "right_foot"),
        default="right_hand",
        **FIXED,
    )
    start: _frame("From")
    end: _frame("To")
    target: PointerProperty(type=bpy.types.Object, name="Point", description="What it stays on. This may be animated")


class HandProperties(bpy.types.PropertyGroup):
    side: EnumProperty(name="Hand", description="The character's own", items=choices("left", "right"), **FIXED)
    pose: EnumProperty(
        name="Pose",
        description="Of the fingers. It is posed, not generated",
        items=choices("fist", "point", "open", "grip", "relaxed"),
        **FIXED,
    )
    start: _frame("From")
    end: _frame("To")


class DirectionProperties(bpy.types.PropertyGroup):
    waypoints: CollectionProperty(type=WaypointProperties)
    curve: PointerProperty(
        type=bpy.types.Object,
        name="Curve",
        description="A curve to follow from its start to its end, in place of waypoints",
        poll=lambda self, other: other.type == "CURVE",
    )
    speed: FloatProperty(
        name="Speed",
        description="Along the curve, while the duration is automatic",
        default=1.3,
        min=0.05,
        soft_max=5,
        unit="VELOCITY",
        **FIXED,
    )
    poses: CollectionProperty(type=PoseProperties)
    pins: CollectionProperty(type=PinProperties)
    hands: CollectionProperty(type=HandProperties)
    loop: BoolProperty(name="Loop", description="Make the first frame follow on from the last", **FIXED)
    travel: EnumProperty(
        name="Travel",
        description="What carries the character over the floor",
        items=[
            ("pelvis", "Pelvis", "The pelvis travels"),
            ("root_motion", "Root Bone", "The pelvis's parent travels, for game engines. A mannequin is given one"),
            ("in_place", "In Place", "The travel is taken out"),
        ],
        **FIXED,
    )

    redo_start: IntProperty(name="From", description="The first frame to make anew", default=1, **FIXED)
    redo_end: IntProperty(name="To", description="The last frame to make anew", default=250, **FIXED)
    redo_parts: EnumProperty(
        name="Parts",
        description="With none chosen, the whole body. Shift-click for several",
        items=[(*choice, 1 << index) for index, choice in enumerate(choices(*PARTS))],
        options={"ENUM_FLAG"},
    )
    before: _seconds("Before", "Seconds to add before the Action", 0)
    after: _seconds("After", "Seconds to add after the Action", 2)
    second: PointerProperty(
        type=bpy.types.Action, name="Into", description="The Action that the current one leads into"
    )
    gap: _seconds("Seconds", "Of new motion between the two", 1.5)
    align: BoolProperty(
        name="Move It to Fit",
        description="Move and turn the second Action to where the new motion leads. Otherwise the character goes to it",
        default=True,
        **FIXED,
    )


CLASSES = (WaypointProperties, PoseProperties, PinProperties, HandProperties, DirectionProperties)
