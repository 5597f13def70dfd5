import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinescore import KinescoreError
from kinescore.motion import bvh
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import X, Z, about
from kinescore.motion.skeleton import JOINT, PARENTS, Skeleton
from support import wiggle

KINDS = ("hip", "knee", "ankle", "foot", "collar", "shoulder", "elbow", "wrist", "hand")
NAMINGS = {
    "mixamorig:{Side}{}": "UpLeg Leg Foot ToeBase Shoulder Arm ForeArm Hand HandMiddle1",
    "{s}{}": "Thigh Shin Foot Toe Collar Shldr ForeArm Hand Mid1",
    "{}_{s}": "thigh calf foot ball clavicle upperarm lowerarm hand middle_01",
    "Bip01 {s} {}": "Thigh Calf Foot Toe0 Clavicle UpperArm Forearm Hand Finger2",
}


@pytest.fixture(scope="module")
def reread(tmp_path_factory):
    path = tmp_path_factory.mktemp("bvh") / "take.bvh"

    def reread(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return bvh.read(path)

    return reread


def with_rest(motion, turns, scale=1.0, world=None):
    """The same motion as a file whose joints rest at other rotations, in other units and axes."""
    world = np.eye(3) if world is None else world
    offsets = np.einsum("jab,jb->ja", turns[list(PARENTS)], motion.skeleton.offsets) * scale
    rotations = world @ motion.world @ turns.swapaxes(1, 2)
    return bvh.encode(Motion.from_world(Skeleton(offsets), motion.root @ world.T * scale, rotations, motion.fps))


@given(st.integers(0, 2**32), st.sampled_from([20, 29.97, 120]))
def test_round_trip(reread, seed, fps):
    motion = wiggle(seed, fps=fps, size=1.0)
    back = reread(bvh.encode(motion))
    assert back.fps == pytest.approx(fps)
    np.testing.assert_allclose(back.positions[-5:], motion.positions[-5:], atol=2e-4)


def test_angles_do_not_jump_in_a_somersault():
    motion = wiggle(0, 60, size=0.05)
    motion.rotations[:, 0] = about(X, np.linspace(0, 4 * np.pi, 60))
    table = np.loadtxt(bvh.encode(motion).decode().splitlines()[-60:])
    assert np.abs(np.diff(table, axis=0)).max() < 15


@pytest.mark.parametrize("pattern", NAMINGS)
def test_other_names(reread, walk, pattern):
    names = dict(zip(KINDS, NAMINGS[pattern].split(), strict=True))
    text = re.sub(
        r"(left|right)_(\w+)",
        lambda match: pattern.format(names[match[2]], Side=match[1].title(), s=match[1][0]),
        bvh.encode(walk.motion).decode(),
    )
    np.testing.assert_allclose(reread(text).positions, walk.motion.positions, atol=2e-4)


def test_an_a_pose_in_centimetres_with_z_up(reread, walk):
    z_up, turns = about(X, np.pi / 2), np.tile(np.eye(3), (24, 1, 1))
    for side, sign in (("left", -1), ("right", 1)):
        turns[[JOINT[f"{side}_{kind}"] for kind in KINDS[5:]]] = about(Z, sign * 0.8)
    back = reread(with_rest(walk.motion, z_up @ turns, 100, z_up))
    np.testing.assert_allclose(back.positions[:, :22], walk.motion.positions[:, :22], atol=1e-3)


def test_a_rest_pose_that_is_no_pose(reread, walk):
    back = reread(with_rest(walk.motion, Rotation.random(24, rng=np.random.default_rng(1)).as_matrix(), 39.37))
    assert np.linalg.norm(back.positions - walk.motion.positions, axis=-1).mean() < 0.02


def test_a_calibration_t_pose_is_dropped(reread, walk):
    rotations = walk.motion.rotations.copy()
    rotations[0] = np.eye(3)
    back = reread(bvh.encode(replace(walk.motion, rotations=rotations)))
    assert len(back) == len(rotations)
    assert back.positions[0, JOINT["left_wrist"], 1] < 1.1


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
        lambda text: re.sub(r"\n\s*\{", " {", text).rstrip(),
    ],
)
def test_files_as_other_programs_save_them(reread, resave):
    text = bvh.encode(wiggle(3)).decode()
    np.testing.assert_array_equal(reread(resave(text)).positions, reread(text).positions)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "no MOTION"),
        (lambda text: text.replace("Frames: 30", "Frames: 31"), "says 'Frames: 31' and holds 30"),
        (lambda text: text[:-200], "bad frame data"),
        (lambda text: text.replace("Time: 0.05", "Time: -0.05"), "Frame Time"),
        (lambda text: text.replace("left_knee", "wheel"), "left knee"),
        (lambda text: text.replace("Xrotation", "Wrotation", 1), "line 5"),
        (lambda text: re.sub(r"\S+\n$", "nan\n", text), "frame 29"),
    ],
)
def test_damage_is_named(reread, damage, cause):
    with pytest.raises(KinescoreError, match=f"take.bvh.*{cause}"):
        reread(damage(bvh.encode(wiggle(0)).decode()))


@given(st.integers(0, 150), st.sampled_from(["", "}", "{", "JOINT x", "OFFSET 0 0 0", "CHANNELS 0", "End Site"]))
def test_a_changed_line_gives_a_motion_or_a_message(reread, line, text):
    lines = bvh.encode(wiggle(0, 4)).decode().splitlines()
    lines[line % len(lines)] = text
    try:
        motion = reread("\n".join(lines))
    except KinescoreError as error:
        assert "take.bvh" in str(error)
    else:
        assert np.isfinite(motion.positions).all()
