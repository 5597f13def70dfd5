"""Redo, extend and bridge."""

import json

import numpy as np
import pytest

from kinescore import KinescoreError, cli
from kinescore.motion import bvh
from kinescore.motion.skeleton import JOINT, NAMES
from support import seam, skate, speed


def same(first, second):
    return np.array_equal(first.root, second.root) and np.array_equal(first.rotations, second.rotations)


def jolt(motion, plain):
    bends = (np.linalg.norm(np.diff(m.positions, 2, axis=0), axis=-1).mean(1).max() for m in (motion, plain))
    return np.divide(*bends)


@pytest.mark.parametrize("changes", [{}, {"fps": 10}, {"attributes": {"age": 7}}, {"in_place": True}])
def test_a_redo_changes_its_frames_and_no_others(model, changes):
    take = model.generate("a person walks forward", duration=6, **changes)
    redone = model.redo(take, 2, 4).motion
    first, last = round(2 * take.fps), round(4 * take.fps)
    assert same(redone[:first], take.motion[:first])
    assert same(redone[last:], take.motion[last:])
    assert np.abs(redone.positions - take.motion.positions).max() > 0.01
    assert jolt(redone, take.motion) < 1.6
    assert changes.get("in_place") or np.median(skate(redone[first:last])) < 0.03


def test_a_redo_of_one_arm_leaves_the_rest_bit_for_bit(model, walk):
    tracks = {"left_arm": [{"start": 1.3, "end": 2.8, "text": "raise overhead"}]}
    redone = model.redo(walk, 0.5, 3.5, ["left_arm"], tracks=tracks).motion
    changed = (redone.rotations != walk.motion.rotations).any((2, 3))
    assert np.array_equal(redone.root, walk.motion.root)
    assert {NAMES[j].removeprefix("left_") for j in np.flatnonzero(changed.any(0))} <= {
        "collar",
        "shoulder",
        "elbow",
        "wrist",
        "hand",
    }
    assert not changed[:15].any()
    assert not changed[105:].any()
    assert redone.positions[:, JOINT["left_wrist"], 1].max() > 1.6


def test_a_redo_keeps_the_loop_and_the_path(model):
    looped = model.redo(model.generate("walk forward", duration=4, loop=True, in_place=True), 2.5).motion
    assert seam(looped) < 1.1
    assert np.abs(looped.root[:, ::2]).max() < 0.2
    guided = model.redo(model.generate("walk forward", path=[[2, 1, 2], [5, -1, 5]]), 1, 4).motion
    np.testing.assert_allclose(guided.root[60, ::2], (1, 2), atol=0.005)


def test_a_take_grows_at_either_end(model, walk):
    longer = model.extend(walk, "walk forward", before=1.5, after=2).motion
    assert len(longer) == 225
    assert same(longer[45:165], walk.motion)
    assert min(speed(longer[:45]), speed(longer[165:])) > 0.7
    assert jolt(longer, walk.motion) < 1.6


def test_an_extension_does_what_it_is_told(model, walk):
    assert model.extend(walk, "crouch down", after=3).motion.root[120:, 1].min() < 0.7


@pytest.mark.parametrize("align", [True, False])
def test_a_bridge_joins_two_takes(model, walk, align):
    second = model.generate("wave", duration=2, start={"position": [1.5, 0, 8], "facing": 80})
    joined = model.bridge(walk, second, seconds=3, align=align).motion
    assert same(joined[:120], walk.motion)
    assert np.array_equal(joined.rotations[210:, 1:], second.motion.rotations[:, 1:])
    assert same(joined[210:], second.motion) != align
    assert jolt(joined, walk.motion) < 1.6
    assert np.median(skate(joined[120:210])) < 0.02


def test_a_score_redoes_a_file_and_keeps_its_other_frames(model, tmp_path, capsys):
    model.generate("jog forward", duration=3, fps=24, attributes={"age": 12}).save(tmp_path / "a.bvh")
    for name in ("a", "b"):
        score = {"text": "jog", "clips": [{"source": "a.bvh"}], "redo": {"start": 1, "end": 2}}
        (tmp_path / f"{name}.json").write_text(json.dumps(score))
    assert cli.main(["generate", str(tmp_path / "a.json"), "--out", str(tmp_path)]) == 1
    assert "would replace the input" in capsys.readouterr().err
    assert cli.main(["generate", str(tmp_path / "b.json"), "--out", str(tmp_path)]) == 0
    old, new = (bvh.read(tmp_path / f"{name}.bvh", own_body=True).positions for name in "ab")
    assert np.flatnonzero(np.abs(old - new).max((1, 2)) > 1e-12).tolist() == list(range(24, 48))


def test_nothing_to_do_is_refused(model, walk):
    with pytest.raises(KinescoreError, match="no frame of a clip to redo"):
        model.redo(walk, 5, 6)
    with pytest.raises(KinescoreError, match="every frame is kept"):
        model.extend(walk, "walk")
    with pytest.raises(KinescoreError, match="the clip does not loop"):
        model.redo(model.generate("sit down on a chair", duration=4), 1, 2, loop=True)


def test_a_redo_of_it_all_starts_as_the_take_did(model):
    redone = model.redo(model.generate("walk forward", duration=3, start={"position": [1, 2, 0], "facing": 90})).motion
    np.testing.assert_allclose(redone.root[0], (1, 2.95, 0), atol=0.08)
    assert redone.root[-1, 0] > 3


def test_new_words_replace_the_steps_in_a_redo(model):
    take = model.restyle(model.generate("walk forward, then turn left", duration=8), {"age": 9})
    at = model.redo(take, 1.5, 6, text="raise both arms overhead").motion.positions
    assert (at[:, JOINT["left_wrist"], 1] > at[:, JOINT["head"], 1]).any()


def test_a_bridge_keeps_to_its_spot_and_its_floor(model):
    first = model.generate("walk forward", duration=2, in_place=True, start={"position": [0, 2, 0]})
    joined = model.bridge(first, model.generate("jog", duration=2.1, in_place=True, fps=60), "walk forward").motion
    assert np.abs(joined.root - (0, 2.95, 0)).max() < 0.3
