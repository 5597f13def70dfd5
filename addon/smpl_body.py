"""A real SMPL or SMPL-X body as a character, and its shape sliders."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from . import armature, backend, character
from .errors import reported
from .file_operators import WithFile

JOINTS_KEY = "kinescore_joints"
"""On the armature's data, by bone: its head in the mean body, and what each shape adds."""
SHAPES = 10
_Z_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
_REST = 0.15  # seconds after a slider's last move, when the bones follow


class AddSmpl(WithFile, bpy.types.Operator):
    """Add a body from your own licensed SMPL, SMPL-H or SMPL-X model file. This needs the smplx package"""

    bl_idname, bl_label, bl_options = "kinescore.add_smpl", "Add SMPL Body", {"UNDO"}
    filter_glob: StringProperty(default="*.npz;*.pkl", options={"HIDDEN"})
    trust_pickle: BoolProperty(
        name="Trust Pickle",
        description="Load a .pkl file, which can run code. Only for a file from its publisher",
        options={"SKIP_SAVE"},
    )

    @reported
    def execute(self, context: Any) -> set[Any]:
        reply = backend.wait(
            backend.client().submit({"op": "body", "path": str(self.path), "trusted": self.trust_pickle})
        )
        vertices, joints, parents = reply["vertices"] @ _Z_UP, reply["joints"] @ _Z_UP, reply["parents"]
        heads = joints[0]
        tails = [
            heads[parents.index(i)] if parents.count(i) == 1 else head + np.array((0, 0, 0.03))
            for i, head in enumerate(heads)
        ]
        mesh = bpy.data.meshes.new("SMPL Body")
        mesh.from_pydata(vertices[0].tolist(), [], reply["faces"].astype(int).tolist(), shade_flat=False)
        rig, body = character.built(context, "SMPL", mesh, reply["names"], parents, heads, tails, reply["weights"].T)
        rig.data[JOINTS_KEY] = {name: joints[:, index].ravel() for index, name in enumerate(reply["names"])}
        body.shape_key_add(name="Basis")
        for number, shift in enumerate(vertices[1:]):
            key = body.shape_key_add(name=_key(number), from_mix=False)
            key.slider_min, key.slider_max, key.value = -10, 10, 0
            key.data.foreach_set("co", (vertices[0] + shift).ravel())
        return {"FINISHED"}


def _key(number: int) -> str:
    return f"Shape {number + 1}"


def slid(score: Any, context: Any) -> None:
    """The mesh follows at once. Bones can only be moved in Edit Mode, which must wait until the drag rests."""
    if JOINTS_KEY not in (rig := score.id_data).data:
        return
    for keys in (mesh.data.shape_keys.key_blocks for mesh in armature.dressed(rig) if mesh.data.shape_keys):
        for number, value in enumerate(score.shape):
            if _key(number) in keys:
                keys[_key(number)].value = value
    if bpy.app.background:
        fit(rig)
    else:
        bpy.app.timers.register(partial(_later, rig.session_uid, tuple(score.shape)), first_interval=_REST)


def _later(uid: int, shape: tuple[float, ...]) -> None:
    rig: Any = next((each for each in bpy.data.objects if each.session_uid == uid), None)
    if rig is not None and tuple(rig.kinescore.shape) == shape:
        fit(rig)


def fit(rig: Any) -> None:
    """Put the bones where the sliders say. They keep their axes, so Actions still hold."""
    if JOINTS_KEY not in rig.data or rig.mode == "EDIT" or not rig.visible_get():
        return
    tables = {
        name: np.reshape(table, (-1, 3)) for name, table in rig.data[JOINTS_KEY].items() if name in rig.data.bones
    }
    shape = np.array([1, *rig.kinescore.shape])
    if np.array_equal(shape, was := np.array(rig.data.get(f"{JOINTS_KEY}_shape", np.eye(1 + SHAPES)[0]))):
        return
    with character.editing(rig) as bones:
        for name, table in tables.items():
            bone, shift = bones[name], (shape - was)[: len(table)] @ table
            bone.head, bone.tail = np.add(bone.head, shift), np.add(bone.tail, shift)
    rig.data[f"{JOINTS_KEY}_shape"] = shape


CLASSES = (AddSmpl,)
