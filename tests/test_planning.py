"""Sentences as timed steps, durations left to the action, and prompts that the model does not know."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore import KinescoreError
from kinescore.motion.skeleton import JOINT
from support import speed

ARMS = ("left_arm", "right_arm")


def words(score):
    return {track: [block.text for block in blocks] for track, blocks in score.tracks.items()}


@pytest.mark.parametrize(
    ("sentence", "blocks"),
    [
        ("First jog, then jump. After that, bow!", {"action": ["jog", "jump", "bow"]}),
        ("a person walks forward and picks up a box", {"action": ["a person walks forward", "picks up a box"]}),
        ("walk and wave with the left hand", {"action": ["walk"], "left_arm": ["wave with the left hand"]}),
        ("kneel, then nod", {"action": ["kneel"], "head": ["nod"]}),
        ("jump, then nod", {"action": ["jump", "nod"]}),
        ("walk and wave with both hands", {"action": ["walk"]} | {arm: ["wave with both hands"] for arm in ARMS}),
        ("walk and look left", {"action": ["walk"], "head": ["look left"]}),
        ("turn left, then right", {"action": ["turn left", "turn right"]}),
        ("run for 3 seconds and jump for two seconds", {"action": ["run", "jump"]}),
        ("a tired man finally stands up", {}),
        ("Mr. Smith walks forward. He is very tired.", {}),
        ("a person walks forward and turns left", {}),
        ("crawl on hands and knees", {}),
        ("jump up and down", {}),
        ("a person, tired and sad, walks slowly and carefully", {}),
    ],
)
def test_steps(model, sentence, blocks):
    assert words(model.plan(sentence)) == blocks


def test_the_steps_are_performed_in_their_order(model):
    take = model.generate("walk forward, then sit down and wave")
    assert words(take.score) == {"action": ["walk forward", "sit down"], "right_arm": ["wave"]}
    seated = take.motion[round(30 * take.score.tracks["right_arm"][0].start) + 30 :]
    assert speed(take.motion[:60]) > 0.5
    assert seated.root[:, 1].max() < 0.82
    assert (seated.positions[:, JOINT["right_wrist"]] - seated.positions[:, JOINT["right_shoulder"]])[:, 1].max() > 0
    np.testing.assert_array_equal(model.generate(take.score).motion.rotations, take.motion.rotations)


def test_the_artists_blocks_are_left_alone(model):
    block = [{"start": 1, "end": 2, "text": "point"}]
    assert words(model.plan("run, then jump", tracks={"action": block})) == {"action": ["point"]}
    planned = model.plan("sit down and wave", tracks={"right_arm": block})
    assert words(planned) == {"action": ["sit down"], "right_arm": ["point"]}


def test_the_duration_suits_the_action_unless_it_is_given(model):
    assert model.plan("sit down").duration + 2 < model.plan("walk in a circle").duration
    said = ("for 20 s", "seven seconds", "for a minute")
    assert [model.plan(f"walk {length}").duration for length in said] == [20, 7, 60]
    assert 2 < model.plan("a man in his 80s throws a second punch").duration < 9
    assert model.plan("run for 2 s, then jump", duration=9).tracks["action"] == [(0, 2, "run"), (2, 9, "jump")]
    assert model.plan("jump", tracks={"head": [{"start": 8, "end": 12, "text": "nod"}]}).duration == 12


@pytest.mark.parametrize(
    ("sentence", "duration", "cause"),
    [("run, then jump, then bow", 0.6, "too short for the 3 steps"), ("walk for 11 minutes", None, "limit is 600 s")],
)
def test_steps_that_cannot_fit_are_refused(model, sentence, duration, cause):
    with pytest.raises(KinescoreError, match=cause):
        model.plan(sentence, duration=duration)


PIECES = ["walk", "waves", "sit down", "and", "then", ",", ".", "for 3 s", "for 0 s", "a boy", "left", "nod", "7"]


@given(st.lists(st.sampled_from(PIECES), max_size=9), st.none() | st.floats(5, 60))
def test_any_sentence_fills_its_duration_and_a_plan_is_final(model, pieces, duration):
    score = model.plan(" ".join(["run", *pieces]), duration=duration)
    actions = score.tracks.get("action", [(0, score.duration)])
    assert (actions[0][0], actions[-1][1]) == (0, duration or score.duration)
    assert all(first.end == second.start for first, second in pairwise(actions))
    assert model.plan(score) == score


def test_an_unknown_action_is_reported_with_known_ones(model, caplog):
    ((prompt, nearest),) = model.generate("an old man rides a bicycle, then bows").unfamiliar
    assert prompt == "rides a bicycle"
    assert nearest[0] in caplog.text
    assert [model.generate(known, duration=1).unfamiliar for known in nearest] == [()] * 3


def test_scenery_does_not_make_an_action_unknown(model):
    assert not model.generate("a person walks past 12 trees", duration=1).unfamiliar


def test_a_prompt_is_judged_by_its_own_track(model):
    block = [{"start": 0, "end": 2, "text": "jog forward"}]
    assert not model.generate({"tracks": {"action": block}}).unfamiliar
    assert model.generate({"tracks": {"head": block}}).unfamiliar
