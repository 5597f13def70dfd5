"""Takes as Actions: baking one, and what it keeps in the .blend."""

import json
import zlib
from collections.abc import Callable
from itertools import compress
from typing import Any

import bpy
import numpy as np

from ..backend.kinescore.wire import Message
from . import actions
from .errors import UserError

FORMAT = 1
RECORD_KEY, MOTION_KEY = "kinescore_take", "kinescore_motion"
KEPT_KEY = "kinescore_kept"  # on a rig: the last Action of the artist's that a take displaced
_LINEAR = 1  # in Keyframe.interpolation


def bake(
    rig: Any, reply: Message, first_frame: int, source: Any = None, tidy: Callable[[Any, Any], None] = lambda *_: None
) -> Any:
    """Key a reply into a new Action, or a copy of one, and put it on the rig. The Action that was there stays."""
    score = reply["take"]["score"]
    name = score["text"] or ", ".join(block["text"] for blocks in score["tracks"].values() for block in blocks)
    if source is None:
        action: Any = bpy.data.actions.new(name[:50] or "Take")
        slot = action.slots.new("OBJECT", rig.name)
    else:
        action = source.copy()
        action.use_frame_range &= "redo" in score
        slot = action.slots[actions.slot_for(rig, source).identifier]
    tidy(actions.bag(action, slot), action)
    write(rig, actions.bag(action, slot), reply, first_frame)
    action[RECORD_KEY] = json.dumps({"format": FORMAT, **reply["take"], "checksum": checksum(action)})
    actions.keep(action, MOTION_KEY, reply["original"])
    previous = actions.current(rig)
    assign(rig, action, slot)
    if _is_spare_copy(rig, previous, action):
        name = previous.name
        remove(rig, previous)
        action.name = name
    return action


def assign(rig: Any, action: Any, slot: Any = None) -> None:
    """Put an Action on the rig, and a take on its list. The one that was there stays in the file."""
    animation, listed = rig.animation_data_create(), rig.kinescore.takes
    previous, slot = animation.action, slot or actions.slot_for(rig, action)
    animation.action, animation.action_slot, action.use_fake_user = action, slot, True
    if previous is not None and previous.is_editable and previous != action:
        previous.use_fake_user = True
        if binds(previous):
            rig[KEPT_KEY] = previous
    for index in reversed(range(len(listed))):
        if listed[index].action is None:
            listed.remove(index)
    older = [] if listed else [each for each in bpy.data.actions if rig.name in (s.name_display for s in each.slots)]
    for each in (*older, previous, action):  # a file may have takes from before there was a list
        if record(each) and not any(item.action == each for item in listed):
            listed.add().action = each


def fork(rig: Any, source: Any, word: str) -> Any:
    """A copy of an Action, in its place on the rig."""
    action = source.copy()
    action.name = f"{source.name[:50]} {word}"
    assign(rig, action, action.slots[actions.slot_for(rig, source).identifier])
    return action


def remove(rig: Any, action: Any) -> None:
    listed = rig.kinescore.takes
    listed.remove(next(index for index, item in enumerate(listed) if item.action == action))
    bpy.data.actions.remove(action)


def is_spare(rig: Any, action: Any, expected: int | None = None) -> bool:
    """Whether nothing would be lost with it that its score could not make again. It has a checksum to match."""
    items = [item for item in rig.kinescore.takes if action and item.action == action and not item.kept]
    unused = items and action.users == action.use_fake_user + len(items) + (action == actions.current(rig))
    return bool(
        unused
        and not action.asset_data
        and not action.pose_markers
        and checksum(action) == (expected or (record(action) or {}).get("checksum"))
    )


def _is_spare_copy(rig: Any, old: Any, new: Any) -> bool:
    """Pressing Generate twice leaves one take, not two that are the same."""
    old_record, new_record = ((record(action) or {}) | {"checksum": 0} for action in (old, new))
    if old_record != new_record or not is_spare(rig, old):
        return False
    first, second = (np.concatenate([actions.keys(curve) for curve in actions.curves(action)]) for action in (old, new))
    return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=1e-4)


def write(rig: Any, bag: Any, reply: Message, first_frame: int) -> None:
    """A key on every frame, in place of the curves that the reply's channels had."""
    frames = len(reply["transforms"])
    keys = np.empty((frames, 2), np.float32)
    keys[:, 0] = first_frame + np.arange(frames)
    linear = np.full(frames, _LINEAR, np.int32)
    for name, transforms, keyed in zip(reply["bones"], reply["transforms"].swapaxes(0, 1), reply["keyed"], strict=True):
        bone = rig.pose.bones[name]
        for channel, columns in compress(actions.channels(bone), keyed):
            for index, values in enumerate(transforms[:, columns].T):
                curve, keys[:, 1] = empty_curve(bag, bone.path_from_id(channel), index, name), values
                curve.keyframe_points.add(frames)
                curve.keyframe_points.foreach_set("co", keys.ravel())
                curve.keyframe_points.foreach_set("interpolation", linear)
                curve.keyframe_points.handles_recalc()


def empty_curve(bag: Any, path: str, index: int, group: str) -> Any:
    if curve := bag.fcurves.find(path, index=index):
        curve.keyframe_points.clear()
        curve.mute = False
        for modifier in [each for each in curve.modifiers if each.type != "CYCLES"]:  # the others are in the new keys
            curve.modifiers.remove(modifier)
    else:
        curve = bag.fcurves.new(path, index=index)
        curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def checksum(action: Any) -> int:
    total = 0
    for curve in actions.curves(action):
        kinds = np.empty(len(curve.keyframe_points), np.int32)
        curve.keyframe_points.foreach_get("interpolation", kinds)
        settings = f"{curve.data_path} {curve.mute} {curve.extrapolation} {len(curve.modifiers)}".encode()
        total = zlib.crc32(settings + actions.keys(curve).tobytes() + kinds.tobytes(), total)
    return total


def record(action: Any) -> dict[str, Any] | None:
    """What a take keeps: its score, its person and its model's hash. None for any other Action."""
    return actions.noted(action, RECORD_KEY, FORMAT)


def is_untouched(action: Any) -> bool:
    stored = record(action)
    return stored is not None and stored.get("checksum") == checksum(action)


def binds(action: Any) -> bool:
    """Whether an Action needs the mannequin to keep its shape. A take that knows its shape brings that back."""
    return action is not None and "blend" not in (record(action) or {}) and not is_untouched(action)


def stored(rig: Any) -> Message:
    """The rig's take, as the backend needs it for restyling."""
    action = actions.current(rig)
    if (kept := record(action)) is None or MOTION_KEY not in action:
        raise UserError(f"{rig.name} has no take of this Kinescore's to restyle: generate one first")
    return {"take": kept, "original": np.array(action[MOTION_KEY], np.float32)}
