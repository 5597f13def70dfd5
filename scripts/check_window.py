"""In a real Blender window with the add-on installed, work it with the mouse: a phase key, strips and Live.

blender --enable-event-simulate --python scripts/check_window.py
"""

import os
import statistics
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

addon: Any = sys.modules["bl_ext.user_default.kinescore.addon"]
context: Any = bpy.context
operators: Any = bpy.ops
window = context.window_manager.windows[0]
Waits = Iterator[float]
"""The seconds to wait between the steps."""


def area(kind: str) -> Any:
    return max((each for each in window.screen.areas if each.ui_type == kind), key=lambda each: each.height)


def in_viewport() -> Any:
    return context.temp_override(window=window, area=area("VIEW_3D"), region=area("VIEW_3D").regions[-1])


def rig() -> Any:
    return bpy.data.objects["Character"]


def on_screen(kind: str, x: float, y: float) -> Any:
    region = area(kind).regions[-1]
    return np.add(region.view2d.view_to_region(x, y, clip=False), (region.x, region.y))


def event(kind: str, value: str, place: Any, wait: float = 0.15, **more: Any) -> float:
    window.event_simulate(kind, value, x=round(place[0]), y=round(place[1]), **more)
    if "MOUSE" not in kind:  # or the key would count as held
        window.event_simulate(kind, "RELEASE", x=round(place[0]), y=round(place[1]))
    return wait


def pull(start: Any, end: Any) -> Waits:
    """The button stays down."""
    yield event("MOUSEMOVE", "NOTHING", start)
    yield event("LEFTMOUSE", "PRESS", start)
    for place in np.linspace(start, end, 8)[1:]:
        yield event("MOUSEMOVE", "NOTHING", place)
    yield 0.5
    assert addon.armature.dragging(), "the mouse did not take hold"


def begin() -> Waits:
    window.event_simulate("ESC", "PRESS")
    area("VIEW_3D").spaces.active.show_region_ui = True
    with in_viewport():
        bpy.data.objects.remove(bpy.data.objects["Cube"])
        operators.kinescore.load_example(example="Walk and Wave")
        operators.kinescore.generate()
        operators.kinescore.show_strips()
        operators.ed.undo_push(message="Begin")
    yield 2
    next(each for each in area("VIEW_3D").regions if each.type == "UI").active_panel_category = "Kinescore"
    yield 1


def drawing() -> Waits:
    spent: list[float] = []
    panels = [*addon.panel.CLASSES[:3], addon.shelf_panel.KINESCORE_PT_takes]

    def timed(draw: Any) -> Any:
        def wrapper(self: Any, context: Any) -> None:
            started = time.perf_counter()
            draw(self, context)
            spent.append(time.perf_counter() - started)

        return wrapper

    for panel in panels:
        panel.draw = timed(panel.draw)
    for _ in range(12):
        addon.areas.redraw()
        yield 0.15
    each = np.reshape(spent[: len(spent) // len(panels) * len(panels)], (-1, len(panels))).sum(1)
    print(f"The open sections are drawn in {1000 * statistics.median(each):.2f} ms")


def strips() -> Waits:
    def place(seconds: float, track: str) -> Any:
        region = area("TIMELINE").regions[-1]
        rows = addon.strips.Rows(rig().kinescore.blocks, region.height, context.preferences.system.ui_scale)
        return np.array((on_screen("TIMELINE", 1 + 24 * seconds, 0)[0], region.y + rows.bottom(track) + 6))

    for start, end in (((3, "right_arm"), (2, "left_arm")), ((3.98, "left_arm"), (4.98, "left_arm"))):
        yield from pull(place(*start), place(*end))
        yield event("LEFTMOUSE", "RELEASE", place(*end))
    block = rig().kinescore.blocks[0]
    print("After moving and stretching:", block.track, round(block.start, 2), round(block.end, 2))
    assert block.track == "left_arm" and np.allclose((block.start, block.end), (1, 5), atol=0.05)


def live() -> Waits:
    with in_viewport():
        context.scene.frame_set(100)
        context.scene.cursor.location = 0, -5, 0
        operators.kinescore.add_waypoint()
        operators.kinescore.generate()
        rig().select_set(False)
        (marker := bpy.data.objects["Waypoint"]).select_set(True)
        context.view_layer.objects.active = marker
        operators.ed.undo_push(message="Waypoint")
        context.window_manager.kinescore_live = True
        operators.screen.animation_play()
    region, seen, before = area("VIEW_3D").regions[-1], set(), addon.takes.checksum(rig().animation_data.action)
    middle = np.array((region.x + region.width / 3, region.y + region.height / 2))
    yield event("MOUSEMOVE", "NOTHING", middle)
    yield event("G", "PRESS", middle)
    started = time.monotonic()
    while (seconds := time.monotonic() - started) < 4:
        seen.add(rig().animation_data.action.session_uid)
        yield event("MOUSEMOVE", "NOTHING", middle + np.array((15 * seconds, 0)), 0.01)
    yield event("RET", "PRESS", middle, 1)
    with in_viewport():
        operators.screen.animation_cancel()
        context.scene.frame_set(100)
    miss = (rig().pose.bones["pelvis"].head - bpy.data.objects["Waypoint"].location).xy.length
    print(f"Live: {len(seen) / 4:.1f} takes a second, in software OpenGL; the waypoint is missed by {miss:.4f} m")
    yield event("Z", "PRESS", middle, 1.5, ctrl=True)
    assert len(seen) > 4 and miss < 0.01 and addon.takes.checksum(rig().animation_data.action) == before
    context.window_manager.kinescore_live = False
    context.view_layer.objects.active = rig()


def swing() -> float:
    frames = addon.actions.sample(rig(), rig().animation_data.action, range(1, 145))
    return float(frames[:, rig().data.bones.find("right_shoulder"), 3:7].std(0).sum())


def phase_key() -> Waits:
    with in_viewport():
        operators.kinescore.show_phase(knob="amplitude")
        operators.ed.undo_push(message="Edit Curves")
    yield 2
    curves, plain = addon.phase.curves(rig(), rig().animation_data.action), swing()
    keys = addon.actions.keys(curves["right_arm", "amplitude"])
    frame, degrees = keys[np.square((keys - (keys.max(0) + keys.min(0)) / 2) / np.ptp(keys, axis=0)).sum(1).argmin()]
    for key, curve in curves.items():
        curve.hide = key != ("right_arm", "amplitude")  # another part's key may lie under the same spot
    with context.temp_override(window=window, area=area("FCURVES"), region=area("FCURVES").regions[-1]):
        operators.graph.view_all()
    yield 1
    yield from pull(on_screen("FCURVES", frame, degrees), end := on_screen("FCURVES", frame, 1.8 * degrees))
    swings = [swing()]
    yield event("LEFTMOUSE", "RELEASE", end, 1)
    swings.append(swing())
    assert addon.phase.state(rig().animation_data.action)["full"]
    for redo in (False, True):
        yield event("Z", "PRESS", end, 1.5, ctrl=True, shift=redo)
        swings.append(swing())
    print("Swing while dragging, on release, after undo and after redo:", np.divide(swings, plain).round(2))
    assert min(swings[:2]) > 1.02 * plain and swings[2] == plain and abs(swings[3] / swings[1] - 1) < 1e-3


running = (wait for part in (begin, drawing, strips, live, phase_key) for wait in part())


def tick() -> float:
    try:
        return next(running)
    except StopIteration:
        status = 0
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


bpy.app.timers.register(tick, first_interval=2)
