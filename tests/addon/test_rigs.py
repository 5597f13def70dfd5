"""Every control, on each family of rigs."""

import json

import numpy as np
import pytest

import characters
from kinescore.answers import rig_of
from kinescore.motion.floor import contacts
from kinescore.motion.skeleton import TOES
from measure_rigs import played

CONTROLLED = ["mixamo", "biped", "nonsense", "rigify"]
LIMBS = [f"{limb}_parent.{side}" for limb in ("thigh", "upper_arm") for side in "LR"]


@pytest.fixture(scope="session")
def rigify_file(blender, tmp_path_factory):
    blender.ops.wm.read_homefile(use_empty=True)
    characters.rigify(blender, "human")
    blender.ops.wm.save_as_mainfile(filepath=str(path := tmp_path_factory.mktemp("rigs") / "rigify.blend"))
    return path


@pytest.fixture
def add(bpy, rigify_file):
    def add(kind):
        if kind == "rigify":
            bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
        rig = bpy.data.objects["rig"] if kind == "rigify" else characters.add(bpy, kind)
        rig.kinescore.text, rig.kinescore.duration, rig.kinescore.seed = "a person walks forward", 3, 1
        return rig

    return add


def bone(addon, rig, joint, key=False):
    mapped = addon.describing.bone_map(rig)
    return rig.pose.bones[mapped.names[mapped.controls[joint][0] if key else mapped.bones[joint]]]


def world(bpy, addon, rig, joint, frame):
    bpy.context.scene.frame_set(frame)
    return np.array(rig.matrix_world @ bone(addon, rig, joint).head)


def made(addon, model, rig):
    body = rig_of(addon.describing.describe(rig)).skeleton
    return model.generate(addon.takes.record(rig.animation_data.action)["score"], body=body).motion


def switch(rig, **settings):
    for limb in LIMBS:
        for name, value in settings.items():
            rig.pose.bones[limb][name] = value
    rig.update_tag()


@pytest.mark.parametrize("kind", characters.KINDS)
def test_each_family_plays_the_backends_motion_with_no_mapping(bpy, addon, model, add, kind):
    rig = add(kind)
    bpy.ops.kinescore.generate()
    motion = made(addon, model, rig)
    shown = played(bpy, rig, len(motion))
    assert np.nanmax(np.linalg.norm(shown - motion.positions, axis=-1)) < (0.02 if kind == "rigify" else 1e-4)
    toes = np.where(np.isnan(shown), motion.positions, shown)[:, TOES, ::2]
    assert (np.linalg.norm(np.diff(toes, axis=0), axis=-1) * 24)[contacts(motion)[..., 1]].mean() < 0.02
    first, last = (world(bpy, addon, rig, "pelvis", frame) for frame in (1, 72))
    assert last[1] < first[1] - 2 and 0.8 < last[2] < 1.1, "it must walk towards -Y, upright"
    assert world(bpy, addon, rig, "left_wrist", 1)[0] > 0.1


@pytest.mark.parametrize(("settings", "tolerance"), [({"IK_FK": 1.0}, 1e-4), ({"pole_vector": True}, 0.03)])
def test_rigify_gives_the_same_take_in_fk_and_with_poles(bpy, addon, model, add, settings, tolerance):
    rig = add("rigify")
    rig.pose.bones["torso"]["head_follow"], rig.pose.bones["hips"].rotation_quaternion = 0.4, (0.9, 0.3, 0, 0)
    rig.pose.bones["foot_heel_ik.L"].rotation_euler.x = 0.5
    rig.update_tag()
    bpy.context.view_layer.update()
    bpy.ops.kinescore.generate()
    switch(rig, **settings)
    motion = made(addon, model, rig)
    assert np.nanmax(np.linalg.norm(played(bpy, rig, 72) - motion.positions, axis=-1)) < tolerance
    paths = {curve.data_path for curve in addon.actions.curves(rig.animation_data.action)}
    assert not any(prefix in path for path in paths for prefix in ("ORG-", "MCH-", "DEF-"))


def test_a_hidden_metarig_leads_to_its_rig(bpy, add):
    rig = add("rigify")
    bpy.context.view_layer.objects.active = metarig = bpy.data.objects["metarig"]
    bpy.ops.kinescore.generate()
    assert rig.animation_data.action and not metarig.animation_data


