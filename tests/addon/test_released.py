"""A file that an earlier release saved: a take, its phase edit, and a score with a key pose."""

from pathlib import Path

import numpy as np


def test_a_blend_of_0_2_0_opens_whole(bpy, addon):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released/0.2.0.blend"))
    rig, take = bpy.data.objects["Character"], bpy.data.actions["a person walks forward"]
    score = rig.kinescore
    assert (score.seed, score.age, score.blocks[0].text, score.direction.poses[0].frame) == (3, 70, "look left", 30)
    assert addon.takes.is_untouched(take) and score.phase.left_arm.amplitude == 0.5
    bpy.ops.kinescore.reset_phase()
    edited, plain = (addon.actions.sample(rig, action, range(1, 49)) for action in (rig.animation_data.action, take))
    assert np.array_equal(edited, plain)
    assert bpy.ops.kinescore.restyle() == bpy.ops.kinescore.generate() == {"FINISHED"}
    assert take in [item.action for item in score.takes]
    score.playing, score.seed = [item.action for item in score.takes].index(take), 0
    bpy.ops.kinescore.reopen()
    assert score.seed == 3
