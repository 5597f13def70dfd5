"""Operators that add a character and edit its score."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from . import armature, backend, character, directing
from .errors import UserError, reported
from .properties import adopt

MAX_SCORE_BYTES = 2**20


class AddCharacter(bpy.types.Operator):
    """Add a mannequin on an SMPL armature at the 3D cursor"""

    bl_idname, bl_label, bl_options = "kinescore.add_character", "Add Character", {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        backend.warm_up()
        character.add(context)
        return {"FINISHED"}


class LoadScore(bpy.types.Operator):
    """Replace the active armature's score with a JSON file's"""

    bl_idname, bl_label, bl_options = "kinescore.load_score", "Load Score", {"UNDO"}
    filepath: StringProperty(subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig, path = armature.required(context), Path(bpy.path.abspath(self.filepath))
        fps = armature.frame_rate(context.scene)
        try:
            if path.stat().st_size > MAX_SCORE_BYTES:
                raise UserError("it is larger than the limit of 1 MiB")
            request = {"op": "check", "json": path.read_text(encoding="utf-8-sig"), "fps": fps}
            reply = backend.wait(backend.client().submit(request | armature.describe(rig)))
            directing.refuse_unloadable(score := reply["score"])
            rig.kinescore.fill(score)
            directing.fill(context, rig, reply)
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise UserError(f"cannot load {path}: it is not UTF-8 text") from None
        except UserError as error:
            raise UserError(f"cannot load {path}: {error}") from None
        if abs(score["fps"] - fps) > 0.01:
            self.report({"WARNING"}, f"The score asks for {score['fps']:g} fps; takes are baked at the scene's {fps:g}")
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


CLASSES = (AddCharacter, LoadScore, AddBlock, RemoveBlock, Reword)
