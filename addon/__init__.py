"""The Blender side of Kinescore. It needs only bpy and numpy; the model runs in a child process."""

import bpy

from . import backend, operators, panel, preferences, properties, take_operators

CLASSES = (preferences.Preferences, *properties.CLASSES, *operators.CLASSES, *take_operators.CLASSES, *panel.CLASSES)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.kinescore = bpy.props.PointerProperty(type=properties.ScoreProperties)  # type: ignore[attr-defined]
    bpy.app.handlers.load_post.append(take_operators.forget)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(take_operators.forget)
    take_operators.cancel()
    backend.stop()
    del bpy.types.Object.kinescore  # type: ignore[attr-defined]
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
