"""Operators that add a character and edit its score."""

import json
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..backend.kinescore import files
from . import armature, backend, character, scores
from .errors import UserError, reported
from .file_operators import Loading, Saving
from .properties import adopt


class AddCharacter(bpy.types.Operator):
    """Add a mannequin on an SMPL armature at the 3D cursor"""

    bl_idname, bl_label, bl_options = "kinescore.add_character", "Add Character", {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        backend.warm_up()
        character.add(context)
        return {"FINISHED"}


class StartBackend(bpy.types.Operator):
    """Start the backend with these preferences, to see what it runs on"""

    bl_idname, bl_label = "kinescore.start_backend", "Check"

    @reported
    def execute(self, context: Any) -> set[Any]:
        self.report({"INFO"}, backend.wait(backend.client().submit({"op": "about"}), 60)["name"])
        return {"FINISHED"}


class LoadScore(Loading, bpy.types.Operator):
    """Replace the active armature's score with a JSON file's"""

    bl_idname, bl_label = "kinescore.load_score", "Load Score"

    def load(self, context: Any, rig: Any, text: str) -> None:
        asked, fps = scores.load(context, rig, text), armature.frame_rate(context.scene)
        if abs(asked - fps) > 0.01:
            self.report({"WARNING"}, f"The score asks for {asked:g} fps; takes are baked at the scene's {fps:g}")


class SaveScore(Saving, bpy.types.Operator):
    """Save the active armature's score as JSON, which the command line performs too"""

    bl_idname, bl_label = "kinescore.save_score", "Save Score"

    def save(self, context: Any, rig: Any, path: Path) -> None:
        files.write_bytes(path, scores.written(context, rig).encode())


class LoadExample(bpy.types.Operator):
    """Replace the score with an example, to generate and to change"""

    bl_idname, bl_label, bl_options = "kinescore.load_example", "Examples", {"UNDO"}
    example: EnumProperty(
        name="Example",
        description="The score to load",
        items=[(name, name, description) for name, (description, _) in scores.EXAMPLES.items()],
    )

    @reported
    def execute(self, context: Any) -> set[Any]:
        backend.warm_up()
        rig = armature.active(context) or character.add(context)
        scores.load(context, rig, json.dumps(scores.EXAMPLES[self.example][1]))
        return {"FINISHED"}


class AddBlock(bpy.types.Operator):
    """Add a prompt that holds for part of the take, for the whole body or one part of it"""

    bl_idname, bl_label, bl_options = "kinescore.add_block", "Add Timed Prompt", {"UNDO", "INTERNAL"}

    @reported
    def execute(self, context: Any) -> set[Any]:
        score = armature.required(context).kinescore
        block = score.blocks.add()
        block.track, block.end = "right_arm" if score.text else "action", score.duration
        return {"FINISHED"}


class RemoveBlock(bpy.types.Operator):
    """Remove this timed prompt"""

    bl_idname, bl_label, bl_options = "kinescore.remove_block", "Remove Timed Prompt", {"UNDO", "INTERNAL"}
    index: IntProperty(min=0)

    @reported
    def execute(self, context: Any) -> set[Any]:
        blocks = armature.required(context).kinescore.blocks
        if self.index >= len(blocks):
            raise UserError(f"there is no timed prompt with the index {self.index}")
        adopt(blocks[self.index])
        blocks.remove(self.index)
        return {"FINISHED"}


class Reword(bpy.types.Operator):
    """Ask for this instead, which the model knows"""

    bl_idname, bl_label, bl_options = "kinescore.reword", "Use These Words", {"UNDO", "INTERNAL"}
    old: StringProperty()
    new: StringProperty()

    @reported
    def execute(self, context: Any) -> set[Any]:
        for holder in armature.required(context).kinescore.saying(self.old):
            holder.text = " ".join(holder.text.split()).replace(self.old, self.new, 1)
        return {"FINISHED"}


CLASSES = (AddCharacter, StartBackend, LoadScore, SaveScore, LoadExample, AddBlock, RemoveBlock, Reword)
