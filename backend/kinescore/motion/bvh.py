"""BVH files: any humanoid's in, SMPL's out."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.errors import KinescoreError
from kinescore.files import read_text
from kinescore.motion import fingers, humanoid
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, about, continuous_eulers, inverse, norm, rotate
from kinescore.motion.skeleton import (
    ANKLES,
    FINGERS,
    HIPS,
    KNEES,
    NAMES,
    PARENTS,
    STANDARD,
    TOES,
    Array,
    Skeleton,
    pair,
    without_side,
)
from kinescore.rigs import mapping

MAX_BYTES = 128 * 2**20
MAX_JOINTS = 1000
RATES = (1, 1000)
SIGNATURE = rb"(ROOT pelvis|ROOT root\n{\n.*\n.*\n  JOINT pelvis)\n *{\n +OFFSET 0.000000 0.000000 0.000000\n"
"""A pattern of how the files that `encode` writes begin."""
_TIPS = {"head": (0, 2.2, 0), "foot": (0, 0, 0.55), "hand": (1, 0, 0)}  # the crown, the toes and the fingertips
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)
    """Where each channel, such as "xrotation", is in a frame."""


def read(path: Path, own_body: bool = False) -> Motion:
    """A file's motion on the standard body, whatever its joint names, rest pose, units and rate.

    With `own_body`, a file that Kinescore wrote is read as it is.
    """
    text = read_text(path, MAX_BYTES)
    try:
        ours = own_body and re.search(SIGNATURE, text[:1024].encode())
        return (_as_it_is if ours else _to_standard)(*_parse(text))
    except KinescoreError as error:
        raise KinescoreError(f"{path}: {error}") from None


def _parse(text: str) -> tuple[list[_Joint], Array, float]:
    lines = iter(text.splitlines())
    header: list[str] = []
    for line in lines:
        if line.strip().upper() == "MOTION":
            break
        header.append(line)
    else:
        raise KinescoreError("not a BVH file: it has no MOTION line")
    joints = _parse_hierarchy(header)
    rows = [line for line in lines if line.strip()]
    try:
        frames, frame_time = int(rows[0].split(":")[1]), float(rows[1].split(":")[1])
    except (IndexError, ValueError):
        raise KinescoreError("MOTION must be followed by 'Frames: COUNT' and 'Frame Time: SECONDS'") from None
    if not 1 / RATES[1] <= frame_time <= 1 / RATES[0]:
        raise KinescoreError(f"a Frame Time of {frame_time} s is not {RATES[0]} to {RATES[1]} frames a second")
    if frames != len(rows) - 2 or not frames:
        raise KinescoreError(f"it says 'Frames: {frames}' and holds {len(rows) - 2}")
    try:
        table = np.loadtxt(rows[2:], ndmin=2)
    except ValueError as error:
        raise KinescoreError(f"bad frame data: {str(error).partition(';')[0]}") from None
    if table.shape[1] != (channels := sum(len(joint.columns) for joint in joints)):
        raise KinescoreError(f"its joints have {channels} channels, and its frames {table.shape[1]} numbers")
    if not np.isfinite(table).all():
        raise KinescoreError(f"frame {np.isfinite(table).all(1).argmin()} holds a value that is not a finite number")
    return joints, table, 1 / frame_time


def _parse_hierarchy(lines: list[str]) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints = [-1]
    columns = 0
    for number, line in enumerate(lines, 1):
        keyword, *words = line.replace("{", " ").split() or [""]
        try:
            match keyword.upper():
                case "ROOT" | "JOINT" | "END":
                    if open_joints[-1] < 0 and joints:
                        raise KinescoreError(f"line {number} starts a second skeleton; a file may hold only one")
                    joints.append(_Joint(" ".join(words), open_joints[-1]))
                    open_joints.append(len(joints) - 1)
                case "OFFSET":
                    joints[-1].offset = np.asarray_chkfinite(words[:3], float).reshape(3)
                case "CHANNELS":
                    names = [word.lower() for word in words[1:]]
                    if len(set(names) & _CHANNELS) != len(names) or len(names) != int(words[0]):
                        raise ValueError
                    joints[-1].columns = {name: columns + index for index, name in enumerate(names)}
                    columns += len(names)
            for _ in range(line.count("}")):
                open_joints.pop(1 if len(open_joints) == 1 else -1)
        except (IndexError, ValueError):
            raise KinescoreError(f"cannot read line {number}: {line.strip()[:80]!r}") from None
        if len(joints) > MAX_JOINTS:
            raise KinescoreError(f"it has more than {MAX_JOINTS} joints")
    return joints


def _pose(joints: list[_Joint], table: Array, wanted: list[int]) -> tuple[Array, Array, Array]:
    """The wanted joints' rest positions [J, 3], world rotations [T, J, 3, 3] and positions [T, J, 3]."""
    needed = set(wanted)
    for index in reversed(range(len(joints))):
        if index in needed:
            needed.add(joints[index].parent)
    frames = len(table)
    posed = {-1: (np.zeros(3), np.tile(np.eye(3), (frames, 1, 1)), np.zeros((frames, 3)))}
    for index in sorted(needed - {-1}):
        joint = joints[index]
        rest, world, origin = posed[joint.parent]
        place = np.tile(joint.offset, (frames, 1))
        for channel, column in joint.columns.items():
            if channel.endswith("position"):  # takes the offset's place, as in Blender and MotionBuilder
                place[:, "xyz".index(channel[0])] = table[:, column]
        point = origin + rotate(world, place)
        if turns := {name[0].upper(): column for name, column in joint.columns.items() if name.endswith("rotation")}:
            world = world @ Rotation.from_euler("".join(turns), table[:, [*turns.values()]], degrees=True).as_matrix()
        posed[index] = rest + joint.offset, world, point
    rests, worlds, points = zip(*(posed[index] for index in wanted), strict=True)
    return np.stack(rests), np.stack(worlds, 1), np.stack(points, 1)


