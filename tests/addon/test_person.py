import numpy as np
import pytest

from in_blender import joints, vertices


def height(rig):
    return max(vertex.co.z for vertex in rig.children[0].data.vertices)


def test_words_shape_the_character_and_show_in_the_panel(bpy, addon, rig):
    rig.kinescore.text = "a 7-year-old girl walks"
    bpy.ops.kinescore.generate()
    assert height(rig) == pytest.approx(1.22, abs=0.01)
    assert abs(vertices(bpy, rig)[:, 2].min()) < 0.02
    record = addon.takes.record(rig.animation_data.action)
    shown = [addon.panel._automatic(name, record, rig.kinescore.text) for name in ("age", "gender", "height")]
    assert shown == ["7, from the prompt", "female, from the prompt", "1.22 m"]
    rig.kinescore.text = "a person walks"
    bpy.ops.kinescore.generate()
    assert height(rig) == pytest.approx(1.78, abs=0.01)


def sculpt(bpy, rig):
    rig.children[0].data.vertices[5].co.x += 0.01


def animate(bpy, rig):
    rig.keyframe_insert("location")


def give_a_prop(bpy, rig):
    bpy.data.objects.new("Sword", None).parent = rig


@pytest.mark.parametrize(("work", "cause"), [(sculpt, "edited"), (animate, "own animation"), (give_a_prop, "fitted")])
def test_a_character_with_the_artists_work_keeps_its_shape(bpy, addon, rig, work, cause):
    work(bpy, rig)
    rig.kinescore.age = 7
    for _ in range(2):
        bpy.ops.kinescore.generate()
    assert height(rig) == pytest.approx(1.78, abs=0.01)
    assert cause in addon.take_operators.status.message


def test_restyling_a_saved_take(bpy, rig, model, tmp_path):
    bpy.ops.kinescore.generate()
    take = model.generate(rig.kinescore.to_score(24))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.context.object
    for age in (85, 7):
        rig.kinescore.age = age
        bpy.ops.kinescore.restyle()
    expected = model.restyle(take, {"age": 7}).motion
    assert len(bpy.data.actions) == 3
    np.testing.assert_allclose(joints(bpy, rig, range(1, len(expected) + 1)), expected.positions, atol=1e-3)
