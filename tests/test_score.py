import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore import KinescoreError, Score
from kinescore.score import KEYS, TRACKS

WAVE = {"start": 2, "end": 5, "text": "wave"}
FULL = {"text": "walk", "duration": 6, "fps": 29.97, "seed": 2**31, "tracks": {"left_arm": [WAVE]}}


def test_a_score_survives_its_json_form():
    score = Score.parse(FULL | {"attributes": {"age": 70, "gender": "Female"}})
    assert Score.parse(json.loads(json.dumps(score.to_dict()))) == score
    assert (score.duration, score.attributes.gender) == (6, 0)


def test_tracks_alone_set_the_duration():
    assert Score.parse({"tracks": {"action": [WAVE | {"end": 9}]}}).duration == 9


def test_changes_replace_keys_and_single_attributes():
    score = Score.parse(FULL | {"attributes": {"age": 70, "gender": 1}}, {"seed": 3, "attributes": {"age": 9}})
    assert (score.seed, score.duration, score.attributes.to_dict()) == (3, 6, {"age": 9, "gender": 1})


def test_a_file_from_windows_is_the_same_score(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(FULL, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert Score.read(tmp_path / "a.json") == Score.parse(FULL)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "  ", "tracks": {}}, "prompt is empty"),
        ({"text": "?!"}, "no words"),
        ({"text": "walk " * 100}, "limit is 400"),
        ({"duraton": 3}, 'unknown key "duraton"; did you mean "duration"'),
        ({"duration": 601}, "duration must be a number from 0.5 to 600"),
        ({"duration": "6"}, "duration must be a number"),
        ({"duration": float("nan")}, "duration"),
        ({"fps": 0}, "fps"),
        ({"seed": 1.5}, "seed"),
        ({"seed": True}, "seed"),
        ({"version": 2}, "version is 2"),
        ({"phase": []}, "phase must be an object"),
        ({"tracks": {"left arm": [WAVE]}}, 'did you mean "left_arm"'),
        ({"tracks": {"head": [WAVE, WAVE | {"start": 4}]}}, "head track.*overlaps"),
        ({"tracks": {"head": [WAVE | {"end": 7}]}}, "ends after the duration"),
        ({"tracks": {"head": [WAVE | {"end": 1}]}}, "after it starts"),
        ({"tracks": {"head": [{"start": 1, "text": "nod"}]}}, "has no end"),
    ],
)
def test_mistakes_are_named(change, cause):
    with pytest.raises(KinescoreError, match=cause):
        Score.parse(FULL | change)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"text": "walk",}', "line 1 column 17"),
        (b'{"text": "walk", "text": "run"}', "twice"),
        (b"[" * 100_000, "nested"),
        (b" " * 2**21, "limit of 1 MiB"),
        ('{"text": "walk"}'.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(KinescoreError, match=f"a.json.*{cause}"):
        Score.read(tmp_path / "a.json")


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*TRACKS, *WAVE, "age"]), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=2))
def test_any_json_gives_a_score_or_a_message(change):
    try:
        score = Score.parse(FULL | change)
    except KinescoreError as error:
        assert len(str(error)) < 300
    else:
        assert Score.parse(score.to_dict()) == score
