import numpy as np
import pytest

import headless
from in_blender import joints


@pytest.fixture
def score(bpy):
    rig = headless.add_character(bpy, "walk forward, then sit down and wave")
    bpy.ops.kinescore.generate()
    return rig.kinescore


def shown(score):
    return [(block.track, block.text) for block in score.blocks]


def test_a_sentences_steps_are_shown_and_follow_the_sentence(bpy, score):
    assert shown(score) == [("action", "walk forward"), ("action", "sit down"), ("right_arm", "wave")]
    assert bpy.context.object.animation_data.action.frame_range[1] == round(24 * score.blocks[1].end)
    score.text = "jump"
    bpy.ops.kinescore.generate()
    assert (shown(score), score.use_duration) == ([], False)


def test_an_edit_keeps_the_blocks_and_is_performed(bpy, score, model):
    score.blocks[0].end = score.blocks[1].start = 2
    bpy.ops.kinescore.generate()
    assert (len(score.blocks), score.blocks[0].end) == (3, 2)
    expected = model.generate(score.to_score(24))
    assert expected.score.tracks["action"][1].start == 2
    np.testing.assert_allclose(joints(bpy, bpy.context.object, [90])[0], expected.motion.positions[89], atol=1e-3)


def test_adding_an_action_keeps_the_steps(bpy, score):
    bpy.ops.kinescore.add_block()
    new = score.blocks[-1]
    new.track, new.start, new.end, new.text = "action", 12, 14, "stand up"
    bpy.ops.kinescore.generate()
    assert [text for _, text in shown(score)] == ["walk forward", "sit down", "wave", "stand up"]


def test_muting_is_removing_for_one_take(bpy, score):
    rig, waving = bpy.context.object, joints(bpy, bpy.context.object, [190])
    score.blocks[2].mute = True
    bpy.ops.kinescore.generate()
    muted = joints(bpy, rig, [190])
    assert len(score.blocks) == 3
    bpy.ops.kinescore.remove_block(index=2)
    bpy.ops.kinescore.generate()
    np.testing.assert_array_equal(joints(bpy, rig, [190]), muted)
    assert np.abs(muted - waving).max() > 0.05


def test_blocks_that_overlap_are_named_and_kept(bpy, score):
    score.blocks[1].start = 1
    with pytest.raises(RuntimeError, match=r'action track, "walk forward" .* overlaps "sit down"'):
        bpy.ops.kinescore.generate()
    assert (len(score.blocks), len(bpy.data.actions)) == (3, 1)


def test_an_unknown_prompt_can_be_swapped_for_a_known_one(bpy, addon, rig):
    rig.kinescore.text = "an old man  rides a bicycle"
    bpy.ops.kinescore.generate()
    assert 'nothing like "rides a bicycle"' in addon.take_operators.status.message
    ((prompt, nearest),) = addon.takes.record(rig.animation_data.action)["unfamiliar"]
    bpy.ops.kinescore.reword(old=prompt, new=nearest[0])
    assert rig.kinescore.text == f"an old man {nearest[0]}"
