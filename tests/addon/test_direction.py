"""Directing and changing takes on a real armature."""

import json

import numpy as np
import pytest

import headless

DIGITS = ("index", "middle", "pinky", "ring", "thumb")


def place(bpy, rig, bone, frame):
    bpy.context.scene.frame_set(frame)
    return np.array(rig.matrix_world @ rig.pose.bones[bone].head)


def at(bpy, frame, cursor=(0, 0, 0)):
    bpy.context.scene.frame_set(frame)
    bpy.context.scene.cursor.location = cursor


def values(addon, action, frames):
    return {(c.data_path, c.array_index): [c.evaluate(f) for f in frames] for c in addon.actions.curves(action)}


@pytest.fixture
def walker(bpy):
    rig = headless.add_character(bpy, "a person walks forward", duration=4, seed=1)
    rig.location, rig.rotation_euler.z, rig.scale = (2, 1, 0.5), 2.0, (1.1,) * 3
    return rig


@pytest.fixture
def fingered(bpy, walker):
    """With SMPL-X's fingers in place of SMPL's hands, and some bones in Euler modes."""
    bpy.ops.object.mode_set(mode="EDIT")
    bones = walker.data.edit_bones
    for side, sign in (("left", 1), ("right", -1)):
        bones.remove(bones[f"{side}_hand"])
        for number, digit in enumerate(DIGITS):
            parent = bones[f"{side}_wrist"]
            for joint in (1, 2, 3):
                bone = bones.new(f"{side}_{digit}{joint}")
                bone.head = np.add(
                    bones[f"{side}_wrist"].head, (sign * (0.06 + 0.03 * joint), 0.015 * number - 0.03, 0)
                )
                bone.tail, bone.parent, bone.roll = np.array(bone.head) + np.array((sign * 0.03, 0, 0)), parent, number
                parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, mode in (("left_index2", "XYZ"), ("left_elbow", "ZXY"), ("spine1", "AXIS_ANGLE")):
        walker.pose.bones[name].rotation_mode = mode
    return walker


def test_waypoints_and_pins_are_hit_in_the_world(bpy, walker):
    at(bpy, 40, (3.5, 2, 0))
    bpy.ops.kinescore.add_waypoint()
    at(bpy, 70, (4.6, 3, 1.7))
    bpy.ops.kinescore.add_pin()
    pin = walker.kinescore.direction.pins[0]
    for frame, height in ((70, 1.7), (94, 1.9)):
        pin.target.location.z = height
        pin.target.keyframe_insert("location", frame=frame)
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(place(bpy, walker, "pelvis", 40)[:2], (3.5, 2), atol=0.005)
    for frame in (70, 80, 94):
        np.testing.assert_allclose(place(bpy, walker, "right_hand", frame), pin.target.location, atol=0.005)


def test_a_curve_is_followed_and_sets_the_duration(bpy, walker):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5, location=(2, 1, 0))
    curve = walker.kinescore.direction.curve = bpy.context.object
    curve.data.bevel_depth, walker.kinescore.use_duration, walker.kinescore.direction.loop = 0.2, False, True
    bpy.context.view_layer.objects.active = walker
    bpy.ops.kinescore.generate()
    assert walker.kinescore.duration == pytest.approx(3 * np.pi / 1.3, abs=0.1)
    radii = [np.linalg.norm(place(bpy, walker, "pelvis", frame)[:2] - (2, 1)) for frame in range(1, 170, 7)]
    np.testing.assert_allclose(radii, 1.5, atol=0.04)


def test_a_key_pose_is_kept_whole_and_fingers_are_relaxed_elsewhere(bpy, addon, fingered):
    bpy.ops.kinescore.generate()
    assert place(bpy, fingered, "left_middle3", 1) is not None
    assert np.degrees(fingered.pose.bones["left_middle2"].rotation_quaternion.angle) == pytest.approx(26, abs=0.1)
    at(bpy, 60)
    bones = fingered.pose.bones
    bones["left_index2"].rotation_euler, bones["left_elbow"].rotation_euler = (1, 0.2, 0), (0.3, 0, 1.2)
    bones["left_index1"].scale, bones["head"].location = (1, 1.5, 1), (0, 0.02, 0)
    bpy.context.view_layer.update()
    posed = np.array([bone.matrix for bone in bones])
    bpy.ops.kinescore.add_pose()
    fingered.kinescore.seed = 2
    bpy.ops.kinescore.generate()
    at(bpy, 1), at(bpy, 60)
    np.testing.assert_allclose([bone.matrix for bone in bones], posed, atol=1e-4)
    np.testing.assert_allclose(place(bpy, fingered, "pelvis", 1)[:2], (2, 1), atol=0.01)
    with pytest.raises(RuntimeError, match="a take's keys are not key poses"):
        bpy.ops.kinescore.poses_from_action()


def test_a_fist_closes_towards_the_palm(bpy, fingered):
    at(bpy, 30)
    bpy.ops.kinescore.add_hand()
    bpy.ops.kinescore.generate()
    bones = fingered.pose.bones
    at(bpy, 42)
    tip = bones["left_wrist"].bone.matrix_local @ bones["left_wrist"].matrix.inverted() @ bones["left_middle3"].head
    assert tip.z < bones["left_wrist"].bone.head_local.z - 0.01
    assert tip.x < bones["left_middle1"].bone.head_local.x


