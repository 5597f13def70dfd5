"""The window's editors."""

from collections.abc import Callable
from typing import Any

import bpy

from .errors import UserError

TALL = 250  # pixels
_own = 0


def redraw() -> None:
    for window in bpy.data.window_managers[0].windows:
        for area in window.screen.areas:
            area.tag_redraw()


def opened(context: Any, kind: str, frame: Callable[[], object]) -> Any:
    """A tall editor of a kind: one that is open, or else our own under the viewport. `frame` is run in it."""
    global _own
    if context.area is None or context.window is None:
        raise UserError("this needs a window")
    window, areas, tall = context.window, context.screen.areas, TALL * context.preferences.system.ui_scale
    fit = [area for area in areas if area.ui_type == kind and area.height >= 0.7 * tall]
    fit += [area for area in areas if area.as_pointer() == _own and area.ui_type in ("TIMELINE", "FCURVES")]
    if not fit:
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=min(tall / context.area.height, 0.45))
        _own = areas[-1].as_pointer()
    area = fit[0] if fit else areas[-1]
    area.ui_type = kind

    def later() -> None:
        if area in window.screen.areas[:]:
            with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
                frame()

    bpy.app.timers.register(later, first_interval=0.1)  # a new area has no size until it is drawn
    return area
