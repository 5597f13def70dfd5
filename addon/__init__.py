"""The Blender side of Kinescore. It needs only bpy and numpy; the model runs in a child process."""

import bpy

from . import (
    backend,
    direction_operators,
    direction_panel,
    direction_properties,
    operators,
    panel,
    phase_live,
    phase_panel,
    phase_properties,
    preferences,
    properties,
    take_operators,
)

_MODULES = (
    *(direction_properties, phase_properties, properties),
    *(operators, direction_operators, take_operators),
    *(panel, phase_panel, direction_panel),
)
CLASSES = (preferences.Preferences, *(kind for module in _MODULES for kind in module.CLASSES))


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.kinescore = bpy.props.PointerProperty(type=properties.ScoreProperties)  # type: ignore[attr-defined]
    bpy.app.handlers.load_post.append(take_operators.forget)
    bpy.app.handlers.depsgraph_update_post.append(phase_live.changed)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(take_operators.forget)
    bpy.app.handlers.depsgraph_update_post.remove(phase_live.changed)
    phase_live.stop()
    take_operators.cancel()
    backend.stop()
    del bpy.types.Object.kinescore  # type: ignore[attr-defined]
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
