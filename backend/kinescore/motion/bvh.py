"""BVH files: any humanoid's in, SMPL's out."""

import io
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.errors import KinescoreError
from kinescore.files import read_text
from kinescore.motion import humanoid
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import flat, norm, rotate
from kinescore.motion.skeleton import ANKLES, HIPS, KNEES, NAMES, PARENTS, STANDARD, Array, pair, without_side

MAX_BYTES = 128 * 2**20
MAX_JOINTS = 1000
RATES = (1, 1000)
SIGNATURE = b"ROOT pelvis\n{\n  OFFSET 0.000000 0.000000 0.000000\n"
"""How the files that `encode` writes begin."""
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)
    """Where each channel, such as "xrotation", is in a frame."""


def read(path: Path) -> Motion:
    """A file's motion on the standard body, whatever its joint names, rest pose, units and rate."""
    text = read_text(path, MAX_BYTES)
    try:
        return _to_standard(*_parse(text))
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


def _to_standard(joints: list[_Joint], table: Array, fps: float) -> Motion:
    found = humanoid.find_joints([joint.name for joint in joints], [joint.parent for joint in joints])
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
    leaping = norm(np.diff(points, axis=0)).max(1) * motion.fps > 3
    span = norm(np.subtract(*points[0, pair("wrist")])) / np.ptp(STANDARD.rest[pair("wrist"), 0])
    if span < 0.9 or not leaping[:1].any() or leaping.all():
        return motion
    frames = np.maximum(np.arange(len(motion)), leaping.argmin())
    return Motion(motion.skeleton, motion.root[frames], motion.rotations[frames], motion.fps)


def encode(motion: Motion) -> bytes:
    """The file: SMPL's names, metres, Y up, and a T-pose at rest."""
    order: list[int] = []

    def block(joint: int) -> list[str]:
        order.append(joint)
        offset = motion.skeleton.offsets[joint] if joint else np.zeros(3)
        channels = "CHANNELS 3" if joint else "CHANNELS 6 Xposition Yposition Zposition"
        inner = ["OFFSET {:.6f} {:.6f} {:.6f}".format(*offset), f"{channels} Zrotation Xrotation Yrotation"]
        children = [line for child, parent in enumerate(PARENTS) if parent == joint for line in block(child)]
        inner += children or ["End Site", "{", "  OFFSET {:.6f} {:.6f} {:.6f}".format(*_tip(joint, offset)), "}"]
        return [f"{'JOINT' if joint else 'ROOT'} {NAMES[joint]}", "{", *(f"  {line}" for line in inner), "}"]

    header = ["HIERARCHY", *block(0), "MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / motion.fps:.9f}"]
    table = np.hstack([motion.root, _continuous_eulers(motion.rotations[:, order]).reshape(len(motion), -1)])
    file = io.BytesIO()
    np.savetxt(file, table, ["%.5f"] * 3 + ["%.3f"] * (table.shape[1] - 3), header="\n".join(header), comments="")
    return file.getvalue()


def _tip(joint: int, offset: Array) -> Array:
    """Where a last bone ends: the crown, the tip of the toes, or the fingertips."""
    return offset * {"head": (0, 2.2, 0), "foot": (0, 0, 0.55), "hand": (1, 0, 0)}[without_side(NAMES[joint])]


def _continuous_eulers(rotations: Array) -> Array:
    """[T, J, 3] degrees, ZXY, with no jump between frames that an interpolating player would show as a spin."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # in gimbal lock, any answer is right
        angles = flat(rotations).as_euler("ZXY", degrees=True).reshape(*rotations.shape[:2], 3)
    twins = angles * (1, -1, 1) + 180

    def distance(a: Array, b: Array) -> Array:
        return np.abs((a - b + 180) % 360 - 180).sum(-1)

    swaps = distance(twins[1:], angles[:-1]) < distance(angles[1:], angles[:-1])
    angles[1:] = np.where(np.cumsum(swaps, axis=0)[..., None] % 2, twins[1:], angles[1:])
    return np.unwrap(angles, axis=0, period=360)
