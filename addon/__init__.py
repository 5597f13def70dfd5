"""The Blender side of Kinescore. It needs only bpy and numpy; the model runs in a child process."""

import bpy

from . import backend, operators, panel, preferences, properties, take_operators

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (preferences.Preferences, *properties.CLASSES, *operators.CLASSES, *take_operators.CLASSES, *panel.CLASSES)
)


def register() -> None:
    _register_classes()
    bpy.types.Object.kinescore = bpy.props.PointerProperty(type=properties.ScoreProperties)  # type: ignore[attr-defined]


def unregister() -> None:
    take_operators.cancel()
    backend.stop()
    del bpy.types.Object.kinescore  # type: ignore[attr-defined]
    _unregister_classes()
