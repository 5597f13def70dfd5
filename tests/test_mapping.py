"""Bone maps and retargeting, with no Blender."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import characters
from kinescore import KinescoreError
from kinescore.motion import channels
from kinescore.motion.skeleton import JOINT
from kinescore.rigs.mapping import NEEDED, BoneMap
from kinescore.rigs.rig import Rig
from support import wiggle

FAMILIES = st.sampled_from(list(characters.NAMES))
SQUARE_TURNS = Rotation.create_group("O").as_matrix().round()


def described(bones, turn=SQUARE_TURNS[0], scale=1.0, seed=0, nameless=False):
    names, rest = list(bones), np.tile(np.eye(4), (len(bones), 1, 1))
    rest[:, :3, :3] = Rotation.random(len(bones), rng=seed).as_matrix()
    rest[:, :3, 3] = np.array([head for _, head in bones.values()]) @ turn.T * scale
    return {
        "bones": [f"b{number}" for number in range(len(names))] if nameless else names,
        "parents": [names.index(parent) if parent else -1 for parent, _ in bones.values()],
        "rest": rest,
        "metres": 1 / scale,
        "up": turn[:, 2],
    }


@given(FAMILIES, st.floats(0, 1), st.booleans(), st.booleans(), st.integers(0, 23), st.sampled_from([1, 100]))
def test_structure_finds_what_the_names_say(family, droop, root, twists, turn, scale):
    bones = characters.bones(family.replace("vrm", "mixamo"), droop, root, twists)
    named, nameless = (BoneMap(described(bones, SQUARE_TURNS[turn], scale, nameless=n)).bones for n in (False, True))
    joints = [*NEEDED, "left_foot", "right_collar", *(name for name in named if name[-1].isdigit() and "_" in name)]
    assert {joint: nameless[joint] for joint in joints} == {joint: named[joint] for joint in joints}


@given(
    FAMILIES,
    st.floats(0, 1),
    st.booleans(),
    st.integers(0, 23),
    st.integers(0, 99),
    st.sampled_from(["QUATERNION", "ZXY"]),
)
def test_a_motion_comes_back_from_any_rig(family, droop, twists, turn, seed, mode):
    armature = described(characters.bones(family, droop, True, twists), SQUARE_TURNS[turn], 100, seed)
    rig = Rig.described(armature | {"modes": [mode] * len(armature["bones"])})
    motion, transforms = wiggle(seed, 5).on(rig.skeleton), np.tile(channels.at_rest(rig.modes), (5, 1, 1))
    rig.pose(transforms, motion)
    joints = [JOINT[name] for name in rig.map.controls]
    np.testing.assert_allclose(rig.read(transforms, 20).positions[:, joints], motion.positions[:, joints], atol=1e-4)


@pytest.mark.parametrize(
    ("without", "cause"),
    [
        (("RightArm", "RightForeArm", "RightHand"), "no right arm"),
        (("Leg", "Foot", "Toe"), "no left leg, no right leg"),
        (("Neck", "Head"), "no head"),
    ],
)
def test_what_is_missing_is_named(without, cause):
    bones = {name: bone for name, bone in characters.bones("mixamo").items() if not any(w in name for w in without)}
    with pytest.raises(KinescoreError, match=cause):
        BoneMap(described(bones))


def test_a_dog_is_no_humanoid():
    bones = {"hips": ("", (0, 0.4, 0.6)), "chest": ("hips", (0, -0.2, 0.6)), "skull": ("chest", (0, -0.5, 0.8))}
    for name, (x, y) in {"a": (0.1, 0.4), "b": (-0.1, 0.4), "c": (0.1, -0.2), "d": (-0.1, -0.2)}.items():
        for n, z in enumerate((0.55, 0.3, 0.05, 0)):
            bones[f"{name}{n}"] = f"{name}{n - 1}" if n else "hips" if y > 0 else "chest", (x, y - 0.05 * (n == 3), z)
    with pytest.raises(KinescoreError, match="no left arm, no right arm"):
        BoneMap(described(bones, np.eye(3)))
