import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore import KinescoreError
from kinescore.labels import annotations, measured, wording

ROW = {"id": "a/b", "captions": ["Someone  Waves"], "parts": {"left_arm": [{"start": 0, "end": 1, "text": "wave"}]}}


def read(folder, *rows, **options):
    (folder / "a").mkdir()
    (folder / "a/b.BVH").touch()
    (folder / "annotations.jsonl").write_text("\n".join(map(json.dumps, rows)) + "\n\n", **options)
    return annotations.read(folder)


def test_a_line_needs_little_and_may_come_from_windows(tmp_path):
    (row,) = read(tmp_path, ROW | {"gender": None, "title": "ignored"}, encoding="utf-8-sig", newline="\r\n")
    assert (row.captions, row.tracks["left_arm"], row.split) == (["someone waves"], [(0, 1, "wave")], "train")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (ROW, "earlier line"),
        (ROW | {"split": "dev"}, "split must be"),
        (ROW | {"parts": {"tail": []}}, "tail"),
        (ROW | {"bad": [[2, 1]]}, "an end in bad"),
    ],
)
def test_a_bad_line_is_named(tmp_path, row, cause):
    with pytest.raises(KinescoreError, match=f"line 2: .*{cause}"):
        read(tmp_path, ROW, row)


def test_a_clip_with_no_labels_is_named(tmp_path):
    with pytest.raises(KinescoreError, match=r"b\.BVH has no captions, actions or parts"):
        read(tmp_path, {"id": "a/b"})


def test_mirroring_swaps_only_sides():
    assert (
        wording.mirrored("upright, left leg rightwards, clockwise") == "upright, right leg leftwards, counterclockwise"
    )


@given(st.lists(st.sampled_from(["left", "right", "clockwise", "counterclockwise", "leftward", "upright", "turn"])))
def test_mirroring_twice_changes_nothing(words):
    assert wording.mirrored(wording.mirrored(" ".join(words))) == " ".join(words)


def test_paraphrases_serve_both_sides():
    assert wording.of_action("turn right") == [wording.mirrored(text) for text in wording.of_action("turn left")]
    assert len(wording.of_action("turn right")) > 10


def test_a_walk_is_measured_as_one(walk):
    labels = measured.label(walk.motion)
    assert any(block.text.startswith("move forward") and block.end - block.start > 2 for block in labels["trajectory"])
    assert {block.text for block in labels["left_arm"]} == {"hang down"}
