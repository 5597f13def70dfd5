"""In a real Blender window with the add-on installed, drag a phase key with the mouse and check that the arm follows.

blender --enable-event-simulate --python scripts/drag_phase_key.py
"""

import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

addon: Any = sys.modules["bl_ext.user_default.kinescore.addon"]
context: Any = bpy.context
operators: Any = bpy.ops
window = context.window_manager.windows[0]


def area(kind: str) -> Any:
    return next(each for each in window.screen.areas if each.ui_type == kind)


def swing() -> float:
    rig = bpy.data.objects["Character"]
    frames = addon.actions.sample(rig, addon.actions.current(rig), range(50, 95))
    return float(frames[:, addon.actions.bones_of(rig).index(rig.pose.bones["right_shoulder"]), 3:7].std(0).sum())  # type: ignore[union-attr]


def mouse(kind: str, value: str, place: Any) -> float:
    window.event_simulate(kind, value, x=round(place[0]), y=round(place[1]))
    return 0.15


def steps() -> Iterator[float]:
    """It yields the seconds to wait."""
    window.event_simulate("ESC", "PRESS")
    viewport = area("VIEW_3D")
    viewport.spaces.active.show_region_ui = True
    with context.temp_override(window=window, area=viewport, region=viewport.regions[-1]):
        bpy.data.objects.remove(bpy.data.objects["Cube"])
        operators.kinescore.add_character()
        score = context.object.kinescore
        score.text, score.duration, score.seed, score.direction.travel = "a person walks forward", 6, 1, "in_place"
        operators.kinescore.generate()
        operators.kinescore.show_phase(knob="amplitude")
        operators.ed.undo_push(message="Edit Curves")
        view = area("VIEW_3D").spaces.active.region_3d
        view.view_location, view.view_distance = (0, 0.5, 0.9), 4.5
        context.scene.frame_end = 144
        context.scene.frame_set(72)
    yield 2
    next(each for each in area("VIEW_3D").regions if each.type == "UI").active_panel_category = "Kinescore"
    yield 2
    rig, region, plain = bpy.data.objects["Character"], area("FCURVES").regions[-1], swing()
    curve = addon.phase.curves(rig, addon.actions.current(rig))["right_arm", "amplitude"]
    frame, degrees = min(curve.keyframe_points, key=lambda key: abs(key.co.x - 72)).co
    start, end = (
        np.add(region.view2d.view_to_region(frame, y, clip=False), (region.x, region.y))
        for y in (degrees, 1.8 * degrees)
    )
    for other in addon.phase.curves(rig, addon.actions.current(rig)).values():
        other.hide = other != curve  # the other arm's key may lie under the same spot
    yield mouse("MOUSEMOVE", "NOTHING", start)
    yield mouse("LEFTMOUSE", "PRESS", start)
    for place in np.linspace(start, end, 8)[1:]:
        yield mouse("MOUSEMOVE", "NOTHING", place)
    yield 0.5
    assert addon.armature.dragging(), "the mouse did not take hold of the key"
    live = swing()
    yield mouse("LEFTMOUSE", "RELEASE", end)
    yield 1
    released, full = swing(), addon.phase.state(addon.actions.current(rig))["full"]
    undone = []
    for redo in (False, True):
        window.event_simulate("Z", "PRESS", ctrl=True, shift=redo, x=round(end[0]), y=round(end[1]))
        yield 1.5
        undone.append(swing())
    ratios = np.array([live, released, *undone]) / plain
    print("Swing while dragging, on release, after undo and after redo:", ratios.round(2))
    assert full and ratios[0] > 1.3 and ratios[1] > 1.3 and ratios[2] == 1 and undone[1] == released


def tick(running: Iterator[float] = steps()) -> float:  # noqa: B008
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
