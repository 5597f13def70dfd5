"""A plain copy of a character, to export in its place: deforming bones only, baked, and with no scale.

No exporter can write the shear that Rigify's stretching gives a bone, and the BVH exporter ignores the object.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from . import actions, armature, character, takes

_ASKEW = Matrix.Rotation(1e-3, 4, "X")  # or the FBX importer connects bones that line up, and ignores their locations


def _kept(rig: Any, meshes: list[Any]) -> dict[str, str]:
    """By bone, its parent among those that are kept. One of Rigify's ORG bones stands for its DEF bone."""
    wanted = {"root", *(mesh.parent_bone for mesh in meshes)}
    kept = [bone for bone in rig.data.bones if bone.use_deform or bone.name in wanted or "rig_id" not in rig.data]
    names, parents = {bone.name for bone in kept}, dict[str, str]()
    for bone in kept:
        above = (name for each in bone.parent_recursive for name in (each.name, each.name.replace("ORG-", "DEF-", 1)))
        below = {bone.name, *(each.name for each in bone.children_recursive)} if "rig_id" in rig.data else set()
        parents[bone.name] = next((name for name in above if name in names and name not in below), "")
    return parents


def _rigid(matrix: Any) -> Any:
    location, rotation, _ = matrix.decompose()
    return Matrix.LocRotScale(location, rotation, None) @ _ASKEW


def _bake(scene: Any, rig: Any, plain: Any, space: Any) -> Any:
    bones, rows = list(plain.data.bones), []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        posed = {b.name: _rigid(space @ rig.matrix_world @ rig.pose.bones[b.name].matrix) for b in bones}
        for bone in bones:
            above = (parent := bone.parent) and {
                "parent_matrix": posed[parent.name],
                "parent_matrix_local": parent.matrix_local,
            }
            own = bone.convert_local_to_pose(posed[bone.name], bone.matrix_local, invert=True, **above or {})
            rows.append([number for part in own.decompose() for number in part])
    transforms = np.reshape(rows, (-1, len(bones), 10))
    turns = transforms[..., 3:7]
    turns[1:] *= np.where((turns[1:] * turns[:-1]).sum(-1, keepdims=True) < 0, -1, 1).cumprod(0)
    action: Any = bpy.data.actions.new("Take")
    plain.animation_data_create().action = action
    plain.animation_data.action_slot = slot = action.slots.new("OBJECT", plain.name)
    keys = {"bones": plain.data.bones.keys(), "transforms": transforms, "keyed": [(True, True, False)] * len(bones)}
    takes.write(plain, actions.bag(action, slot), keys, scene.frame_start)
    return action


def _lend_name(stack: ExitStack, owner: Any, copy: Any) -> None:
    if owner.is_editable and not owner.override_library:
        stack.callback(setattr, owner, "name", name := owner.name)
        stack.callback(setattr, copy, "name", "Stand-in")
        owner.name, copy.name = "Stood in for", name


@contextmanager
def of(scene: Any, rig: Any, space: Any, dressed: bool) -> Iterator[Any]:
    """Over the scene's frames, in the world as `space` turns it, and under the originals' names."""
    meshes, frame = armature.dressed(rig) * dressed, scene.frame_current
    parents, made = _kept(rig, meshes), [data := bpy.data.armatures.new("Stand-in")]
    with ExitStack() as stack:
        stack.callback(scene.frame_set, frame)
        stack.callback(bpy.data.batch_remove, made)
        plain: Any = bpy.data.objects.new("Stand-in", data)
        made.append(plain)
        scene.collection.objects.link(plain)
        with character.editing(plain) as bones:
            for name in parents:
                bone, own = bones.new(name), rig.data.bones[name]
                bone.tail = 0, own.length * rig.matrix_world.median_scale, 0
                bone.matrix = _rigid(space @ rig.matrix_world @ own.matrix_local)
            for name, parent in parents.items():
                bones[name].parent = bones.get(parent)
        for mesh in (mesh for mesh in meshes if mesh.visible_get()):
            made.append(copy := mesh.copy())
            scene.collection.objects.link(copy)
            copy.parent = plain
            copy.matrix_parent_inverse = (
                mesh.matrix_parent_inverse
                if mesh.parent_bone
                else mesh.matrix_world @ mesh.matrix_basis.inverted_safe()
            )
            for modifier in (each for each in copy.modifiers if each.type == "ARMATURE" and each.object == rig):
                modifier.object = plain
            _lend_name(stack, mesh, copy)
        made.append(_bake(scene, rig, plain, space))
        _lend_name(stack, rig, plain)
        yield plain
