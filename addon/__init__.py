"""The Blender side of Kinescore. It needs only bpy and numpy; the model runs in a child process."""

import bpy

from . import (
    backend,
    bone_map,
    bone_map_panel,
    direction_operators,
    direction_panel,
    direction_properties,
    live,
    operators,
    output,
    panel,
    phase_live,
    phase_panel,
    phase_properties,
    preferences,
    properties,
    shelf,
    shelf_panel,
    smpl_body,
    take_operators,
    timeline,
)

_MODULES = (
    *(bone_map, direction_properties, phase_properties, shelf, properties),
    *(operators, direction_operators, take_operators, smpl_body, timeline),
    *(panel, shelf_panel, phase_panel, direction_panel, bone_map_panel, output),
)
CLASSES = (preferences.Preferences, *(kind for module in _MODULES for kind in module.CLASSES))


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.kinescore = bpy.props.PointerProperty(type=properties.ScoreProperties)  # type: ignore[attr-defined]
    bpy.app.handlers.load_post.append(take_operators.forget)
    bpy.app.handlers.depsgraph_update_post.append(phase_live.changed)
    bpy.types.WindowManager.kinescore_live = bpy.props.BoolProperty(  # type: ignore[attr-defined]
        name="Live",
        description="Make the take anew as you change the score, or drag a waypoint, a pin or a strip",
        options={"SKIP_SAVE"},
        update=live.switched,
    )
    timeline.start()


def unregister() -> None:
    bpy.app.handlers.load_post.remove(take_operators.forget)
    bpy.app.handlers.depsgraph_update_post.remove(phase_live.changed)
    phase_live.stop()
    timeline.stop()
    live.stop()
    del bpy.types.WindowManager.kinescore_live  # type: ignore[attr-defined]
    take_operators.cancel()
    backend.stop()
    del bpy.types.Object.kinescore  # type: ignore[attr-defined]
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
