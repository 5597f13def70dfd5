"""The window's editors."""

from collections.abc import Callable
from typing import Any

import bpy

from .errors import UserError


def redraw() -> None:
    for window in bpy.data.window_managers[0].windows:
        for area in window.screen.areas:
            area.tag_redraw()


def opened(context: Any, kind: str, frame: Callable[[], object], height: float = 0) -> Any:
    """An editor of a kind that is open and so tall, or else a new one under the viewport. `frame` is run in it."""
    if context.area is None or context.window is None:
        raise UserError("this needs a window")
    window, areas = context.window, context.screen.areas
    area = next((area for area in areas if area.ui_type == kind and area.height >= height), None)
    if area is None:
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=min(1.2 * height / context.area.height, 0.45) or 0.35)
        area = areas[-1]
        area.ui_type = kind

    def later() -> None:
        if area in window.screen.areas[:]:
            with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
                frame()

    bpy.app.timers.register(later, first_interval=0.1)  # a new area has no size until it is drawn
    return area
