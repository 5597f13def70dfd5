"""An armature's list of takes: playing, discarding, comparing, and pushing to the NLA."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty
from mathutils import Vector

from . import actions, armature, character, describing, takes
from .direction_properties import FIXED
from .errors import UserError

COPY_KEY = "kinescore_beside"
"""On an object that stands beside a character, to show another of its takes."""
MOST_BESIDE = 8


class ListedTake(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action, name="Take", description="The take's Action")
    kept: BoolProperty(name="Keep", description="Spare this take when the others are discarded", **FIXED)


def playing(score: Any) -> int:
    """The index of the armature's current Action in its list, or -1."""
    action = actions.current(score.id_data)
    return next((index for index, item in enumerate(score.takes) if action and item.action == action), -1)


def play(score: Any, index: int) -> None:
    rig = score.id_data
    if not 0 <= index < len(score.takes) or (action := score.takes[index].action) is None:
        return
    if not rig.animation_data_create().use_tweak_mode:
        takes.assign(rig, action)
        if (blend := (takes.record(action) or {}).get("blend")) and character.may_reshape(rig):
            character.reshape(rig, blend)


def chosen(rig: Any) -> Any:
    if (action := actions.current(rig)) is None or not any(item.action == action for item in rig.kinescore.takes):
        raise UserError(f"{rig.name} is playing no take; generate one, or pick one from the list")
    return action


def discard(rig: Any, action: Any) -> None:
    """Off the list, and out of the file unless something else uses it."""
    listed = rig.kinescore.takes
    index = next(index for index, item in enumerate(listed) if item.action == action)
    listed.remove(index)
    if actions.current(rig) == action:
        rig.animation_data.action = None
        play(rig.kinescore, min(index, len(listed) - 1))
    if rig.get(takes.KEPT_KEY) == action:
        del rig[takes.KEPT_KEY]
    if action.users == action.use_fake_user and not action.asset_data:
        bpy.data.actions.remove(action)


def spare(rig: Any) -> list[Any]:
    """The takes that are neither playing, kept, edited nor used elsewhere."""
    others = (item.action for item in rig.kinescore.takes if item.action != actions.current(rig))
    return [action for action in others if takes.is_spare(rig, action)]


def push_down(rig: Any, action: Any) -> None:
    animation, slot = rig.animation_data, actions.slot_for(rig, action)
    track = animation.nla_tracks.new()
    strip = track.strips.new(action.name, round(action.frame_range[0]), action)
    track.name, strip.action_slot, animation.action = action.name, slot, None


def beside(scene: Any) -> list[Any]:
    return [each for each in scene.collection.objects if COPY_KEY in each]


def stop_comparing(scene: Any) -> None:
    bpy.data.batch_remove(beside(scene))


def compare(scene: Any, rig: Any) -> None:
    """Copies of the character perform its latest other takes, in a row to its left. They cannot be selected."""
    others = [item.action for item in rig.kinescore.takes if item.action and item.action != actions.current(rig)]
    if not others:
        raise UserError(f"{rig.name} has no other take to compare with; press Variations")
    mapped = describing.bone_map(rig)
    left, right, ankle = (
        rig.matrix_world @ rig.data.bones[mapped.names[mapped.bones[joint]]].head_local
        for joint in ("left_hip", "right_hip", "left_ankle")
    )
    step = Vector(left - right).normalized() * (left - ankle).length * 1.8
    for number, action in enumerate(others[-MOST_BESIDE:], 1):
        copies = {each: each.copy() for each in (rig, *armature.dressed(rig))}
        for copy in copies.values():
            copy[COPY_KEY], copy.hide_select, copy.hide_render = True, True, True
            scene.collection.objects.link(copy)
            if copy.parent in copies:
                copy.parent = copies[copy.parent]
            else:
                copy.matrix_world.translation += step * number
            for modifier in (each for each in copy.modifiers if each.type == "ARMATURE" and each.object == rig):
                modifier.object = copies[rig]
        copies[rig].name = f"Take {1 + [item.action for item in rig.kinescore.takes].index(action)}"
        copies[rig].kinescore.takes.clear()
        copies[rig].show_name = True
        copies[rig].animation_data_create().action = action
        copies[rig].animation_data.action_slot = actions.slot_for(rig, action)


def seed_of(action: Any) -> object:
    stored = takes.record(action) or {}
    return stored.get("panel", stored).get("score", {}).get("seed", "")


CLASSES = (ListedTake,)