def test_hand_poses_without_fingers_are_refused(bpy, walker):
    bpy.ops.kinescore.add_hand()
    with pytest.raises(RuntimeError, match="no finger bones"):
        bpy.ops.kinescore.generate()


def test_a_take_starts_where_the_character_is_posed_and_stays_there(bpy, rig):
    pelvis = rig.pose.bones["pelvis"]
    turn = pelvis.matrix.Rotation(np.pi / 2, 4, "Z")
    turn.translation = 3, 4, 1
    pelvis.matrix = turn @ pelvis.bone.matrix_local
    rig.kinescore.text = "a person walks forward"
    for frame in (1, 30):
        bpy.ops.kinescore.generate()
        first, last = place(bpy, rig, "pelvis", 1), place(bpy, rig, "pelvis", 48)
        np.testing.assert_allclose(first, (3, 4, 1.94), atol=0.06)
        assert last[0] > 4.5
        at(bpy, frame)
    assert len(bpy.data.actions) == 1


def test_root_motion_is_the_same_take_with_the_travel_on_a_root_bone(bpy, walker):
    bpy.ops.kinescore.generate()
    plain = place(bpy, walker, "left_hand", 80)
    walker.kinescore.direction.travel = "root_motion"
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(place(bpy, walker, "left_hand", 80), plain, atol=1e-4)
    root, pelvis = place(bpy, walker, "root", 80), place(bpy, walker, "pelvis", 80)
    np.testing.assert_allclose(root, [*pelvis[:2], 0.5], atol=0.08)
    walker.kinescore.direction.travel = "pelvis"
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(place(bpy, walker, "left_hand", 80), plain, atol=1e-4)


@pytest.mark.parametrize("parts", [set(), {"left_arm"}])
def test_a_redo_leaves_all_other_keys_bit_for_bit(bpy, addon, fingered, parts):
    bpy.ops.kinescore.generate()
    old, direction = fingered.animation_data.action, fingered.kinescore.direction
    fingered.keyframe_insert("hide_render", frame=9)
    fingered.pose.bones["right_thumb1"].rotation_quaternion = 0.8, 0.6, 0, 0
    fingered.pose.bones["right_thumb1"].keyframe_insert("rotation_quaternion", frame=50)
    before = values(addon, old, range(1, 97))
    direction.redo_start, direction.redo_end, direction.redo_parts = 30, 70, parts
    bpy.ops.kinescore.redo()
    after = values(addon, fingered.animation_data.action, range(1, 97))
    assert values(addon, old, range(1, 97)) == before
    assert after.keys() == before.keys()
    changed = {key: np.flatnonzero(np.not_equal(after[key], before[key])) + 1 for key in before}
    assert not any(len(found) for (path, _), found in changed.items() if "thumb" in path)
    frames = np.concatenate(list(changed.values()))
    assert (frames.min(), frames.max()) == (30, 70)
    assert not parts or all(
        '"left_' in path and "knee" not in path for (path, _), found in changed.items() if len(found)
    )


def test_an_action_is_extended_and_bridged(bpy, addon, walker):
    bpy.ops.kinescore.generate()
    first, direction = walker.animation_data.action, walker.kinescore.direction
    direction.before, direction.after = 1, 1
    bpy.ops.kinescore.extend()
    assert tuple(walker.animation_data.action.frame_range) == (-23, 120)
    assert values(addon, walker.animation_data.action, range(1, 97)) == values(addon, first, range(1, 97))
    direction.second = first
    bpy.ops.kinescore.bridge()
    assert tuple(walker.animation_data.action.frame_range) == (-23, 120 + 36 + 96)
    steps = np.diff([place(bpy, walker, "pelvis", frame) for frame in range(110, 170)], axis=0)
    assert np.linalg.norm(steps, axis=1).max() < 0.1


def test_the_artists_keyframes_become_key_poses(bpy, addon, rig):
    for frame, angle in ((1, 0.3), (40, 1.2)):
        rig.pose.bones["left_elbow"].rotation_quaternion = np.cos(angle / 2), 0, 0, np.sin(angle / 2)
        rig.pose.bones["left_elbow"].keyframe_insert("rotation_quaternion", frame=frame)
    own = rig.animation_data.action
    rig.kinescore.text = "stand"
    bpy.ops.kinescore.poses_from_action()
    bpy.ops.kinescore.generate()
    at(bpy, 40)
    assert rig.pose.bones["left_elbow"].rotation_quaternion.angle == pytest.approx(1.2, abs=1e-4)
    assert own.use_fake_user
    assert len(addon.actions.keyed_frames(rig, own)) == 2


def test_a_loaded_score_gives_the_python_apis_take(bpy, model, walk, rig, tmp_path):
    pin = {"pin": "left_hand", "start": 3.5, "end": 4, "point": [0.3, 1.1, 4.6]}
    score = {"text": "walk forward", "duration": 5, "fps": 24, "path": [[1, 0, 1.2]], "poses": [walk.pose(2), pin]}
    (tmp_path / "a.json").write_text(json.dumps(score))
    bpy.ops.kinescore.load_score(filepath=str(tmp_path / "a.json"))
    bpy.ops.kinescore.generate()
    wanted = model.generate(score).motion.positions[[10, 60, 110], 20]
    found = np.array([place(bpy, rig, "left_wrist", frame) for frame in (11, 61, 111)])
    np.testing.assert_allclose(found[:, [0, 2, 1]] * (1, 1, -1), wanted, atol=0.01)
