"""Phase curves and sliders on a real Action."""

import json

import numpy as np
import pytest

import headless

ARM = ("right_arm", "amplitude")


@pytest.fixture
def walker(bpy):
    rig = headless.add_character(bpy, "a person walks forward", duration=6, seed=1)
    bpy.ops.kinescore.generate()
    return rig


def baked(addon, rig):
    return addon.actions.sample(rig, rig.animation_data.action, range(1, 145))


def swing(addon, rig, bone="right_shoulder"):
    return baked(addon, rig)[:, rig.data.bones.find(bone), 3:7].std(0).sum()


def curve(addon, rig, key=ARM):
    return addon.phase.curves(rig, rig.animation_data.action)[key]


def scale(fcurve, gain):
    for key in fcurve.keyframe_points:
        key.co.y *= gain
    fcurve.update()


def test_the_curves_are_few_keys_in_real_units_and_change_nothing(bpy, addon, walker):
    take, before = walker.animation_data.action, baked(addon, walker)
    bpy.ops.kinescore.show_phase()
    curves = addon.phase.curves(walker, walker.animation_data.action)
    assert len(curves) == 15
    assert max(len(each.keyframe_points) for each in curves.values()) <= 9
    assert curves["left_leg", "frequency"].evaluate(70) == pytest.approx(0.93, abs=0.1)
    assert np.array_equal(baked(addon, walker), before)
    assert walker.animation_data.action != take


def test_a_key_edit_is_baked_and_edits_never_add_up(bpy, addon, walker):
    before, plain = baked(addon, walker), swing(addon, walker)
    bpy.ops.kinescore.update_phase()
    scale(curve(addon, walker), 0.5)
    bpy.ops.kinescore.update_phase()
    assert swing(addon, walker) / plain == pytest.approx(0.5, abs=0.07)
    for gain in (1.3, 0.7, 1):
        walker.kinescore.phase.left_leg.frequency = gain
    scale(curve(addon, walker), 2)
    bpy.ops.kinescore.update_phase()
    assert np.array_equal(baked(addon, walker), before)


def test_linked_sliders_move_both_sides_and_outlast_a_new_take(bpy, addon, walker):
    plain, sliders = swing(addon, walker, "left_shoulder"), walker.kinescore.phase
    sliders.link_arms = True
    sliders.right_arm.amplitude = 0.5
    assert sliders.left_arm.amplitude == 0.5
    bpy.ops.kinescore.generate()
    assert swing(addon, walker, "left_shoulder") / plain == pytest.approx(0.5, abs=0.07)
    bpy.ops.kinescore.reset_phase()
    assert swing(addon, walker, "left_shoulder") == pytest.approx(plain)


def test_each_action_keeps_its_own_sliders(bpy, addon, walker):
    take = walker.animation_data.action
    walker.kinescore.phase.trunk.shift = 0.25
    for action, shift in ((take, 0), (walker.animation_data.action, 0.25)):
        walker.animation_data.action = action
        bpy.context.view_layer.update()
        assert walker.kinescore.phase.trunk.shift == shift


def test_an_edit_by_hand_survives_the_next_phase_edit(bpy, addon, walker):
    plain = swing(addon, walker)
    walker.kinescore.phase.right_arm.amplitude = 0.5
    walker.pose.bones["right_wrist"].rotation_quaternion = 0, 1, 0, 0
    walker.pose.bones["right_wrist"].keyframe_insert("rotation_quaternion", frame=50)
    own = baked(addon, walker)
    walker.kinescore.phase.left_arm.amplitude = 1.2
    right = [walker.data.bones.find(f"right_{kind}") for kind in ("shoulder", "wrist")]
    np.testing.assert_allclose(baked(addon, walker)[:, right], own[:, right], atol=1e-6)
    assert swing(addon, walker) < 0.6 * plain
    bpy.ops.kinescore.reset_phase()
    assert swing(addon, walker) == plain
    assert tuple(baked(addon, walker)[49, right[1], 3:7]) == pytest.approx((0, 1, 0, 0), abs=0.2)


