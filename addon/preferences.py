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
        description="The kinescore program. If empty, the one on PATH",
        subtype="FILE_PATH",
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
        description="A copy of all-MiniLM-L6-v2, for machines that are never online. If empty, it is downloaded once",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("command", "device", "model", "text_encoder"):
            self.layout.prop(self, name)


def current() -> Any:
    context: Any = bpy.context
    return context.preferences.addons[EXTENSION].preferences
