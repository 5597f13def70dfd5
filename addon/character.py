"""The default character: a CC0 mannequin on the SMPL armature, which can take the shape of any person."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import NDArray

from . import armature, takes

BLEND_KEY = "kinescore_blend"
"""On the armature's data: how much of each of the mannequin's shapes it has. Absent on other rigs."""
COLOURS = {"Kinescore Shell": (0.8, 0.74, 0.66, 1), "Kinescore Suit": (0.1, 0.3, 0.42, 1)}
ROOT = "root"
_VERTEX_UNIT = 1e-4


@cache
def _mannequin() -> dict[str, NDArray[Any]]:
    with np.load(Path(__file__).with_name("mannequin.npz")) as file:
        return dict(file)


def _mixed(part: str, blend: NDArray[Any]) -> NDArray[Any]:
    used = np.flatnonzero(blend)
    return np.tensordot(blend[used], _mannequin()[part][used], 1) * (_VERTEX_UNIT if part == "vertices" else 1)


def _blend(pairs: list[tuple[int, float]]) -> NDArray[Any]:
    blend = np.zeros(len(_mannequin()["heads"]))
    for index, share in pairs:
        blend[index] = share
    return blend


@contextmanager
def editing(rig: Any) -> Iterator[Any]:
    """The rig's edit bones."""
    with armature.alone(rig):
        bpy.ops.object.mode_set(mode="EDIT")
        mirrored, rig.data.use_mirror_x = rig.data.use_mirror_x, False
        try:
            yield rig.data.edit_bones
        finally:
            rig.data.use_mirror_x = mirrored
            bpy.ops.object.mode_set(mode="OBJECT")


def add(context: Any) -> Any:
    data, blend = _mannequin(), _blend([(0, 1)])
    skin = [(data["weights"] * (data["joints"] == joint)).sum(1) / 255 for joint in range(len(data["names"]))]
    bones = data["names"], data["parents"], data["heads"][0], data["tails"][0]
    rig, _ = built(context, "Character", _mesh(_mixed("vertices", blend)), *bones, skin)
    rig.data[BLEND_KEY] = blend
    return rig


def built(
    context: Any, name: str, mesh: Any, names: Any, parents: Any, heads: Any, tails: Any, skin: Any
) -> tuple[Any, Any]:
    """A new armature and its body at the 3D cursor, selected and active. `skin` is [bones, vertices]."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    rig: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    body: Any = bpy.data.objects.new(f"{name} Body", mesh)
    for new in (rig, body):
        (context.collection if context.layer_collection.is_visible else context.scene.collection).objects.link(new)
    context.view_layer.update()
    with editing(rig) as bones:
        for own, parent, head, tail in zip(names, parents, heads, tails, strict=True):
            bone = bones.new(own)
            bone.head, bone.tail, bone.parent = head, tail, bones[names[parent]] if parent >= 0 else None
    rig.data.display_type, rig.location, body.parent = "STICK", context.scene.cursor.location, rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    for own, weights in zip(names, skin, strict=True):
        group, used = body.vertex_groups.new(name=own), np.flatnonzero(weights)
        for weight in np.unique(weights[used]):
            group.add(used[weights[used] == weight].tolist(), weight, "REPLACE")
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    rig.select_set(True)
    context.view_layer.objects.active = rig
    return rig, body


def _mesh(vertices: NDArray[Any]) -> Any:
    mesh = bpy.data.meshes.new("Character Body")
    mesh.from_pydata(vertices.tolist(), [], _mannequin()["faces"].tolist(), shade_flat=False)
    mesh.polygons.foreach_set("material_index", _mannequin()["materials"].astype(np.int32))
    for name, colour in COLOURS.items():
        material: Any = bpy.data.materials.get(name)
        if material is None:
            material = bpy.data.materials.new(name)
            material.diffuse_color, material.roughness = colour, 0.5
            if material.node_tree is None:  # before Blender 5, a new material has no nodes
                material.use_nodes = True
            shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
            shader.inputs["Base Color"].default_value = colour
        mesh.materials.append(material)
    return mesh


def add_root(rig: Any) -> None:
    """A bone on the floor, as the pelvis's parent. It changes no pose."""
    if (pelvis := rig.data.bones.get("pelvis")) and not pelvis.parent and rig.visible_get():
        with editing(rig) as bones:
            root = bones.new(ROOT)
            root.tail, root.use_deform, bones["pelvis"].parent = (0, 0.3, 0), False, root


def is_mannequin(rig: Any) -> bool:
    return BLEND_KEY in rig.data


def shares(rig: Any) -> list[tuple[int, float]]:
    """Of a mannequin's shapes, as `reshape` takes them."""
    return [(index, share) for index, share in enumerate(rig.data.get(BLEND_KEY, ())) if share]


def may_reshape(rig: Any) -> bool:
    return bool(rig.kinescore.reshape and is_mannequin(rig) and not why_fixed(rig))


def why_fixed(rig: Any) -> str:
    """Why giving a mannequin another shape would spoil the artist's work, or "" if it would not."""
    animation = rig.animation_data
    if animation and animation.nla_tracks:
        return "it has your own animation in the NLA"
    if own := animation.action if animation and takes.binds(animation.action) else rig.get(takes.KEPT_KEY):
        return f"it has your own animation, {own.name}"
    if rig.kinescore.direction.poses:
        return "it has your key poses"
    meshes = armature.dressed(rig)
    if len(meshes) != 1 or any(child != meshes[0] for child in rig.children):
        return "other objects are fitted to it"
    if any(data.users > 1 or not data.is_editable for data in (rig.data, meshes[0].data)):
        return "it shares its data"
    if not rig.visible_get():
        return "it is hidden"
    mesh, blend = meshes[0].data, np.array(rig.data[BLEND_KEY])
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", vertices.ravel())
    heads = [rig.data.bones[name].head_local for name in _mannequin()["names"] if name in rig.data.bones]
    now = {"vertices": vertices, "heads": np.array(heads)}
    same = blend.shape == _blend([]).shape and all(
        values.shape == _mannequin()[part].shape[1:] and np.allclose(values, _mixed(part, blend), atol=1e-5)
        for part, values in now.items()
    )
    edited = (
        not same or mesh.shape_keys or mesh.is_editmode or len(rig.data.bones) - (ROOT in rig.data.bones) != len(heads)
    )
    return "you have edited it" if edited else ""


def reshape(rig: Any, pairs: list[tuple[int, float]]) -> None:
    """Move the mannequin's vertices and joints. Its bones keep their axes, as the backend expects."""
    blend = _blend(pairs)
    if np.array_equal(blend, rig.data[BLEND_KEY]):
        return
    with editing(rig) as bones:
        for name, head, tail in zip(_mannequin()["names"], _mixed("heads", blend), _mixed("tails", blend), strict=True):
            bone = bones[name]
            bone.head, bone.tail = head, Vector(head) + bone.vector.normalized() * float(np.linalg.norm(tail - head))
    (body,) = armature.dressed(rig)
    body.data.attributes["position"].data.foreach_set("vector", _mixed("vertices", blend).astype(np.float32).ravel())
    body.data.update()
    rig.data[BLEND_KEY] = blend
