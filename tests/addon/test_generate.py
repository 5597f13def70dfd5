import json

import numpy as np
import pytest

import headless
from in_blender import curves, joints, vertices


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1.001), (60, 1)])
@pytest.mark.parametrize("attributes", [{}, {"age": 7, "gender": 0}])
def test_blender_plays_what_the_backend_made(bpy, model, fps, base, attributes):
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = fps, base
    rig = headless.add_character(bpy, "a person walks in a circle", duration=3, seed=2, **attributes)
    assert bpy.ops.kinescore.generate() == {"FINISHED"}
    motion = model.generate(
        "a person walks in a circle", duration=3, seed=2, fps=fps / base, attributes=attributes
    ).motion
    assert tuple(rig.animation_data.action.frame_range) == (1, len(motion))
    played = joints(bpy, rig, range(1, len(motion) + 1))
    assert np.linalg.norm(played - motion.positions, axis=-1).max() < 1e-3


def test_the_mannequin_is_skinned_and_stands_on_the_floor(bpy, rig):
    rest = vertices(bpy, rig)
    assert (len(rig.data.bones), round(rest[:, 2].min(), 5), round(rest[:, 2].max(), 1)) == (24, 0, 1.8)
    bpy.ops.kinescore.generate()
    bpy.context.scene.frame_set(48)
    posed = vertices(bpy, rig)
    assert np.linalg.norm(posed - rest, axis=1).min() > 0.1, "a vertex was left behind"
    assert abs(posed[:, 2].min()) < 0.025


def test_quaternions_are_continuous_through_a_spin(bpy):
    rig = headless.add_character(bpy, "spin around and around", duration=6)
    bpy.ops.kinescore.generate()
    rotations = [curve for curve in curves(rig.animation_data.action) if curve.data_path.endswith("quaternion")]
    values = np.array([[key.co.y for key in curve.keyframe_points] for curve in rotations]).reshape(24, 4, -1)
    assert (values[..., 1:] * values[..., :-1]).sum(1).min() > 0.5
    assert {key.interpolation for key in rotations[0].keyframe_points} == {"LINEAR"}


def test_a_second_take_plays_and_the_first_is_kept(bpy, rig):
    bpy.ops.kinescore.generate()
    first = joints(bpy, rig, [40])
    rig.kinescore.text, rig.kinescore.age = "crouch", 80
    for _ in range(3):
        bpy.ops.kinescore.generate()
    assert np.abs(joints(bpy, rig, [40]) - first).max() > 0.2
    assert [action.name for action in bpy.data.actions] == ["a person walks forward and turns left", "crouch"]
    assert all(action.users for action in bpy.data.actions)


def test_the_artists_animation_is_never_lost(bpy, rig, tmp_path):
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=7)
    rig.animation_data.action.name = "Mine"
    bpy.ops.kinescore.generate()
    curves(rig.animation_data.action)[0].keyframe_points[3].co.y = 9
    bpy.ops.kinescore.generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert len(bpy.data.actions) == 3
    assert curves(bpy.data.actions["Mine"])[0].keyframe_points[0].co.x == 7
    assert curves(bpy.data.actions["a person walks forward and turns left"])[0].keyframe_points[3].co.y == 9


def test_a_take_keeps_its_score_motion_and_model_in_the_blend(bpy, rig, model, tmp_path):
    bpy.ops.kinescore.generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    (action,) = bpy.data.actions
    record = json.loads(action["kinescore_take"])
    take = model.generate(record["score"])
    assert (record["format"], record["model"], record["score"]["seed"]) == (1, take.model, 1)
    stored = np.reshape(action["kinescore_motion"], (-1, 99))
    np.testing.assert_allclose(stored[:, :3], take.original.motion.root, atol=1e-4)


def test_generating_is_one_undo_step(bpy, rig):
    bpy.ops.ed.undo_push(message="before")
    bpy.ops.ed.undo_push(message="just before")
    rig.kinescore.age = 7
    bpy.ops.kinescore.generate("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert not bpy.data.actions
    assert bpy.data.objects["Character"].data.bones["pelvis"].head_local.z == pytest.approx(0.965)
    bpy.ops.ed.redo()
    assert bpy.data.objects["Character"].animation_data.action == bpy.data.actions[0]


def test_a_turned_and_rescaled_rig_with_rolled_bones_walks_its_own_way(bpy, rig):
    bpy.ops.kinescore.generate()
    plain = joints(bpy, rig, range(1, 49))
    bpy.ops.object.mode_set(mode="EDIT")
    for index, bone in enumerate(rig.data.edit_bones):
        bone.head, bone.tail, bone.roll = bone.head * 100, bone.tail * 100, index
    bpy.ops.object.mode_set(mode="POSE")
    rig.scale, rig.rotation_euler.z = (0.01,) * 3, np.pi
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(joints(bpy, rig, range(1, 49)) / 100, plain, atol=1e-3)
    assert rig.mode == "POSE"


def test_the_take_starts_with_the_scene_and_fits_in_it(bpy, rig):
    scene = bpy.context.scene
    scene.frame_end, scene.frame_start = 110, 100
    bpy.context.view_layer.objects.active = rig.children[0]
    bpy.ops.kinescore.generate()
    assert (*rig.animation_data.action.frame_range, scene.frame_end) == (100, 147, 147)


def test_a_loaded_score_gives_the_command_lines_take(bpy, rig, model, tmp_path):
    tracks = {"left_arm": [{"start": 1.1, "end": 3.3, "text": "wave"}]}
    score = {"text": 'a "quoted"] walk', "duration": 3.3, "seed": 7, "tracks": tracks, "attributes": {"height": 1.63}}
    (tmp_path / "a.json").write_text(json.dumps(score), encoding="utf-8-sig")
    bpy.ops.kinescore.load_score(filepath=str(tmp_path / "a.json"))
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(
        joints(bpy, rig, range(1, 80)), model.generate(score, fps=24).motion.positions, atol=1e-3
    )
