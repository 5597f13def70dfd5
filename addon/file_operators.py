"""What operators that read or write one of the artist's files share."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..backend.kinescore import files
from . import armature
from .errors import UserError, reported

MAX_BYTES = 2**20


class WithFile:
    """A mix-in, from which Blender takes the properties too."""

    filepath: StringProperty(name="File", description="The file to use", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    report: Any

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Loading(WithFile):
    bl_options: Any = {"UNDO"}

    def load(self, context: Any, rig: Any, text: str) -> None:
        raise NotImplementedError

    @reported
    def execute(self, context: Any) -> set[Any]:
        rig = armature.required(context)
        text = files.read_text(self.path, MAX_BYTES)
        try:
            self.load(context, rig, text)
        except UserError as error:
            raise UserError(f"cannot load {self.path}: {error}") from None
        return {"FINISHED"}


class Saving(WithFile):
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    suffix, ending = ".json", ""
    """The ending follows the armature's name in the file's."""

    def save(self, context: Any, rig: Any, path: Path) -> None:
        raise NotImplementedError

    def check(self, context: Any) -> bool:
        """The file browser calls this as the name is typed, so that it can warn of the very file that is replaced."""
        typed = self.filepath
        self.filepath = bpy.path.ensure_ext(typed, self.suffix) if self.path.name else typed
        return self.filepath != typed

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if rig := armature.active(context):
            self.filepath = str(
                Path(bpy.data.filepath).parent / (bpy.path.clean_name(rig.name + self.ending) + self.suffix)
            )
        return super().invoke(context, event)

    @reported
    def execute(self, context: Any) -> set[Any]:
        if not self.filepath or self.path.is_dir():
            raise UserError("name the file to write")
        self.check(context)
        self.save(context, armature.required(context), self.path)
        self.report({"INFO"}, f"Saved {self.path}")
        return {"FINISHED"}