def _as_it_is(joints: list[_Joint], table: Array, fps: float) -> Motion:
    names = [joint.name for joint in joints]
    if not set(NAMES) <= set(names):
        return _to_standard(joints, table, fps)
    found = [names.index(name) for name in NAMES]
    _, world, points = _pose(joints, table, found)
    body = Skeleton(np.array([joints[index].offset for index in found]))
    body.offsets[0, 1] = STANDARD.rest[TOES[0], 1] * body.size - body.rest[TOES, 1].mean()
    return Motion.from_world(body, points[:, 0], world, fps)


def _to_standard(joints: list[_Joint], table: Array, fps: float) -> Motion:
    named, found = mapping.by_name([joint.name for joint in joints], [joint.parent for joint in joints]), list[int]()
    for name, parent in zip(NAMES, PARENTS, strict=True):
        found.append(named[name] if name in named else found[parent])
    rest, world, points = _pose(joints, table, found)
    leg = np.median(norm(points[:, KNEES] - points[:, HIPS]) + norm(points[:, ANKLES] - points[:, KNEES]))
    if leg < 1e-6:
        raise KinescoreError("its legs have no length")
    hips = points[:, HIPS].mean(1) * (STANDARD.leg / leg)
    axes = humanoid.standing_axes(rest)
    if axes is None:
        world = world @ humanoid.t_pose_from_motion(world, points)
    else:
        world, hips = axes.T @ world @ humanoid.t_pose_from_rest(rest, axes), hips @ axes
    motion = Motion.from_world(STANDARD, hips - world[:, 0] @ STANDARD.offsets[HIPS].mean(0), world, fps)
    return _without_calibration_pose(motion)


def _without_calibration_pose(motion: Motion) -> Motion:
    """Many converters start a file on a T-pose and leap from it. Those frames hold the first real pose instead."""
    points = motion[: int(0.25 * motion.fps) + 2].positions
    leaping = norm(np.diff(points[:, pair("wrist")], axis=0)).max(1) * motion.fps > 3
    span = norm(np.subtract(*points[0, pair("wrist")])) / np.ptp(STANDARD.rest[pair("wrist"), 0])
    if span < 0.9 or not leaping[:1].any() or leaping.all():
        return motion
    frames = np.maximum(np.arange(len(motion)), leaping.argmin())
    return Motion(motion.skeleton, motion.root[frames], motion.rotations[frames], motion.fps)


def encode(motion: Motion, digits: Array | None = None, root: tuple[Array, Array] | None = None) -> bytes:
    """The file: SMPL's names, metres, Y up, and a T-pose at rest. Fingers and a root bone are optional."""
    names, parents, offsets = list(NAMES), list(PARENTS), [np.zeros(3), *motion.skeleton.offsets[1:]]
    rotations, places = list(motion.rotations.swapaxes(0, 1)), {0: motion.root}
    if digits is not None:
        parents += [wrist if index % 3 == 0 else len(NAMES) + index - 1 for index, wrist in enumerate(fingers.WRISTS)]
        names, offsets = names + FINGERS, [*offsets, *fingers.OFFSETS * motion.skeleton.size]
        rotations += list(digits.swapaxes(0, 1))
    if root is not None:
        turn, parents[0] = about(Y, root[1]), len(names)
        places = {0: rotate(inverse(turn), motion.root - root[0]), len(names): root[0]}
        names, parents, offsets = [*names, "root"], [*parents, -1], [*offsets, np.zeros(3)]
        rotations = [inverse(turn) @ rotations[0], *rotations[1:], turn]
    angles, columns, digits_shown = np.degrees(continuous_eulers(np.stack(rotations, 1), "ZXY")), [], []

    def block(joint: int) -> list[str]:
        columns.extend([places[joint], angles[:, joint]] if joint in places else [angles[:, joint]])
        digits_shown.extend(["%.5f"] * 3 * (joint in places) + ["%.3f"] * 3)
        channels = "CHANNELS 6 Xposition Yposition Zposition" if joint in places else "CHANNELS 3"
        inner = ["OFFSET {:.6f} {:.6f} {:.6f}".format(*offsets[joint]), f"{channels} Zrotation Xrotation Yrotation"]
        children = [line for child, parent in enumerate(parents) if parent == joint for line in block(child)]
        tip = offsets[joint] * _TIPS.get(without_side(names[joint]), 1)
        inner += children or ["End Site", "{", "  OFFSET {:.6f} {:.6f} {:.6f}".format(*tip), "}"]
        return [
            f"{'JOINT' if parents[joint] >= 0 else 'ROOT'} {names[joint]}",
            "{",
            *(f"  {line}" for line in inner),
            "}",
        ]

    header = [
        "HIERARCHY",
        *block(parents.index(-1)),
        "MOTION",
        f"Frames: {len(motion)}",
        f"Frame Time: {1 / motion.fps:.9f}",
    ]
    file = io.BytesIO()
    np.savetxt(file, np.hstack(columns), digits_shown, header="\n".join(header), comments="")
    return file.getvalue()
