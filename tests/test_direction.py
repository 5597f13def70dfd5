"""Paths, key poses, pins, loops and the start, alone and in pairs."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore import KinescoreError, Score, cli
from kinescore.motion import bvh, features
from kinescore.motion.floor import soles
from kinescore.motion.skeleton import JOINT
from kinescore.pipeline import route
from support import seam, skate, speed

WALK = "a person walks forward"
CORNER = [[0, 0, 0], [2, 0, 2.4], [4, 2.4, 2.6]]
RING = [[2 * k, 1.6 - 1.6 * np.cos(k * np.pi / 2), 1.6 * np.sin(k * np.pi / 2)] for k in range(5)]


def path_miss(motion, path):
    return max(
        np.linalg.norm(motion.root[round(t * motion.fps), ::2] - (x, z))
        for t, x, z in path
        if t * motion.fps < len(motion)
    )


def pose_miss(take, pose):
    found = take.pose(pose["time"])
    turns = [1 - abs(np.dot(found["rotations"][name], own)) for name, own in pose["rotations"].items()]
    return max(*turns, *np.abs(np.subtract(found["root"], pose["root"])))


def sharpest(motion, frames):
    """The largest acceleration at some frames, against that of the rest."""
    bends = np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1).mean(1)
    near = np.isin(np.arange(len(bends)) + 1, np.add.outer(frames, [-2, -1, 0, 1, 2]))
    return bends[near].max() / bends[~near].max()


@pytest.mark.parametrize("fps", [12, 30])
def test_a_path_is_walked_not_dragged(model, fps):
    motion = model.generate(WALK, path=CORNER, duration=4.5, fps=fps).motion
    assert path_miss(motion, CORNER) < 0.005
    assert np.degrees(features.heading(motion)[round(3.5 * fps)]) == pytest.approx(90, abs=20)
    assert np.median(skate(motion)) < 0.02


def test_a_backward_walk_faces_away_from_its_path(model):
    motion = model.generate("walk backward", path=[[0, 0, 0], [4, 2.5, 0]]).motion
    assert len(motion) == 121
    assert np.degrees(np.median(features.heading(motion))) == pytest.approx(-90, abs=25)


def test_equal_waypoints_are_a_stop(model):
    motion = model.generate(WALK, path=[[2, 0, 2], [4, 0, 2], [6, -2, 2]]).motion
    assert np.ptp(motion.root[66:114, ::2], axis=0).max() < 0.15
    assert np.degrees(features.heading(motion)[-10]) == pytest.approx(-90, abs=25)


@pytest.mark.parametrize("text", ["talk on the phone", "wave"])
def test_a_path_is_walked_even_if_the_words_stand_still(model, text):
    assert np.median(skate(model.generate(text, path=[[4, 0, 4]]).motion)) < 0.02


def test_in_place_takes_the_travel_out_of_a_key_pose(model, walk):
    assert (
        np.abs(model.generate(WALK, duration=4, in_place=True, poses=[walk.pose(2.5)]).motion.root[:, ::2]).max() < 0.3
    )


def test_too_fast_a_path_is_refused_with_its_speed(model):
    with pytest.raises(KinescoreError, match=r"going 40 m between 1 and 3 s would take 20 m/s"):
        model.generate("run", path=[[1, 0, 1], [3, 0, 41]])


@given(st.lists(st.complex_numbers(max_magnitude=9), min_size=2, max_size=6))
def test_a_curve_meets_its_waypoints_without_racing(places):
    times = np.arange(len(places), dtype=float)
    curve = route.curve(times, np.array(places), False)
    np.testing.assert_allclose(curve(times), places, atol=1e-9)
    assert np.abs(curve(np.linspace(0, times[-1], 200), 1)).max() <= 3 * np.abs(np.diff(places)).max() + 1e-9


def test_key_poses_are_hit_without_a_jolt(model):
    source = model.generate("walk forward, then crouch down", duration=5, seed=7)
    poses = [source.pose(time) for time in (1, 4.5)]
    take = model.generate("walk forward, then crouch down", duration=5, poses=poses)
    assert max(pose_miss(take, pose) for pose in poses) < 1e-6
    assert sharpest(take.motion, [30, 135]) < 1.5


def test_two_poses_need_no_words(model, walk):
    take = model.generate({"poses": [walk.pose(0), walk.pose(3)]})
    assert len(take.motion) == 91
    assert np.median(skate(take.motion)) < 0.02


@pytest.mark.parametrize("point", [(-0.2, 1.2, 0.45), (1.5, 1.0, 2.5)])
def test_a_pinned_hand_stays_on_its_point(model, point):
    pin = {"pin": "right_hand", "start": 3, "end": 4.5, "point": point}
    motion = model.generate("stand", duration=5, poses=[pin]).motion
    assert np.abs(motion.positions[90:136, JOINT["right_hand"]] - point).max() < 0.002
    assert np.median(skate(motion)) < 0.02


def test_a_pin_can_move_and_can_hold_a_foot(model):
    hand = {"pin": "left_hand", "start": 1, "end": 3, "point": [[1, 0.3, 1.1, 0.4], [3, 0.1, 1.5, 0.4]]}
    foot = {"pin": "left_foot", "start": 1.5, "end": 3, "point": [0.12, 0.2, 0.35]}
    motion = model.generate("stand", duration=4, poses=[hand, foot]).motion
    np.testing.assert_allclose(motion.positions[60, JOINT["left_hand"]], (0.2, 1.3, 0.4), atol=0.002)
    assert np.abs(soles(motion)[45:91, 0, 1] - foot["point"]).max() < 0.005


def test_a_pin_out_of_reach_is_refused(model):
    with pytest.raises(KinescoreError, match=r"the pin of left_hand is \d+ cm off .* cannot reach"):
        model.generate("stand", duration=3, poses=[{"pin": "left_hand", "start": 1, "end": 2, "point": [0, 3.5, 0]}])


def test_a_take_starts_where_it_is_told(model, walk):
    start = {"position": [3, 2, -1], "facing": 90}
    moved = model.generate(walk.score, start=start).motion.root - start["position"]
    np.testing.assert_allclose(moved[:, [2, 1, 0]] * (-1, 1, 1), walk.motion.root, atol=1e-4)


@pytest.mark.parametrize(("text", "seconds"), [(WALK, 1.1), (WALK, 3), ("run", 2), ("stand still", 4), ("dance", 5)])
def test_a_loop_has_no_seam(model, text, seconds):
    motion = model.generate(text, duration=seconds, loop=True, in_place=True).motion
    assert len(motion) == round(30 * seconds)
    assert seam(motion) < 1.1
    assert np.abs(motion.root[:, ::2]).max() < 0.4


def test_a_walking_loop_travels_on(model):
    motion = model.generate(WALK, duration=3, loop=True).motion
    assert speed(motion) > 0.9
    assert np.median(skate(motion)) < 0.02


def test_a_restyled_loop_is_still_a_loop_in_place(model):
    motion = model.restyle(model.generate(WALK, duration=3, loop=True, in_place=True), {"age": 7}).motion
    assert seam(motion) < 1.2
    assert np.abs(motion.root[:, ::2]).max() < 0.2


def test_a_long_take_keeps_going_and_reports_progress(model):
    shares = []
    motion = model.generate(WALK, duration=150, progress=shares.append).motion
    assert min(speed(motion[start : start + 90]) for start in range(0, 4500, 90)) > 0.7
    assert sharpest(motion, np.arange(125, 750, 125) * 6) < 1.2
    assert shares == sorted(shares)
    assert len(set(shares)) > 4


@pytest.mark.parametrize(
    "pair", list(itertools.combinations(["path", "poses", "loop", "tracks", "attributes"], 2)), ids="+".join
)
def test_each_pair_of_controls_holds(model, pair):
    pose = model.generate(WALK, path=RING, seed=5, attributes={"age": 80} if "attributes" in pair else {}).pose(3)
    raised = {"left_arm": [{"start": 4.5, "end": 7, "text": "raise overhead"}]}
    controls = {"path": RING, "poses": [pose], "loop": True, "tracks": raised, "attributes": {"age": 80}}
    take = model.generate(WALK, duration=8, **{key: controls[key] for key in pair})
    motion, lift = take.motion, np.subtract(*take.motion.positions[:, [JOINT["left_wrist"], JOINT["neck"]], 1].T)
    holds = {
        "path": lambda: path_miss(motion, RING) < 0.005,
        "poses": lambda: pose_miss(take, pose) < 1e-6,
        "loop": lambda: seam(motion) < 1.1,
        "tracks": lambda: lift[135:210].max() > 0.15 > lift[:90].max(),
        "attributes": lambda: take.person.manner.stoop > 4,
    }
    assert [key for key in pair if not holds[key]()] == []
    assert np.median(skate(motion)) < 0.02


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"path": CORNER, "loop": True}, "must end where it starts"),
        ({"path": CORNER, "in_place": True}, "takes out the travel that a path sets"),
        ({"in_place": True, "root_motion": True}, "use one or the other"),
        ({"path": CORNER, "duration": 3}, "the path goes past the last frame"),
        ({"path": [[1, 0, 0], [1, 2, 2]]}, "two waypoints at 1 s"),
        ({"path": [[1, 0]]}, r"must be \[time, x, z\]"),
        ({"path": [[1, float("nan"), 0]]}, "the x of a waypoint must be a number"),
        ({"loop": "yes"}, "loop must be true or false"),
        ({"poses": [{"time": 1, "root": [0, 1, 0], "rotations": {"hed": [1, 0, 0, 0]}}]}, 'did you mean "head"'),
        ({"poses": [{"time": 1, "root": [0, 1, 0], "rotations": {"head": [0, 0, 0, 0]}}]}, "quaternion of length 1"),
        ({"poses": [{"pin": "nose", "start": 0, "end": 1, "point": [0, 0, 0]}]}, "pin must be one of"),
        ({"hands": {"left": [{"start": 2, "end": 1, "pose": "fist"}]}}, "before it starts"),
        ({"redo": {"start": 1, "end": 2}}, "redo needs clips"),
        ({"duration": 600, "fps": 120}, "72000 frames; the limit is 36000"),
    ],
)
def test_what_cannot_hold_is_refused_with_the_reason(model, changes, reason):
    with pytest.raises(KinescoreError, match=reason):
        model.generate(WALK, **changes)


def test_a_directed_take_is_not_restyled_off_its_path(model):
    with pytest.raises(KinescoreError, match="generate it again"):
        model.restyle(model.generate(WALK, path=CORNER), {"age": 7})


def test_a_directed_score_survives_json(model, walk):
    pin = {"pin": "Left Hand", "start": 0, "end": 1, "point": [0, 1, 0]}
    hands = {"right": [{"start": 0, "end": 1, "pose": "fist"}]}
    score = model.plan(
        WALK, path=CORNER, poses=[walk.pose(1), pin], hands=hands, start={"facing": 10}, root_motion=True
    )
    assert Score.parse(json.loads(json.dumps(score.to_dict()))) == score


def test_files_carry_the_root_bone_and_the_fingers(model, tmp_path):
    score = {
        "text": WALK,
        "duration": 3,
        "root_motion": True,
        "hands": {"left": [{"start": 1, "end": 2, "pose": "fist"}]},
    }
    (tmp_path / "a.json").write_text(json.dumps(score))
    for _ in range(2):  # the second run knows the file for its own
        assert cli.main(["generate", str(tmp_path / "a.json"), "--out", str(tmp_path)]) == 0
    take, table = model.generate(score), np.loadtxt((tmp_path / "a.bvh").read_text().splitlines()[-90:])
    assert table.shape[1] == 6 + 6 + 3 * (23 + 30)
    assert table[-1, 2] > 2.5
    assert np.abs(table[:, [6, 8]]).max() < 0.15
    np.testing.assert_allclose(bvh.read(tmp_path / "a.bvh", own_body=True).positions, take.motion.positions, atol=1e-3)
    curls = np.degrees(np.arccos(take.fingers[:, [1, 16], 0, 0]))
    np.testing.assert_allclose(curls[[0, 45]], [[20, 20], [100, 20]], atol=0.01)
