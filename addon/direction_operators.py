"""Operators that add and remove waypoints, key poses, pins and hand poses."""

import json
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from . import actions, armature, directing, takes
from .direction_properties import choices
from .errors import UserError, reported

MOST_POSES = 200  # from one Action; more keys than this are a baked motion, not poses


class _Edit(bpy.types.Operator):
    bl_options = {"UNDO"}

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        raise NotImplementedError

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig = armature.required(context)
        self.edit(context, rig, rig.kinescore.direction)
        return {"FINISHED"}


def _a_second_from_now(context: Any) -> tuple[int, int]:
    return context.scene.frame_current, context.scene.frame_current + round(armature.frame_rate(context.scene))


class AddWaypoint(_Edit):
    """Have the character over the 3D cursor on the current frame. An Empty marks the place, for you to move"""

    bl_idname, bl_label = "kinescore.add_waypoint", "Add Waypoint"

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        item = direction.waypoints.add()
        item.frame = context.scene.frame_current
        item.target = directing.marker(context, "Waypoint", context.scene.cursor.location, "CONE")


class AddPose(_Edit):
    """Keep the pose as it is now, with every bone, for the current frame. It replaces any that the frame has"""

    bl_idname, bl_label = "kinescore.add_pose", "Add Key Pose"

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        directing.add_pose(rig, context.scene.frame_current, actions.live(rig))


class PosesFromAction(_Edit):
    """Make a key pose of every frame that has a keyframe in your own Action"""

    bl_idname, bl_label = "kinescore.poses_from_action", "From Keyframes"

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        if (action := actions.current(rig)) is None or takes.record(action):
            raise UserError(f"{rig.name} has no Action of your own; a take's keys are not key poses")
        if not 0 < len(frames := actions.keyed_frames(rig, action)) <= MOST_POSES:
            raise UserError(f"{action.name} has keys on {len(frames)} frames; key poses need from 1 to {MOST_POSES}")
        for frame, transforms in zip(frames, actions.sample(rig, action, frames), strict=True):
            directing.add_pose(rig, frame, transforms)


class ShowPose(_Edit):
    """Go to this key pose's frame, and put the rig in the pose"""

    bl_idname, bl_label, bl_options = "kinescore.show_pose", "Show Key Pose", {"UNDO", "INTERNAL"}
    index: IntProperty(min=0)

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        pose = direction.poses[_checked(direction.poses, self.index)]
        context.scene.frame_set(round(pose.frame))
        actions.show(rig, actions.by_index(rig, json.loads(pose.bones)))


class AddPin(_Edit):
    """Hold a hand or a foot on the 3D cursor for a second from now. An Empty marks the point, for you to move"""

    bl_idname, bl_label = "kinescore.add_pin", "Add Pin"

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        item = direction.pins.add()
        item.start, item.end = _a_second_from_now(context)
        item.target = directing.marker(context, "Pin", context.scene.cursor.location, "SPHERE")


class AddHand(_Edit):
    """Pose a hand's fingers for a second from now"""

    bl_idname, bl_label = "kinescore.add_hand", "Add Hand Pose"

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        item = direction.hands.add()
        item.start, item.end = _a_second_from_now(context)


class Remove(_Edit):
    """Take this out of the score. Any Empty stays in the scene"""

    bl_idname, bl_label, bl_options = "kinescore.remove", "Remove", {"UNDO", "INTERNAL"}
    kind: EnumProperty(items=choices("waypoints", "poses", "pins", "hands"))
    index: IntProperty(min=0)

    def edit(self, context: Any, rig: Any, direction: Any) -> None:
        items = getattr(direction, self.kind)
        items.remove(_checked(items, self.index))


def _checked(items: Any, index: int) -> int:
    if index >= len(items):
        raise UserError(f"there is no entry with the index {index}")
    return index


CLASSES = (AddWaypoint, AddPose, PosesFromAction, ShowPose, AddPin, AddHand, Remove)
