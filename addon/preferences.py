"""Where the backend is and what it runs. These live in the user's preferences, never in a .blend."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

EXTENSION = __name__.rsplit(".", 2)[0]


class Preferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION
    layout: Any

    command: StringProperty(
        name="Backend Command",
        description="A kinescore program that pip installed, for torch and CUDA. If empty, the extension's own",
        subtype="FILE_PATH",
    )
    host: StringProperty(
        name="SSH Host",
        description="Run the backend on this machine, as in user@render. The command and the folders are then its own",
    )
    device: EnumProperty(
        name="Device",
        description="Where the model runs",
        items=[("auto", "Automatic", "A CUDA GPU where there is one"), ("cpu", "CPU", "Leave the GPU alone")],
    )
    model: StringProperty(
        name="Model Folder",
        description="A model that you trained. If empty, the shipped one",
        subtype="DIR_PATH",
    )
    text_encoder: StringProperty(
        name="Text Encoder Folder",
        description="A copy of all-MiniLM-L6-v2, for a backend that pip installed on a machine that is never online",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("command", "host", "device", "model", "text_encoder"):
            self.layout.prop(self, name)
        from .backend import in_use  # which reads these preferences

        row = self.layout.row()
        row.label(text=f"In use: {in_use()}", translate=False)
        row.operator("kinescore.start_backend")


def current() -> Any:
    context: Any = bpy.context
    return context.preferences.addons[EXTENSION].preferences
