"""Reading poses and Actions as the backend's transforms: [..., bones, 10], each rotation in its bone's own mode."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion
from numpy.typing import NDArray

from .errors import UserError

MAX_FRAMES = 36_000
_MECHANISM = ("ORG-", "MCH-", "DEF-", "VIS_")  # of a rig that Rigify generated
Transforms = NDArray[np.float32]
_ROTATIONS = {"QUATERNION": ("rotation_quaternion", slice(3, 7)), "AXIS_ANGLE": ("rotation_axis_angle", slice(3, 7))}


def posable(rig: Any) -> list[str]:
    """The bones that an artist may key, in the order in which the backend is told of them."""
    names = rig.data.bones.keys()
    return [name for name in names if not name.startswith(_MECHANISM)] if "rig_id" in rig.data else names


def bones_of(rig: Any) -> list[Any]:
    bones = rig.pose.bones
    return [bones[name] for name in posable(rig)]


def channels(bone: Any) -> list[tuple[str, slice]]:
    """The properties that move a pose bone, and their columns."""
    rotation = _ROTATIONS.get(bone.rotation_mode, ("rotation_euler", slice(3, 6)))
    return [("location", slice(0, 3)), rotation, ("scale", slice(7, 10))]


_parsed = lru_cache(64)(json.loads)  # the panel asks at each redraw


def noted(action: Any, key: str, version: int) -> dict[str, Any] | None:
    """The JSON object that an Action keeps under a key, read-only. None if it has none of this format version."""
    try:
        stored = _parsed(action[key])
    except (KeyError, TypeError, ValueError):
        return None
    return stored if isinstance(stored, dict) and stored.get("format") == version else None


def keep(action: Any, key: str, values: NDArray[Any]) -> None:
    action.pop(key, None)  # Blender 4.5 crashes if an array is set over one of another length
    action[key] = values.ravel()


def current(rig: Any) -> Any:
    return rig.animation_data.action if rig.animation_data else None


def curves(action: Any) -> Iterator[Any]:
    for layer in action.layers:
        for strip in layer.strips:
            for bag in strip.channelbags:
                yield from bag.fcurves


def slot_for(rig: Any, action: Any) -> Any:
    """The slot that plays on the rig, or would."""
    if action == current(rig) and rig.animation_data.action_slot:
        return rig.animation_data.action_slot
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    posing = [bag.slot for bag in bags if any(curve.data_path.startswith("pose.bones") for curve in bag.fcurves)]
    if not posing:
        raise UserError(f"the Action {action.name} animates no bones")
    return next((slot for slot in posing if slot.name_display == rig.name), posing[0])


def bag(action: Any, slot: Any) -> Any:
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    return (layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")).channelbag(slot, ensure=True)


def keys(curve: Any) -> NDArray[np.float32]:
    """[N, (frame, value)]"""
    found = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", found.ravel())
    return found


def live(rig: Any) -> Transforms:
    """The pose as it is now."""
    rows = [(*bone.location, *(*getattr(bone, channels(bone)[1][0]), 0)[:4], *bone.scale) for bone in bones_of(rig)]
    return np.array(rows, np.float32).reshape(-1, 10)


def show(rig: Any, transforms: Transforms, only: list[int] | None = None) -> None:
    bones = bones_of(rig)
    for index in range(len(bones)) if only is None else only:
        for name, columns in channels(bones[index]):
            setattr(bones[index], name, transforms[index, columns].tolist())


def checked_range(action: Any, start: float, end: float) -> range:
    first, last = round(start), round(end)
    if last - first >= MAX_FRAMES:
        raise UserError(f"the Action {action.name} has {last - first + 1} frames; the limit is {MAX_FRAMES}")
    return range(first, last + 1)


def plays(curve: Any) -> bool:
    return not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def _driving(rig: Any, action: Any, only: list[int] | None = None) -> Iterator[tuple[Any, int, int]]:
    """Each curve that moves a bone, with that bone's index and the curve's column."""
    places = {
        bone.path_from_id(name): (index, columns.start)
        for index, bone in enumerate(bones_of(rig))
        for name, columns in channels(bone)
        if only is None or index in only
    }
    for curve in bag(action, slot_for(rig, action)).fcurves:
        if curve.data_path in places and plays(curve):
            index, first = places[curve.data_path]
            yield curve, index, first + curve.array_index


def sample(
    rig: Any, action: Any, frames: list[float] | range, only: list[int] | None = None, others: Transforms | None = None
) -> Transforms:
    """What the Action does not animate, and bones other than `only`, are as in `others`, or else as they are now."""
    transforms, wanted = np.tile(live(rig), (len(frames), 1, 1)) if others is None else others.copy(), np.array(frames)
    for curve, bone, column in _driving(rig, action, only):
        baked = len(curve.keyframe_points) == len(frames) and not curve.modifiers
        baked = baked and np.array_equal((found := keys(curve))[:, 0], wanted)
        transforms[:, bone, column] = found[:, 1] if baked else [curve.evaluate(frame) for frame in frames]
    return transforms


def keyed_frames(rig: Any, action: Any) -> list[float]:
    return sorted({frame for curve, _, _ in _driving(rig, action) for frame in keys(curve)[:, 0].round().tolist()})


def by_name(rig: Any, transforms: Transforms) -> dict[str, list[float]]:
    """A pose [bones, 10] in a form that outlasts new bones and other rotation modes: always with quaternions."""
    pose = {}
    for bone, row in zip(bones_of(rig), transforms.tolist(), strict=True):
        if bone.rotation_mode == "AXIS_ANGLE":
            row[3:7] = Quaternion(row[4:7], row[3])
        elif bone.rotation_mode != "QUATERNION":
            row[3:7] = Euler(row[3:6], bone.rotation_mode).to_quaternion()
        pose[bone.name] = row
    return pose


def by_index(rig: Any, pose: dict[str, list[float]]) -> Transforms:
    transforms = live(rig)
    for bone, row in zip(bones_of(rig), transforms, strict=True):
        if bone.name in pose:
            row[:], turn = pose[bone.name], Quaternion(pose[bone.name][3:7])
            if bone.rotation_mode == "AXIS_ANGLE":
                row[3], row[4:7] = turn.angle, turn.axis
            elif bone.rotation_mode != "QUATERNION":
                row[3:6], row[6] = turn.to_euler(bone.rotation_mode), 0
    return transforms
