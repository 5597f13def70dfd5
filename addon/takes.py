"""Takes as Actions: baking one, and what it keeps in the .blend."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..backend.kinescore.wire import Message
from .errors import UserError

FORMAT = 1
RECORD_KEY, MOTION_KEY = "kinescore_take", "kinescore_motion"
KEPT_KEY = "kinescore_kept"  # on a rig: the last Action of the artist's that a take displaced
_LINEAR = 1  # in Keyframe.interpolation


def check_bones(rig: Any, names: list[str]) -> None:
    """Changing a bone's rotation mode would silence the artist's other Actions, so that is left to them."""
    if others := [name for name in names if rig.pose.bones[name].rotation_mode != "QUATERNION"]:
        raise UserError(f"takes are keyed as quaternions, and the bone {others[0]} has another rotation mode")


def bake(rig: Any, reply: Message, first_frame: int) -> Any:
    """Key a reply into a new Action and put it on the rig. The Action that was there stays in the file."""
    score = reply["take"]["score"]
    name = score["text"] or ", ".join(block["text"] for blocks in score["tracks"].values() for block in blocks)
    action: Any = bpy.data.actions.new(name[:50])
    slot = action.slots.new("OBJECT", rig.name)
    curves = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
    frames = len(reply["location"])
    keys = np.empty((frames, 2), np.float32)
    keys[:, 0] = first_frame + np.arange(frames)
    linear = np.full(frames, _LINEAR, np.int32)
    for joint, bone in enumerate(reply["bones"]):
        group = curves.groups.new(bone)
        channels = {"rotation_quaternion": reply["quaternions"][:, joint]}
        for channel, values in ({"location": reply["location"]} | channels if joint == 0 else channels).items():
            for index in range(values.shape[1]):
                curve = curves.fcurves.new(rig.pose.bones[bone].path_from_id(channel), index=index)
                curve.group, keys[:, 1] = group, values[:, index]
                curve.keyframe_points.add(frames)
                curve.keyframe_points.foreach_set("co", keys.ravel())
                curve.keyframe_points.foreach_set("interpolation", linear)
                curve.keyframe_points.handles_recalc()
    action[RECORD_KEY] = json.dumps({"format": FORMAT, **reply["take"], "checksum": _checksum(action)})
    action[MOTION_KEY] = reply["original"].ravel()
    action.use_fake_user = True

    animation = rig.animation_data_create()
    previous = animation.action
    animation.action, animation.action_slot = action, slot
    untouched = is_untouched(previous)
    if untouched and _is_spare_copy(previous, action):
        name = previous.name
        bpy.data.actions.remove(previous)
        action.name = name
    elif previous is not None and previous.is_editable:
        previous.use_fake_user = True
        if not untouched:
            rig[KEPT_KEY] = previous
    return action


def _is_spare_copy(old: Any, new: Any) -> bool:
    """Pressing Generate twice leaves one take, not two that are the same."""
    unused = old.users == old.use_fake_user and not old.asset_data and not old.pose_markers
    old_record, new_record = (json.loads(action[RECORD_KEY]) | {"checksum": 0} for action in (old, new))
    if not unused or old_record != new_record:
        return False
    first, second = (np.concatenate([_keys(curve) for curve in _curves(action)]) for action in (old, new))
    return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=1e-4)


def _curves(action: Any) -> Iterator[Any]:
    for layer in action.layers:
        for strip in layer.strips:
            for bag in strip.channelbags:
                yield from bag.fcurves


def _keys(curve: Any) -> NDArray[np.float32]:
    keys = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", keys)
    return keys


def _checksum(action: Any) -> int:
    total = 0
    for curve in _curves(action):
        kinds = np.empty(len(curve.keyframe_points), np.int32)
        curve.keyframe_points.foreach_get("interpolation", kinds)
        settings = f"{curve.data_path} {curve.mute} {curve.extrapolation} {len(curve.modifiers)}".encode()
        total = zlib.crc32(settings + _keys(curve).tobytes() + kinds.tobytes(), total)
    return total


def record(action: Any) -> dict[str, Any] | None:
    """What a take keeps: its score, its person and its model's hash. None for any other Action."""
    try:
        stored = json.loads(action[RECORD_KEY])
    except (KeyError, TypeError, ValueError):
        return None
    return stored if isinstance(stored, dict) and stored.get("format") == FORMAT else None


def current(rig: Any) -> Any:
    return rig.animation_data.action if rig.animation_data else None


def is_untouched(action: Any) -> bool:
    stored = record(action)
    return stored is not None and stored.get("checksum") == _checksum(action)


def stored(rig: Any) -> Message:
    """The rig's take, as the backend needs it for restyling."""
    action = current(rig)
    if (kept := record(action)) is None or MOTION_KEY not in action:
        raise UserError(f"{rig.name} has no take of this Kinescore's to restyle: generate one first")
    return {"take": kept, "original": np.array(action[MOTION_KEY], np.float32)}
