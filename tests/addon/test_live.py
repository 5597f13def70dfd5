"""Live. With no window its timer never runs, so these tests tick it themselves."""

import time

import numpy as np
import pytest

from in_blender import joints


@pytest.fixture
def settle(bpy, addon):
    def settle():
        while addon.live.tick() == addon.live.POLL_SECONDS:
            time.sleep(0.005)

    yield settle
    bpy.context.window_manager.kinescore_live = False


@pytest.mark.parametrize("amplitude", [None, 0.5])
def test_the_take_follows_a_waypoint_and_no_takes_pile_up(bpy, rig, settle, amplitude):
    bpy.context.scene.frame_set(40)
    bpy.context.scene.cursor.location = 0, -1.5, 0
    bpy.ops.kinescore.add_waypoint()
    bpy.ops.kinescore.generate()
    if amplitude:
        rig.kinescore.phase.left_arm.amplitude = amplitude
    clicked = set(bpy.data.actions)
    bpy.context.window_manager.kinescore_live = True
    settle()
    assert set(bpy.data.actions) == clicked
    for step in range(1, 6):
        rig.kinescore.direction.waypoints[0].target.location.x = 0.2 * step
        settle()
        np.testing.assert_allclose(joints(bpy, rig, [40])[0, 0, ::2], (0.2 * step, 1.5), atol=0.005)
    assert clicked < set(bpy.data.actions) and len(bpy.data.actions) == 2 * len(clicked)
    playing = rig.animation_data.action
    bpy.context.scene.frame_set(9)
    settle()
    assert rig.animation_data.action == playing


def test_a_live_take_that_was_edited_or_kept_stays(bpy, addon, rig, settle):
    bpy.context.window_manager.kinescore_live = True
    settle()
    next(addon.actions.curves(rig.animation_data.action)).keyframe_points[5].co.y += 0.1
    rig.kinescore.seed += 1
    settle()
    rig.kinescore.takes[-1].kept = True
    rig.kinescore.text = ""
    settle()
    assert "prompt is empty" in addon.status.status.message
    rig.kinescore.text = "jump"
    settle()
    rig.kinescore.playing = 0
    settle()
    assert len(bpy.data.actions) == 3 and rig.kinescore.playing == 0
