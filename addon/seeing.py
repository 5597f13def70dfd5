"""How Blender itself shows some transforms. On a rig with IK, only that tells where the limbs are."""

import hashlib
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..backend.kinescore.wire import Message
from . import actions, describing, takes

_last: dict[bytes, Any] = {}


def sampled(rig: Any, key: str, action: Any, frames: range) -> Message:
    """An Action's frames, for a request."""
    return sent(rig, key, actions.sample(rig, action, frames), action, frames)


def sent(
    rig: Any, key: str, transforms: Any, action: Any = None, frames: Sequence[int] = (), needed: bool = True
) -> Message:
    """Transforms for a request. If they are an Action's, its switches, such as IK to FK, count too."""
    if not needed or not transforms.size or "rig_id" not in rig.data or not (mapped := describing.bone_map(rig)).hinged:
        return {key: transforms}
    names, poses = (
        [mapped.names[bone] for bone in mapped.shown.values()],
        transforms.reshape(-1, *transforms.shape[-2:]),
    )
    switches = _switches(rig, action, frames)
    if action is None and np.array_equal(poses, actions.live(rig)[None]):
        return {key: transforms, f"{key} seen": _matrices(rig, names)[None]}
    settings = [(bone.name, name, value) for bone in actions.bones_of(rig) for name, value in bone.items()]
    about = repr((rig.session_uid, names, switches, [each for each in settings if isinstance(each[2], int | float)]))
    if (digest := hashlib.sha1(poses.tobytes() + about.encode()).digest()) not in _last:
        if takes.is_untouched(action):  # its IK and its FK agree
            return {key: transforms}
        _last.clear()
        _last[digest] = _evaluated(rig, names, poses, switches)
    return {key: transforms, f"{key} seen": _last[digest]}


def _switches(rig: Any, action: Any, frames: Sequence[int]) -> list[tuple[str, str, list[float]]]:
    found = actions.bag(action, actions.slot_for(rig, action)).fcurves if action else ()
    curves = {curve.data_path: curve for curve in found if curve.data_path.endswith("]") and actions.plays(curve)}
    return [
        (bone.name, name, list(map(curve.evaluate, frames)))
        for bone in (actions.bones_of(rig) if curves else ())
        for name in bone.keys()  # noqa: SIM118
        if (curve := curves.get(f'{bone.path_from_id()}["{bpy.utils.escape_identifier(name)}"]'))
    ]


def _matrices(rig: Any, names: list[str]) -> Any:
    bones = rig.pose.bones
    return np.array([bones[name].matrix for name in names], np.float32)


def _evaluated(rig: Any, names: list[str], poses: Any, switches: list[tuple[str, str, list[float]]]) -> Any:
    """On a copy, in a scene of its own, so that the artist's is neither changed nor evaluated."""
    scene, copy = bpy.data.scenes.new("Kinescore"), rig.copy()
    try:
        copy.hide_viewport = False
        if copy.animation_data:
            copy.animation_data.action, copy.animation_data.use_nla = None, False
        scene.collection.objects.link(copy)
        layer, found = scene.view_layers[0], []
        actions.show(copy, poses[0])
        moving = np.flatnonzero(np.ptp(poses, axis=0).any(1)).tolist()
        for frame, pose in enumerate(poses):
            actions.show(copy, pose, moving)
            for bone, name, values in switches:
                copy.pose.bones[bone][name] = type(copy.pose.bones[bone][name])(values[frame])
            copy.update_tag()
            layer.update()
            found.append(_matrices(copy.evaluated_get(layer.depsgraph), names))
        return np.array(found)
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.scenes.remove(scene)
