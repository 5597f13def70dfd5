"""Whatever a parser is given, it gives a result or a KinescoreError."""

import io
import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinescore import KinescoreError, Score, wire
from kinescore.labels import annotations
from kinescore.motion import bvh
from kinescore.nets.adapter import Adapter
from support import wiggle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ODD = st.sampled_from(
    [None, True, "", " ", "x", "\ud800", -1, 0, 0.3, 1e308, 10**400, float("nan"), [], {}, [[]], [0, 0], {"a": 1}]
)
BLOCK = {"start": 0, "end": 1, "text": "wave"}
SCORE = {
    "version": 1, "text": "walk", "duration": 4, "fps": 24, "seed": 1, "tracks": {"head": [BLOCK]},
    "attributes": {"age": 30, "gender": "male"}, "phase": {"trunk": {"amplitude": [[0, 1], [1, 2]], "shift": 0.1}},
    "path": [[1, 0, 1]], "start": {"position": [0, 0, 0], "facing": 0}, "loop": False,
    "hands": {"left": [{"start": 0, "end": 1, "pose": "fist"}]},
    "poses": [{"time": 2, "root": [0, 1, 2], "rotations": {"head": [1, 0, 0, 0]}},
              {"pin": "left_hand", "start": 3, "end": 3.5, "point": [0, 1, 3]}],
}  # fmt: skip
LINE = {"id": "a", "captions": ["walk"], "actions": [BLOCK], "parts": {"head": [BLOCK]}, "bad": [[0, 1]], "tags": ["x"]}
LINE |= {"gender": "male", "split": "val"}
WORDS = re.split(r"(\s+)", bvh.encode(wiggle(0, 3)).decode())
TOKENS = [
    "",
    "{",
    "}",
    "JOINT",
    "ROOT",
    "End",
    "OFFSET",
    "CHANNELS",
    "MOTION",
    "0",
    "-1",
    "9e99",
    "1e999",
    "nan",
    "9" * 30,
    "Xposition",
    "\0",
]


def spoilt(data, value):
    """With one value, at any depth, replaced by an odd one."""
    if not isinstance(value, dict | list) or not data.draw(st.integers(0, 7)):
        return data.draw(ODD)
    key, value = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))), value.copy()
    value[key] = spoilt(data, value[key])
    return value


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (path := tmp_path_factory.mktemp("fuzz") / "a.bvh").touch()
    return path.parent


@settings(max_examples=300)
@given(st.data())
def test_a_score_is_refused_or_gives_finite_motion(model, folder, data):
    (folder / "a.json").write_text(json.dumps(spoilt(data, SCORE)))
    with suppress(KinescoreError):
        assert np.isfinite(model.generate(Score.read(folder / "a.json")).motion.positions).all()


@settings(max_examples=300)
@given(st.data())
def test_annotations(folder, data):
    (folder / "annotations.jsonl").write_text(json.dumps(spoilt(data, LINE)))
    with suppress(KinescoreError):
        assert annotations.read(folder)[0].id == "a"


@settings(max_examples=500)
@given(st.dictionaries(st.integers(0, len(WORDS) - 1), st.sampled_from(TOKENS), min_size=1, max_size=3), st.booleans())
def test_a_bvh_file_is_refused_or_is_finite(folder, changes, own_body):
    (folder / "b.txt").write_text("".join(changes.get(index, word) for index, word in enumerate(WORDS)))
    with suppress(KinescoreError):
        assert np.isfinite(bvh.read(folder / "b.txt", own_body).positions).all()


@given(st.data())
def test_a_message(data):
    text = json.dumps(spoilt(data, {"id": 1, "arrays": {"x": [2, 1]}})).encode()
    with suppress(ValueError):
        assert isinstance(wire.read(io.BytesIO(wire._HEADER.pack(wire.MAGIC, len(text), 8) + text + bytes(8))), dict)


@given(st.binary(max_size=64))
def test_an_adapter(folder, content):
    (folder / "a.safetensors").write_bytes(content)
    with pytest.raises(KinescoreError):
        Adapter.load(folder / "a.safetensors")


@pytest.mark.parametrize("text", ["[" * 100_000, '{"text": "a", "seed": ' + "9" * 900_000 + "}", " " * 2**21])
def test_a_score_past_a_limit(folder, text):
    (folder / "big.json").write_text(text)
    with pytest.raises(KinescoreError, match=r"nested too deeply|limit"):
        Score.read(folder / "big.json")
