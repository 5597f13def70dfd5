"""Reading and editing phase, through the score, the Python API and the command line."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinescore import KinescoreError, cli
from kinescore.motion import bvh, features
from kinescore.motion.rotations import to_rotvec
from kinescore.motion.skeleton import JOINT, KNEES, PARTS
from support import cadence, seam, skate, speed, wiggle

LEGS = ("left_leg", "right_leg")


@pytest.fixture(scope="module")
def stroll(model):
    return model.generate("a person walks forward", duration=8, seed=1)


def swing(motion, name):
    turns = Rotation.from_matrix(motion.rotations[:, JOINT[name]])
    return (turns.mean().inv() * turns).as_rotvec()


def size(motion, name):
    return np.sqrt(np.square(swing(motion, name)).mean())


def hertz(motion, name):
    signal = swing(motion, name) * np.hanning(len(motion))[:, None]
    return np.fft.rfftfreq(8192, 1 / motion.fps)[np.square(np.abs(np.fft.rfft(signal, 8192, 0))).sum(1).argmax()]


def wrist(take):
    return take.motion.positions[:, JOINT["right_wrist"], 1]


def test_the_phase_is_in_real_units(model, stroll):
    leg = model.phase(stroll)["left_leg"]
    swings = np.hstack([swing(stroll.motion, name) for name in PARTS["left_leg"]])
    assert np.median(leg.frequency) == pytest.approx(cadence(stroll.motion) / 120, rel=0.05)
    assert np.median(leg.amplitude) == pytest.approx(np.degrees(np.sqrt(2 * swings.var(0).sum())), rel=0.2)
    assert (leg.steadiness > 0.5).mean() > 0.9


def test_knobs_at_rest_give_back_the_take_exactly(model, stroll):
    edited = model.rephase(stroll, {"left_arm": {"amplitude": 1.4}})
    back = model.rephase(edited, {"left_arm": {"amplitude": 1, "frequency": [[0, 1], [4, 1]], "shift": 0}}).motion
    assert np.array_equal(back.rotations, stroll.motion.rotations)
    assert np.array_equal(back.root, stroll.motion.root)


@pytest.mark.parametrize("gain", [0.5, 1.5])
def test_an_arm_follows_its_knobs_and_the_other_limbs_stay(model, stroll, gain):
    wider, faster = (
        model.generate(stroll.score, phase={"right_arm": {k: gain}}).motion for k in ("amplitude", "frequency")
    )
    assert size(wider, "right_shoulder") / size(stroll.motion, "right_shoulder") == pytest.approx(gain, rel=0.1)
    assert hertz(faster, "right_shoulder") / hertz(stroll.motion, "right_shoulder") == pytest.approx(gain, rel=0.03)
    others = [JOINT[name] for part in ("left_arm", *LEGS) for name in PARTS[part]]
    assert np.array_equal(faster.rotations[:, others], stroll.motion.rotations[:, others])


def test_a_sudden_change_of_frequency_makes_no_jump(model, stroll):
    edited = model.rephase(stroll, {"left_arm": {"frequency": [[3, 1], [3.01, 1.5]]}}).motion
    steps, own = (np.linalg.norm(np.diff(swing(m, "left_shoulder"), axis=0), axis=1) for m in (edited, stroll.motion))
    assert steps.max() < 2.2 * own.max()
    np.testing.assert_allclose(steps[:60], own[:60], atol=1e-5)


@pytest.mark.parametrize(
    ("knob", "gain"), [("amplitude", 0.6), ("amplitude", 1.2), ("frequency", 0.6), ("frequency", 1.4)]
)
def test_the_travel_follows_the_legs(model, stroll, knob, gain):
    edited = model.rephase(stroll, {leg: {knob: gain} for leg in LEGS}).motion
    assert speed(edited) / speed(stroll.motion) == pytest.approx(gain, rel=0.12)
    assert np.median(skate(edited)) < 0.02


@pytest.mark.parametrize("knobs", [{"amplitude": 0.6}, {"frequency": 1.4}, {"shift": 0.5}])
def test_one_leg_alone_still_walks(model, stroll, knobs):
    edited = model.rephase(stroll, {"left_leg": knobs}).motion
    assert hertz(edited, "left_hip") == pytest.approx(hertz(edited, "right_hip"), rel=0.02)
    assert np.corrcoef(swing(edited, "left_hip")[:, 0], swing(edited, "right_hip")[:, 0])[0, 1] < -0.4
    assert np.median(skate(edited)) < 0.02
    assert speed(edited) > 0.7


def test_a_gesture_can_be_smaller_and_later(model):
    take = model.generate(
        "stand", duration=6, tracks={"right_arm": [{"start": 2, "end": 3.5, "text": "raise overhead"}]}
    )
    smaller, later = (model.rephase(take, {"right_arm": knobs}) for knobs in ({"amplitude": 0.6}, {"shift": 1}))
    assert 0.2 < np.ptp(wrist(smaller)) / np.ptp(wrist(take)) < 0.85
    assert wrist(smaller)[0] == pytest.approx(wrist(take)[0], abs=0.06)
    assert np.argmax(wrist(later) > 1.4) - np.argmax(wrist(take) > 1.4) == pytest.approx(30, abs=2)


def test_one_takes_rhythm_drives_another(model, stroll):
    driver = model.generate("walk fast", duration=5, seed=2)
    assert cadence(model.rephase(stroll, driver).motion[:150]) == pytest.approx(cadence(driver.motion), rel=0.08)


def test_phase_keeps_loops_pins_and_being_in_place(model):
    knobs = {"right_arm": {"amplitude": 1.5, "shift": 0.2}}
    looped = model.generate(
        "walk forward", duration=3, loop=True, in_place=True, phase=knobs | {"left_leg": {"amplitude": 0.7}}
    )
    assert seam(looped.motion) < 1.3
    assert np.abs(looped.motion.root[:, ::2]).max() < 0.3
    pin = {"pin": "right_hand", "start": 2, "end": 3, "point": [-0.2, 1.2, 0.4]}
    pinned = model.generate("stand", duration=4, poses=[pin], phase=knobs).motion
    assert np.abs(pinned.positions[60:91, JOINT["right_hand"]] - pin["point"]).max() < 0.005


def test_a_still_limb_is_reported(model, caplog):
    take = model.generate("stand still", duration=3)
    frozen = model.editor(
        type(take.motion)(take.motion.skeleton, take.motion.root[[0] * 60], take.motion.rotations[[0] * 60], 30)
    )
    knobs = {"left_arm": {"frequency": [(0, 2)], "amplitude": [(0, 2)]}}
    assert "left_arm hardly moves" in frozen.notes(knobs)[0]
    np.testing.assert_allclose(frozen.edit(knobs).positions, frozen.motion.positions, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"phase": {"left_arm": {"frequency": 0}}}, "the frequency of left_arm must be a number from 0.1 to 4"),
        ({"phase": {"trunk": {"amplitude": []}}}, "pairs of"),
        ({"phase": {"head": {"shift": 1}}}, 'unknown key "head"'),
        ({"phase": {"trunk": {"frequency": 2}}, "loop": True}, "would not fit the loop"),
        ({"phase": {"left_leg": {"amplitude": 2}}, "path": [[2, 0, 2]]}, "would miss the path"),
    ],
)
def test_what_cannot_be_done_is_refused(model, changes, reason):
    with pytest.raises(KinescoreError, match=reason):
        model.generate("walk", duration=2, **changes)


KNOBS = st.fixed_dictionaries(
    {}, optional={"amplitude": st.floats(0, 4), "frequency": st.floats(0.1, 4), "shift": st.floats(-10, 10)}
)


@settings(max_examples=30)
@given(
    st.sampled_from(["walk", "sit down", "do a cartwheel"]),
    st.floats(0.5, 3),
    st.dictionaries(st.sampled_from(list(PARTS)), KNOBS),
)
def test_any_knobs_leave_a_human_body(model, text, seconds, knobs):
    take = model.generate(text, duration=seconds, phase=knobs)
    assert np.isfinite(take.motion.positions).all()
    bends, own = (to_rotvec(motion.rotations[:, KNEES])[..., 0] for motion in (take.motion, take.unedited))
    assert bends.min() > min(own.min(), 0) - 0.06


def test_the_command_prints_plots_and_edits(stroll, tmp_path, capsys):
    stroll.save(source := tmp_path / "a.bvh")
    edit = [
        "--set",
        "left_arm.amplitude=.5",
        "--set",
        "left_arm.shift=[[0, 0], [8, 0.1]]",
        "-o",
        str(tmp_path / "b.bvh"),
    ]
    assert cli.main(["phase", str(source), *edit, "--plot", str(tmp_path / "a.png")]) == 0
    before, after = (
        float(line.split()[1]) for line in capsys.readouterr().out.splitlines() if line.startswith("left_arm")
    )
    assert after / before == pytest.approx(0.5, abs=0.1)
    assert size(bvh.read(tmp_path / "b.bvh"), "left_shoulder") < 0.6 * size(stroll.motion, "left_shoulder")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert cli.main(["phase", str(source), *edit[:2], "-o", str(source)]) == 1


@pytest.mark.parametrize("knobs", [{"shift": 0.3}, {"shift": -0.2}, {"frequency": 1.2}])
def test_no_edit_pops_at_either_end(model, stroll, knobs):
    edited = model.rephase(stroll, dict.fromkeys(PARTS, knobs)).motion
    bends, own = (np.linalg.norm(np.diff(m.positions, 2, axis=0), axis=-1).max() for m in (edited, stroll.motion))
    assert bends < 2.5 * own


def test_smaller_squats_are_shallower(model):
    take = model.generate("do squats", duration=6, seed=1)
    smaller = model.rephase(take, {leg: {"amplitude": 0.5} for leg in LEGS})
    assert np.ptp(smaller.motion.root[:, 1]) < 0.75 * np.ptp(take.motion.root[:, 1])


def test_a_long_motion_is_read_as_a_whole(model):
    frames = features.from_motion(wiggle(0, 1400))[None]
    np.testing.assert_allclose(model._networks.phase(frames), model._networks._graph("phase")(frames), atol=1e-3)