@pytest.mark.parametrize("kind", CONTROLLED)
def test_waypoints_pins_and_a_fist(bpy, addon, add, kind):
    rig, scene = add(kind), bpy.context.scene
    scene.frame_set(30)
    scene.cursor.location = 0.4, -1.3, 0
    bpy.ops.kinescore.add_waypoint()
    scene.frame_set(44)
    scene.cursor.location = 0.3, -2.4, 1.2
    bpy.ops.kinescore.add_pin()
    bpy.ops.kinescore.add_hand()
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(world(bpy, addon, rig, "pelvis", 30)[:2], (0.4, -1.3), atol=0.005)
    assert np.linalg.norm(world(bpy, addon, rig, "right_wrist", 55) - (0.3, -2.4, 1.2)) < 0.11
    reach = [
        np.linalg.norm(np.subtract(*(world(bpy, addon, rig, j, f) for j in ("left_middle3", "left_wrist"))))
        for f in (1, 55)
    ]
    assert reach[1] < 0.8 * reach[0]


@pytest.mark.parametrize("kind", CONTROLLED)
def test_a_key_pose_made_with_the_rigs_own_controls_is_hit(bpy, addon, add, kind):
    rig = add(kind)
    bpy.ops.kinescore.generate()
    bpy.context.scene.frame_set(40)
    if kind == "rigify":
        rig.pose.bones["hand_ik.L"].location.z += 0.4
        rig.pose.bones["chest"].rotation_quaternion = 0.99, 0.14, 0, 0
    else:
        bone(addon, rig, "left_elbow").matrix_basis @= rig.matrix_world.Rotation(1, 4, "X")
    bpy.context.view_layer.update()
    joints = ("left_wrist", "head", "right_ankle")
    posed = [rig.matrix_world @ bone(addon, rig, joint).head for joint in joints]
    bpy.ops.kinescore.add_pose()
    rig.kinescore.seed = 2
    bpy.context.scene.frame_set(1)
    bpy.ops.kinescore.generate()
    found = [world(bpy, addon, rig, joint, 40) for joint in joints]
    np.testing.assert_allclose(found, posed, atol=0.01 if kind == "rigify" else 1e-3)


@pytest.mark.parametrize("kind", CONTROLLED)
def test_a_redo_and_a_phase_edit_leave_the_rest_alone(bpy, addon, add, kind):
    rig = add(kind)
    bpy.ops.kinescore.generate()
    before, direction = played(bpy, rig, 72), rig.kinescore.direction
    direction.redo_start, direction.redo_end, direction.redo_parts = 20, 50, {"left_arm"}
    bpy.ops.kinescore.redo()
    redone = played(bpy, rig, 72)
    changed = np.linalg.norm(redone - before, axis=-1) > 1e-5
    assert set(np.flatnonzero(changed.any(0))) <= {16, 18, 20} and changed[19:50].any()
    assert not changed[:19].any() and not changed[50:].any()
    rig.kinescore.phase.right_arm.amplitude = 0.5
    edited = played(bpy, rig, 72)
    swing = [np.std(each[:, 21, 2] - each[:, 17, 2]) for each in (edited, redone)]
    assert swing[0] / swing[1] == pytest.approx(0.5, abs=0.1)
    np.testing.assert_allclose(edited[:, TOES], redone[:, TOES], atol=1e-3)


@pytest.mark.parametrize("kind", ["unreal", "rigify"])
def test_root_motion_loops_and_extending(bpy, addon, add, kind):
    rig = add(kind)
    bpy.ops.kinescore.generate()
    plain = world(bpy, addon, rig, "left_ankle", 60)
    rig.kinescore.direction.travel = "root_motion"
    bpy.ops.kinescore.generate()
    np.testing.assert_allclose(world(bpy, addon, rig, "left_ankle", 60), plain, atol=1e-3)
    assert rig.pose.bones["root"].head.y < -2
    bpy.ops.kinescore.extend()
    np.testing.assert_allclose(world(bpy, addon, rig, "left_ankle", 60), plain, atol=1e-3)
    rig.kinescore.direction.travel, rig.kinescore.direction.loop = "in_place", True
    bpy.context.scene.frame_set(1)
    bpy.ops.kinescore.generate()
    assert np.nanmax(np.abs(np.subtract(*played(bpy, rig, 72)[[0, -1]]))) < 0.15