def test_a_copy_of_an_action_leaves_the_original_alone(bpy, addon, walker):
    walker.kinescore.phase.right_arm.amplitude = 0.5
    original, before = walker.animation_data.action, baked(addon, walker)
    walker.animation_data.action = original.copy()
    walker.kinescore.phase.right_arm.amplitude = 1.5
    walker.animation_data.action = original
    bpy.ops.kinescore.update_phase()
    assert np.array_equal(baked(addon, walker), before)
    assert walker.kinescore.phase.right_arm.amplitude == 0.5


def test_a_longer_action_still_follows_its_sliders(bpy, addon, walker):
    plain = swing(addon, walker)
    bpy.ops.kinescore.update_phase()
    walker.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=150)
    walker.kinescore.phase.right_arm.amplitude = 0.5
    assert swing(addon, walker) / plain == pytest.approx(0.5, abs=0.07)


def test_edits_survive_saving_and_play_without_the_add_on(bpy, addon, walker, tmp_path):
    before = baked(addon, walker)
    walker.kinescore.phase.right_arm.frequency = 1.4
    edited = baked(addon, walker)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    rig = bpy.data.objects["Character"]
    assert np.array_equal(baked(addon, rig), edited)
    assert not rig.animation_data.drivers
    rig.kinescore.phase.right_arm.frequency = 1
    assert np.array_equal(baked(addon, rig), before)


def test_odd_curves_give_a_sane_result_or_a_message(bpy, addon, walker):
    before = baked(addon, walker)
    bpy.ops.kinescore.update_phase()
    curve(addon, walker).keyframe_points.clear()
    bpy.ops.kinescore.update_phase()
    assert np.array_equal(baked(addon, walker), before)
    curve(addon, walker, ("left_arm", "amplitude")).modifiers.new("NOISE").strength = 5
    bpy.ops.kinescore.update_phase()
    assert 0 < np.abs(baked(addon, walker) - before).max() < 0.3
    scale(curve(addon, walker, ("trunk", "frequency")), -1)
    with pytest.raises(RuntimeError, match="frequency of trunk must be a number"):
        bpy.ops.kinescore.update_phase()


def test_the_artists_own_sparse_action_is_copied_not_changed(bpy, addon, rig):
    bone = rig.pose.bones["right_shoulder"]
    for frame in range(1, 146, 12):
        angle = 0.3 if frame % 24 == 1 else -0.3
        bone.rotation_quaternion = np.cos(angle / 2), np.sin(angle / 2), 0, 0
        bone.keyframe_insert("rotation_quaternion", frame=frame)
    own, plain = rig.animation_data.action, swing(addon, rig)
    rig.kinescore.phase.right_arm.amplitude = 1.5
    assert swing(addon, rig) / plain == pytest.approx(1.5, abs=0.15)
    assert {len(each.keyframe_points) for each in addon.actions.curves(own)} == {13}


def test_a_rhythm_is_copied_from_another_action(bpy, addon, walker):
    walker.kinescore.phase.driver, walker.kinescore.text = walker.animation_data.action, "jog"
    bpy.ops.kinescore.generate()
    jogged = np.linalg.norm(baked(addon, walker)[-1, 0, :3])
    bpy.ops.kinescore.copy_rhythm()
    assert np.linalg.norm(baked(addon, walker)[-1, 0, :3]) < 0.8 * jogged


def test_a_loaded_scores_phase_is_applied(bpy, addon, walker, tmp_path):
    plain = swing(addon, walker)
    score = {"text": "a person walks forward", "duration": 6, "seed": 1, "phase": {"right_arm": {"amplitude": 0.5}}}
    (tmp_path / "a.json").write_text(json.dumps(score))
    bpy.ops.kinescore.load_score(filepath=str(tmp_path / "a.json"))
    bpy.ops.kinescore.generate()
    assert swing(addon, walker) / plain == pytest.approx(0.5, abs=0.07)
