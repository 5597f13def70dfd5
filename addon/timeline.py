"""The active armature's timed prompts in the Timeline and the Dope Sheet: drawing them, and the mouse."""

import colorsys
from typing import Any

import blf
import bpy
import gpu
from bpy.props import StringProperty
from gpu_extras.batch import batch_for_shader

from . import areas, armature, strips
from .errors import UserError, reported
from .properties import TRACKS

_added: list[Any] = []
Colour = tuple[float, float, float, float]


class _View:
    def __init__(self, context: Any) -> None:
        self.region, self.first = context.region, context.scene.frame_start
        self.fps, self.score = armature.frame_rate(context.scene), armature.active(context).kinescore
        self.rows = strips.Rows(self.score.blocks, self.region.height, context.preferences.system.ui_scale)

    def x_of(self, seconds: float) -> float:
        return float(self.region.view2d.view_to_region(self.first + seconds * self.fps, 0, clip=False)[0])

    def seconds_at(self, x: float) -> float:
        return float(self.region.view2d.region_to_view(x, 0)[0] - self.first) / self.fps

    def grip(self, event: Any) -> strips.Grip | None:
        return self.rows.grip(event.mouse_region_x, event.mouse_region_y, self.x_of)


def _shown(context: Any) -> bool:
    rig, region = armature.active(context), context.region
    return bool(rig and rig.kinescore.blocks and rig.kinescore.show_strips and region and region.type == "WINDOW")


def _box(left: float, bottom: float, right: float, top: float, colour: Colour) -> None:
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    corners = [(left, bottom), (right, bottom), (left, top), (right, top)]
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)


def _write(text: str, left: float, bottom: float, right: float, height: float, colour: Colour) -> None:
    while text and blf.dimensions(0, text)[0] > right - left:
        text = text[: min(len(text) - 1, int((right - left) / 3))] if right > left else ""
    blf.color(0, *colour)
    blf.position(0, left, bottom + 0.28 * height, 0)
    blf.draw(0, text)


def _draw() -> None:
    if not _shown(bpy.context):
        return
    view = _View(bpy.context)
    rows, width, pad = view.rows, view.region.width, 5 * view.rows.scale
    blf.size(0, min(11 * rows.scale, 0.8 * rows.height))
    for track in rows.tracks:
        bottom, name = rows.bottom(track), track.replace("_", " ").title()
        _box(0, bottom, width, bottom + rows.height - 1, (0.1, 0.1, 0.1, 0.6))
        left = width - blf.dimensions(0, name)[0] - 4 * pad
        _write(name, left, bottom, width, rows.height, (0.7, 0.7, 0.7, 1))
    for block in view.score.blocks if rows.tracks else ():
        left, right, bottom = view.x_of(block.start), view.x_of(block.end), rows.bottom(block.track)
        hue, top = TRACKS.index(block.track) * 0.382 + 0.58, bottom + rows.height - 1
        body, end = ((*colorsys.hsv_to_rgb(hue % 1, 0.55, value), 0.3 if block.mute else 1) for value in (0.62, 0.9))
        _box(left, bottom, right - 1, top, end)
        _box(left + pad / 2, bottom, right - 1 - pad / 2, top, body)
        _write(block.text or "…", max(left, 0) + pad, bottom, min(right, width) - pad, rows.height, (1, 1, 1, 1))
    gpu.state.blend_set("NONE")


class _OnStrips(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _shown(context)


class DragStrip(_OnStrips):
    """Drag a timed prompt along its track or to another, or stretch it by an end"""

    bl_idname, bl_label = "kinescore.drag_strip", "Move Timed Prompt"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        view = _View(context)
        x, y = event.mouse_prev_press_x - view.region.x, event.mouse_prev_press_y - view.region.y
        if (grip := view.rows.grip(x, y, view.x_of)) is None or grip.index < 0:
            return {"PASS_THROUGH"}
        block = view.score.blocks[grip.index]
        self._grip, self._was, self._from = grip, (block.start, block.end), view.seconds_at(x)
        self._planned = [each.planned for each in view.score.blocks]
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("MOVE_X" if grip.edge else "SCROLL_XY")
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        view, cancelled = _View(context), event.type in ("ESC", "RIGHTMOUSE")
        if event.type == "MOUSEMOVE":
            frames = round((view.seconds_at(event.mouse_region_x) - self._from) * view.fps)
            strips.drag(view.score, self._grip, self._was, frames / view.fps, view.rows.track_at(event.mouse_region_y))
        elif cancelled:
            block = view.score.blocks[self._grip.index]
            (block.start, block.end), block.track = self._was, self._grip.track
            for each, planned in zip(view.score.blocks, self._planned, strict=False):
                each.planned = planned
        areas.redraw()
        if not cancelled and (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        context.window.cursor_modal_restore()
        return {"CANCELLED" if cancelled else "FINISHED"}


class NameStrip(_OnStrips):
    """Reword the timed prompt under the mouse, or add one there"""

    bl_idname, bl_label, bl_property = "kinescore.name_strip", "Timed Prompt", "text"
    text: StringProperty(name="Prompt", description="What this part does. Empty removes it", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        view = _View(context)
        if (grip := view.grip(event)) is None:
            return {"PASS_THROUGH"}
        self._grip, self._at = grip, max(view.seconds_at(event.mouse_region_x), 0)
        self.text = view.score.blocks[grip.index].text if grip.index >= 0 else ""
        return context.window_manager.invoke_props_dialog(self, title=grip.track.replace("_", " ").title())

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.activate_init = True
        layout.prop(self, "text", text="", placeholder="wave")

    @reported
    def execute(self, context: Any) -> set[Any]:
        score, (index, track, _) = armature.required(context).kinescore, self._grip
        if index >= 0:
            score.blocks[index].text = self.text
            if not self.text.strip():
                score.blocks.remove(index)
        elif self.text.strip():
            if (room := strips.gap(score, track, self._at)) is None:
                raise UserError("there is no room for a prompt there")
            block, start = score.blocks.add(), max(min(self._at, room[1] - 2), room[0])
            block.track, block.text, block.start, block.end = track, self.text, start, min(start + 2, room[1])
        areas.redraw()
        return {"FINISHED"}


class ShowStrips(bpy.types.Operator):
    """Open a Timeline that is tall enough for all the tracks. Drag a strip to move it, and double-click to reword it"""

    bl_idname, bl_label = "kinescore.show_strips", "Open in Timeline"

    @reported
    def execute(self, context: Any) -> set[Any]:
        armature.required(context).kinescore.show_strips = True
        areas.opened(context, "TIMELINE", lambda: bpy.ops.action.view_all())
        return {"FINISHED"}


def start() -> None:
    _added.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))
    context: Any = bpy.context  # while Blender starts, bpy.data is closed
    if keys := context.window_manager.keyconfigs.addon:
        keymap = keys.keymaps.new("Dopesheet", space_type="DOPESHEET_EDITOR")
        bound: Any = {DragStrip.bl_idname: "CLICK_DRAG", NameStrip.bl_idname: "DOUBLE_CLICK"}
        _added.extend((keymap, keymap.keymap_items.new(name, "LEFTMOUSE", value)) for name, value in bound.items())


def stop() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_added[0], "WINDOW")
    for keymap, item in _added[1:]:
        keymap.keymap_items.remove(item)
    _added.clear()


CLASSES = (DragStrip, NameStrip, ShowStrips)