def test_the_artists_ik_action_on_rigify_has_a_phase(bpy, addon, add):
    rig = add("rigify")
    hand = rig.pose.bones["hand_ik.R"]
    for frame in range(1, 98, 12):
        hand.location = 0.25, -0.15 + (0.1 if frame % 24 == 1 else -0.1), -0.05
        hand.keyframe_insert("location", frame=frame)
    plain = played(bpy, rig, 96)[:, 21, 2].std()
    rig.kinescore.phase.right_arm.amplitude = 0.5
    assert played(bpy, rig, 96)[:, 21, 2].std() / plain == pytest.approx(0.5, abs=0.1)
    assert bpy.data.scenes.keys() == ["Scene"]


@pytest.mark.parametrize("change", ["turned", "applied", "scaled root", "two roots", "hinge"])
def test_odd_rigs_walk_forward_on_planted_feet(bpy, addon, add, change):
    rig, ahead = add("unreal"), np.array((0, -1))
    if change in ("turned", "applied"):
        rig.rotation_euler.z = angle = np.pi if change == "turned" else 0.6
        ahead = np.array((np.sin(angle), -np.cos(angle)))
        bpy.ops.object.transform_apply(rotation=change == "applied")
    bpy.ops.object.mode_set(mode="EDIT")
    if change == "two roots":
        rig.data.edit_bones["spine_01"].parent = rig.data.edit_bones["pelvis"].parent = None
    rig.data.edit_bones["head"].use_inherit_rotation = rig.data.edit_bones["foot_l"].use_inherit_rotation = (
        change != "hinge"
    )
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["root"].scale = [1.5 if change == "scaled root" else 1] * 3
    bpy.ops.kinescore.generate()
    toes, heads = (np.array([world(bpy, addon, rig, j, f) for f in range(1, 73)]) for j in ("left_foot", "head"))
    way = toes[-1, :2] - toes[0, :2]
    assert way @ ahead > 0.95 * np.linalg.norm(way) > 2
    assert np.percentile(np.linalg.norm(np.diff(toes, axis=0), axis=1), 25) < 0.001
    assert toes[:, 2].min() == pytest.approx(0.02 * rig.pose.bones["root"].scale.x, abs=0.005)
    assert np.linalg.norm((heads - toes)[:, :2], axis=1).max() < 1


def test_a_corrected_map_is_used_saved_and_loaded(bpy, addon, add, tmp_path):
    rig = add("unreal")
    bpy.ops.kinescore.edit_map()
    assert rig.kinescore.bones["left_knee"].bone == "calf_l"
    rig.kinescore.bones["neck"].bone, rig.kinescore.bones["left_collar"].bone = "neck_02", ""
    bpy.ops.kinescore.save_map(filepath=str(tmp_path / "hero"))
    bpy.ops.kinescore.forget_map()
    assert bone(addon, rig, "neck").name == "neck_01"
    (tmp_path / "bom.json").write_text((tmp_path / "hero.json").read_text(), "utf-8-sig", newline="\r\n")
    bpy.ops.kinescore.load_map(filepath=str(tmp_path / "bom.json"))
    assert bone(addon, rig, "neck").name == "neck_02" and "left_collar" not in addon.describing.bone_map(rig).bones
    assert bpy.ops.kinescore.generate() == {"FINISHED"}
    rig.kinescore.bones["left_knee"].bone = "calf_r"
    with pytest.raises(RuntimeError, match="calf_r to both"):
        bpy.ops.kinescore.generate()
    (tmp_path / "bad.json").write_text(json.dumps({"bones": {"neck": "Hals"}}))
    with pytest.raises(RuntimeError, match="no bone Hals for neck"):
        bpy.ops.kinescore.load_map(filepath=str(tmp_path / "bad.json"))


def test_a_constraint_that_would_override_the_keys_is_named(bpy, add):
    constraint = add("mixamo").pose.bones["mixamorig:LeftLeg"].constraints.new("IK")
    constraint.target = bpy.data.objects.new("Target", None)
    with pytest.raises(RuntimeError, match="constraint IK on the bone mixamorig:LeftLeg"):
        bpy.ops.kinescore.generate()
    constraint.enabled = False
    assert bpy.ops.kinescore.generate() == {"FINISHED"}
