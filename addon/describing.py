"""An armature as the backend needs to know it, and which of its bones are which joints."""

import json
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ..backend.kinescore.rigs.mapping import BoneMap
from ..backend.kinescore.wire import Message
from . import actions
from .errors import UserError

_HARMLESS = ("LIMIT_", "COPY_SCALE", "MAINTAIN_VOLUME")


def check(rig: Any) -> None:
    """Refuse a rig that cannot take an Action now."""
    if not rig.is_editable:
        raise UserError(f"{rig.name} is linked from another file; make a library override of it")
    if rig.mode == "EDIT":
        raise UserError(f"{rig.name} is in Edit Mode; leave it first")
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise UserError(f"an NLA strip of {rig.name} is being tweaked; leave Tweak Mode first")


def _column(bones: Any, name: str, kind: Any, *shape: int) -> Any:
    values = np.empty((len(bones), *shape), kind)
    bones.foreach_get(name, values.ravel())
    return values


def _shape(rig: Any, own_map: bool = True) -> Message:
    """All that the bone map depends on, and the bones' settings. Those that can be keyed come first."""
    bones, posable = rig.data.bones, actions.posable(rig)
    places = {name: place for place, name in enumerate(bones.keys())}
    index = {name: number for number, name in enumerate(dict.fromkeys([*posable, *places]))}
    order, parents = [places[name] for name in index], [bone.parent for bone in bones]

    def those(setting: str, value: bool) -> list[int]:
        return np.flatnonzero(_column(bones, setting, bool)[order] == value).tolist()

    up = np.array(rig.matrix_world.inverted_safe().col[2][:3])
    return {
        "bones": list(index),
        "parents": [index[parent.name] if (parent := parents[place]) else -1 for place in order],
        "rest": np.ascontiguousarray(_column(bones, "matrix_local", np.float32, 4, 4)[order].swapaxes(1, 2)),
        "map": {entry.name: entry.bone for entry in rig.kinescore.bones if entry.bone and own_map},
        "up": (np.sign(up) * (np.abs(up) == np.abs(up).max())).tolist(),
        "controls": those("use_deform", False),
        "connected": those("use_connect", True),
        "unturned": those("use_inherit_rotation", False),
        "unlocal": those("use_local_location", False),
    }


@lru_cache(8)
def _mapped(about: str, rest: bytes) -> BoneMap:
    return BoneMap(json.loads(about) | {"rest": np.frombuffer(rest, np.float32).reshape(-1, 4, 4)})


def _map_of(shape: Message) -> BoneMap:
    return _mapped(json.dumps(shape | {"rest": None}), shape["rest"].tobytes())


def bone_map(rig: Any, own_map: bool = True) -> BoneMap:
    return _map_of(_shape(rig, own_map))


def describe(rig: Any) -> Message:
    check(rig)
    shape, bones = _shape(rig), actions.bones_of(rig)
    scales = [(index, bone.scale) for index, bone in enumerate(bones)]
    return shape | {
        "modes": [bone.rotation_mode for bone in bones],
        "metres": rig.matrix_world.median_scale or 1,
        "scaled": [(i, x) for i, (x, y, z) in scales if abs(x - 1) > 1e-3 and x > 0 and abs(x - y) + abs(x - z) < 1e-3],
        "adapter": rig.kinescore.adapter and bpy.path.abspath(rig.kinescore.adapter),
        "constraints": _constraints(rig, _map_of(shape)),
    }


def carrying(rig: Any) -> list[int]:
    """The bones that say where the body is."""
    mapped = bone_map(rig)
    bones = _above(rig, mapped, mapped.controls["pelvis"][:1])
    return sorted(bone for bone in bones if bone < len(actions.posable(rig)))


def _active(bone: Any) -> list[Any]:
    return [each for each in bone.constraints if each.enabled and each.influence and each.is_valid]


def _above(rig: Any, mapped: BoneMap, bones: list[int]) -> dict[int, list[tuple[str, int, float, bool]]]:
    """These bones and all that their places depend on, each with its constraints."""
    index, found = {name: number for number, name in enumerate(mapped.names)}, dict[int, list[Any]]()
    given = {*mapped.bones.values(), *(bone for bones in mapped.follows.values() for bone in bones)} - set(bones)
    for bone in bones:
        if bone not in found:
            posed = rig.pose.bones[mapped.names[bone]]
            known = [] if bone in given else filter(None, (_known(rig, each) for each in _active(posed)))
            found[bone] = [(kind, index[target], *rest) for kind, target, *rest in known]
            bones += [index[posed.parent.name]] if posed.parent else []
            bones += [target for _, target, *_ in found[bone]]
    return found


def _known(rig: Any, constraint: Any) -> tuple[str, str, float, bool] | None:
    """A constraint that the backend can follow."""
    kind = constraint.type
    target = max(constraint.targets, key=lambda each: each.weight, default=None) if kind == "ARMATURE" else constraint
    if kind not in ("ARMATURE", "COPY_TRANSFORMS", "COPY_ROTATION", "DAMPED_TRACK") or target is None:
        return None
    whole = all(getattr(constraint, f"use_{axis}", True) for axis in "xyz") and bool(getattr(target, "weight", True))
    if not whole or target.target != rig or not target.subtarget:
        return None
    return kind, target.subtarget, constraint.influence, constraint.owner_space == "LOCAL"


def _constraints(rig: Any, mapped: BoneMap) -> list[tuple[Any, ...]]:
    for bone in (rig.pose.bones[mapped.names[bone]] for bone in mapped.keyed):
        for constraint in (each for each in _active(bone) if not each.type.startswith(_HARMLESS)):
            raise UserError(
                f"the constraint {constraint.name} on the bone {bone.name} would override its keys; "
                "disable it, or name that bone's control under Bone Map"
            )
    return [(bone, *each) for bone, found in _above(rig, mapped, list(mapped.keyed)).items() for each in found]
