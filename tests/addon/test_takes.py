"""The list of takes, and scores as files."""

import json

import numpy as np
import pytest

import characters
import headless
from in_blender import joints


def listed(rig):
    return [item.action for item in rig.kinescore.takes]


def test_variations_are_listed_played_kept_and_discarded(bpy, addon, rig):
    bpy.ops.kinescore.generate()
    bpy.ops.kinescore.variations(count=4)
    assert [addon.shelf.seed_of(action) for action in listed(rig)] == [1, 2, 3, 4, 5]
    poses = []
    for index in range(5):
        rig.kinescore.playing = index
        poses.append(joints(bpy, rig, [30]).round(3).tobytes())
    assert len(set(poses)) == 5
    rig.kinescore.takes[0].kept = True
    next(addon.actions.curves(listed(rig)[1])).keyframe_points[0].co.y += 1
    bpy.ops.kinescore.discard_others()
    assert [addon.shelf.seed_of(action) for action in bpy.data.actions] == [1, 2, 5]
    bpy.ops.kinescore.discard()
    assert len(bpy.data.actions) == 2 and rig.animation_data.action == listed(rig)[1]


def test_a_take_brings_back_its_body(bpy, rig):
    for age in (7, 40):
        rig.kinescore.age = age
        bpy.ops.kinescore.generate()
    rig.kinescore.playing = 0
    assert rig.data.bones["head"].head_local.z < 1.2


def test_takes_are_compared_side_by_side_and_the_copies_go_again(bpy, rig):
    bpy.ops.kinescore.variations(count=3)
    before = bpy.data.objects.keys()
    bpy.ops.kinescore.compare()
    copies = [each for each in bpy.data.objects if each.type == "ARMATURE" and each != rig]
    assert [each.animation_data.action for each in copies] == listed(rig)[:2]
    assert min(each.location.x for each in copies) > 1 and copies[0].children[0].find_armature() == copies[0]
    bpy.ops.kinescore.compare()
    assert bpy.data.objects.keys() == before


def test_a_take_plays_from_the_nla_and_is_not_deleted_from_under_it(bpy, rig):
    bpy.ops.kinescore.generate()
    before = joints(bpy, rig, [5, 40])
    bpy.ops.kinescore.push_down()
    assert rig.animation_data.action is None
    np.testing.assert_allclose(joints(bpy, rig, [5, 40]), before, atol=1e-5)
    rig.kinescore.playing = 0
    bpy.ops.kinescore.discard()
    assert rig.animation_data.nla_tracks[0].strips[0].action


def test_a_reopened_score_gives_the_same_take(bpy, rig):
    score = rig.kinescore
    score.text, score.use_duration, score.age = "walk forward, then wave", False, 70
    bpy.ops.kinescore.generate()
    bpy.context.scene.frame_set(70)
    bpy.ops.kinescore.add_pose()
    bpy.context.scene.frame_set(20)
    bpy.context.scene.cursor.location = 0.1, -0.7, 0
    bpy.ops.kinescore.add_waypoint()
    bpy.ops.kinescore.generate()
    first, objects = rig.animation_data.action, len(bpy.data.objects)
    before = joints(bpy, rig, [20, 50, 70])
    score.text, score.seed, score.use_age = "jump", 9, False
    score.direction.poses.clear()
    bpy.ops.kinescore.generate()
    score.playing = listed(rig).index(first)
    bpy.ops.kinescore.reopen()
    assert (score.text, score.seed, score.age, score.use_duration) == ("walk forward, then wave", 1, 70, False)
    assert all(block.planned for block in score.blocks) and len(bpy.data.objects) == objects
    bpy.ops.kinescore.generate()
    assert np.abs(joints(bpy, rig, [20, 50, 70]) - before).mean() < 0.01


@pytest.mark.parametrize("kind", ["smpl", "biped"])
def test_reduced_keys_stay_within_the_tolerance(bpy, addon, kind):
    rig = characters.add(bpy, kind)
    rig.kinescore.text, rig.kinescore.duration = "a person walks forward", 4
    bpy.ops.kinescore.generate()
    dense = rig.animation_data.action
    bpy.ops.kinescore.reduce_keys(degrees=1, millimetres=3)
    counts = [sum(len(c.keyframe_points) for c in addon.actions.curves(a)) for a in (dense, rig.animation_data.action)]
    assert counts[1] < 0.3 * counts[0]
    old, new = (
        np.array(
            [list(addon.actions.by_name(rig, pose).values()) for pose in addon.actions.sample(rig, a, range(1, 97))]
        )
        for a in (dense, rig.animation_data.action)
    )
    cosines = np.abs((old * new)[..., 3:7].sum(-1)) / np.linalg.norm(new[..., 3:7], axis=-1)
    assert np.degrees(2 * np.arccos(cosines.min())) < 1.01
    assert np.linalg.norm((old - new)[..., :3], axis=-1).max() * rig.scale.x < 0.00301


def test_characters_keep_their_own_scores_and_takes(bpy, rig):
    bpy.ops.kinescore.generate()
    other = headless.add_character(bpy, "jump", duration=1)
    bpy.ops.kinescore.generate()
    assert [[a.name for a in listed(each)] for each in (rig, other)] == [[rig.kinescore.text], ["jump"]]


def test_a_saved_score_gives_the_same_take_on_the_command_line(bpy, model, rig, tmp_path):
    bpy.context.scene.frame_set(40)
    bpy.context.scene.cursor.location = 0.5, -1.5, 0
    bpy.ops.kinescore.add_waypoint()
    bpy.ops.kinescore.generate()
    rig.kinescore.phase.left_arm.amplitude = 0.5
    bpy.ops.kinescore.save_score(filepath=str(tmp_path / "a.json"))
    score = json.loads((tmp_path / "a.json").read_text())
    assert score["phase"] == {"left_arm": {"amplitude": 0.5}}
    assert np.abs(joints(bpy, rig, range(1, 49)) - model.generate(score).motion.positions).mean() < 0.01


def test_every_example_generates(bpy, addon):
    for name in addon.scores.EXAMPLES:
        bpy.ops.kinescore.load_example(example=name)
        bpy.ops.kinescore.generate()
        assert not addon.takes.record(bpy.context.object.animation_data.action)["unfamiliar"]
    assert len(bpy.data.armatures) == 1


def test_everything_has_a_tooltip(bpy, addon):
    for kind in addon.CLASSES:
        operator = issubclass(kind, bpy.types.Operator)
        assert kind.__doc__ or not operator, kind
        if (operator and "INTERNAL" not in getattr(kind, "bl_options", ())) or issubclass(
            kind, bpy.types.PropertyGroup
        ):
            for name, declared in vars(kind).get("__annotations__", {}).items():
                settings = getattr(declared, "keywords", {"type": None})
                assert "type" in settings or settings.get("description") or name.startswith("filter"), (kind, name)


def test_a_phase_edit_does_not_stop_the_mannequin_from_changing_shape(bpy, rig):
    bpy.ops.kinescore.generate()
    rig.kinescore.phase.left_arm.amplitude = 1.5
    bpy.ops.kinescore.load_example(example="A Child Skips")
    bpy.ops.kinescore.generate()
    assert rig.data.bones["head"].head_local.z < 1.2
