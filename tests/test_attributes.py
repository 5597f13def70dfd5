"""Age, gender and build, through the shipped model."""

from dataclasses import replace

import numpy as np
import pytest

from kinescore.motion import bvh
from kinescore.motion.rotations import Y, about, from_rotvec
from kinescore.motion.skeleton import JOINT, KNEES, STANDARD
from support import cadence, lean, skate, speed

CHILD, MAN, WOMAN, ELDER = (
    {"age": a, "gender": g} for a, g in ((7, "male"), (30, "male"), (30, "female"), (87, "male"))
)


@pytest.mark.parametrize(
    ("person", "steps", "pace"), [(CHILD, 133, 1.32), (MAN, 106, 1.4), (WOMAN, 118, 1.4), (ELDER, 102, 1.01)]
)
def test_walks_meet_the_norms_on_planted_feet(model, person, steps, pace):
    walks = [model.generate("a person walks forward", attributes=person, seed=seed).motion for seed in range(7)]
    assert np.median([cadence(walk) for walk in walks]) == pytest.approx(steps, abs=10)
    assert np.median([speed(walk) for walk in walks]) == pytest.approx(pace, rel=0.15)
    assert np.percentile(np.concatenate([skate(walk) for walk in walks]), 90) < 0.05
    assert {len(walk) for walk in walks} == {150}


def test_a_quick_child_keeps_the_scores_times(model):
    tracks = {"left_arm": [{"start": 6, "end": 8, "text": "raise overhead"}]}
    points = model.generate("a person stands", duration=9, tracks=tracks, attributes=CHILD).motion.positions
    raised = np.flatnonzero(points[:, JOINT["left_wrist"], 1] > points[:, JOINT["head"], 1]) / 30
    assert raised.mean() == pytest.approx(7, abs=0.6)


def test_words_are_the_same_as_attributes(model):
    said = model.generate("An old woman walks")
    set_ = model.generate("a person walks", attributes={"age": 80, "gender": "female"})
    np.testing.assert_array_equal(said.motion.rotations, set_.motion.rotations)
    assert said.person.from_words == ("age", "gender")


def test_restyling_keeps_the_steps_and_changes_the_manner(model, walk):
    child, elder = (model.restyle(walk, person).motion for person in (CHILD, ELDER))
    assert len(child) < 0.85 * len(walk.motion)
    assert cadence(child) * len(child) == pytest.approx(cadence(walk.motion) * len(walk.motion), rel=0.03)
    assert lean(elder) > lean(walk.motion) + 6
    assert len(model.restyle(walk, CHILD, keep_timing=True).motion) == len(walk.motion)


def test_restyling_never_adds_up_errors(model, walk):
    back = model.restyle(model.restyle(model.restyle(walk, ELDER), CHILD), {})
    np.testing.assert_array_equal(back.motion.rotations, walk.motion.rotations)


def test_a_file_keeps_its_place_and_survives_knees_that_twist(model, walk, tmp_path):
    rotations, turn = walk.motion.rotations.copy(), about(Y, 2.0)
    rotations[:, KNEES] @= from_rotvec(np.array([0, -0.35, -0.12]))
    rotations[:, 0] = turn @ rotations[:, 0]
    foreign = replace(walk.motion, rotations=rotations, root=walk.motion.root @ turn.T + (3, 0, 1))
    (tmp_path / "a.bvh").write_bytes(bvh.encode(foreign))
    take = model.load(tmp_path / "a.bvh")
    styled = model.restyle(take, MAN, keep_timing=True, body=STANDARD).motion
    assert np.linalg.norm(styled.positions - take.motion.positions, axis=-1)[:15].mean() < 0.1
    assert np.abs(styled.rotations - take.motion.rotations).mean() < 0.03


def test_a_file_is_restyled_from_its_performers_attributes(model, tmp_path):
    old = model.generate("a person walks forward", attributes=ELDER)
    old.save(tmp_path / "old.bvh")
    young = model.restyle(model.load(tmp_path / "old.bvh", ELDER), MAN)
    assert lean(young.motion) < lean(old.motion) - 6
    assert speed(young.motion.on(STANDARD)) > 1.15 * speed(old.motion.on(STANDARD))
