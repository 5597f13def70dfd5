"""What the mouse does to strips. scripts/check_window.py does it with a real one."""

import numpy as np
import pytest


@pytest.fixture
def score(rig):
    rig.kinescore.duration = 6
    for track, start, end in (("head", 1, 2), ("head", 4, 5), ("left_arm", 0, 3)):
        block = rig.kinescore.blocks.add()
        block.track, block.start, block.end, block.text = track, start, end, "nod"
    return rig.kinescore


def test_ends_and_middles_are_told_apart(addon, score):
    rows = addon.strips.Rows(score.blocks, 100, 1)
    assert rows.tracks == ["head", "left_arm"] and len(addon.strips.Rows(score.blocks, 300, 1).tracks) == 8
    grips = [rows.grip(x, rows.bottom("head") + 1, lambda seconds: 100 * seconds) for x in (102, 150, 498, 300)]
    assert [(grip.index, grip.edge) for grip in grips] == [(0, "start"), (0, ""), (1, "end"), (-1, "")]
    assert rows.grip(150, 95, lambda seconds: 100 * seconds) is None


@pytest.mark.parametrize(
    ("edge", "seconds", "track", "result"),
    [
        ("", 0.5, None, ("head", 1.5, 2.5)),
        ("", 2.3, "head", ("head", 3, 4)),
        ("", -5, "head", ("head", 0, 1)),
        ("", 3, "left_arm", ("left_arm", 4, 5)),
        ("", 0, "left_arm", ("head", 1, 2)),
        ("end", 9, "spine", ("head", 1, 4)),
        ("start", 9, None, ("head", 1.75, 2)),
    ],
)
def test_a_drag(addon, score, edge, seconds, track, result):
    addon.strips.drag(score, addon.strips.Grip(0, "head", edge), (1, 2), seconds, track)
    assert (score.blocks[0].track, score.blocks[0].start, score.blocks[0].end) == result


def test_no_drags_make_a_score_that_is_refused(addon, model, score):
    random = np.random.default_rng(0)
    for _ in range(200):
        block = score.blocks[index := int(random.integers(3))]
        grip = addon.strips.Grip(index, block.track, random.choice(["", "start", "end"]))
        addon.strips.drag(
            score, grip, (block.start, block.end), random.normal(0, 2), str(random.choice(["head", "spine"]))
        )
        assert model.plan(score.to_score(24)).duration == 6
