"""A score's direction, frame by frame on one body: all that a take must hit exactly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore.direction import PINS, Direction, Pose
from kinescore.errors import KinescoreError
from kinescore.motion import travel
from kinescore.motion.features import FPS
from kinescore.motion.floor import level
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, continuous_quaternions
from kinescore.motion.skeleton import JOINT, NAMES, PARTS, Array, Skeleton

ON_THE_SPOT = 0.4  # metres; in place, a key pose that is further off than this loses its travel too
JOINTS_OF = PARTS | {"spine": PARTS["trunk"], "head": ["neck", "head"]}
for _side in ("left", "right"):
    JOINTS_OF[f"{_side}_arm"] = [*PARTS[f"{_side}_arm"], f"{_side}_wrist", f"{_side}_hand"]
    JOINTS_OF[f"{_side}_leg"] = [*PARTS[f"{_side}_leg"], f"{_side}_foot"]


class Kept(NamedTuple):
    """A clip's frames."""

    frames: slice
    align: bool


@dataclass(frozen=True, eq=False)
class Marks:
    """Its frames are `finer` to each of the take's, since at a low rate a step would fall between two of those."""

    direction: Direction
    fps: float
    finer: int
    target: Motion
    """Key poses and clips, over a floor at 0. Other frames mean nothing."""
    held: Array
    """[T, 24]: which of the target's joints are kept."""
    keys: list[int]
    clips: list[Kept]
    pins: Array
    """[T, len(PINS), 3], with NaN where free."""

    @classmethod
    def of(
        cls,
        direction: Direction,
        seconds: float,
        fps: float,
        body: Skeleton,
        sources: Mapping[str, Motion] | None = None,
    ) -> "Marks":
        length, finer = max(round(seconds * fps), 1), math.ceil(FPS / fps)
        count, rate, floor = length * finer, fps * finer, direction.start.position[1] * Y
        shape, held = (count, len(NAMES), 3, 3), np.zeros((count, len(NAMES)), bool)
        root, rotations = np.zeros((count, 3)), np.broadcast_to(np.eye(3), shape)
        rotations = rotations.copy() if direction.steers else rotations
        clips: list[Kept] = []
        for source, start, align in direction.clips:
            clip, first = fitted((sources or {})[source], body, fps), round(start * fps) * finer
            frames = slice(first, first + (len(clip) - 1) * finer + 1)
            if frames.stop > count:
                raise KinescoreError(f"the clip {source} ends after the duration of {seconds:g} s")
            if clips and first < clips[-1].frames.stop + finer:
                raise KinescoreError(f"the clip {source} must start after the one before it ends, to leave a gap")
            under = level(clip) * Y if align else floor
            if direction.in_place and np.ptp(clip.root[:, ::2], axis=0).max() > 2 * ON_THE_SPOT * body.size:
                raise KinescoreError(f"the clip {source} travels, so it cannot be kept in a take that is in place")
            for step, each in ((1, clip.resampled(rate, frames.stop - first)), (finer, clip)):
                root[frames][::step], rotations[frames][::step] = each.root - under, each.rotations
            held[frames] = True
            clips.append(Kept(frames, align))
        if redo := direction.redo:
            joints = [JOINT[name] for part in redo.parts for name in JOINTS_OF[part]] or slice(None)
            redone = held[round(redo.start * fps) * finer : round(redo.end * fps) * finer]
            if not redone.any():
                raise KinescoreError(f"there is no frame of a clip to redo from {redo.start:g} to {redo.end:g} s")
            redone[:, joints] = False
        keys: list[int] = []
        for pose in direction.poses:
            frame = min(round(pose.time * fps), length - 1) * finer
            if frame in keys[-1:]:
                raise KinescoreError(f"two key poses fall on the frame at {pose.time:g} s")
            own = np.subtract(pose.root, floor), rotations_of(pose)
            if (
                direction.in_place
                and math.dist(pose.root[::2], spot := direction.start.position[::2]) > ON_THE_SPOT * body.size
            ):
                own[0][::2] = spot
            if (
                held[frame, 0]
                and np.abs(own[0] - root[frame]).max() + np.abs(own[1] - rotations[frame])[held[frame]].max() > 0.02
            ):
                raise KinescoreError(f"the key pose at {pose.time:g} s differs from the clip that is kept there")
            free = ~held[frame]
            root[frame], rotations[frame, free] = own[0] if free[0] else root[frame], own[1][free]
            held[frame] = True
            keys.append(frame)
        if held[::finer].all():
            raise KinescoreError("every frame is kept or posed; make the take longer, or say what to redo")
        pins = np.full((count, len(PINS), 3), np.nan)
        for pin in direction.pins:
            first, last = (min(round(time * fps), length - 1) * finer for time in (pin.start, pin.end))
            times, *axes = np.transpose(pin.point)
            at = np.arange(first, last + 1)
            pins[at, PINS.index(pin.pin)] = np.stack([np.interp(at / rate, times, axis) for axis in axes], 1) - floor
        return cls(direction, fps, finer, Motion(body, root, rotations, rate), held, keys, clips, pins)

    def with_clip_at(self, clip: Kept, turn: float, place: complex) -> "Marks":
        moved, root, rotations = (
            travel.carried(self.target[clip.frames], turn, place),
            self.target.root.copy(),
            self.target.rotations.copy(),
        )
        root[clip.frames], rotations[clip.frames] = moved.root, moved.rotations
        clips = [each._replace(align=each.align and each is not clip) for each in self.clips]
        return replace(self, target=replace(self.target, root=root, rotations=rotations), clips=clips)


def fitted(clip: Motion, body: Skeleton, fps: float) -> Motion:
    """On a body and at a rate. Where it has both already, its numbers are left exactly as they are."""
    same = np.allclose(clip.skeleton.offsets[1:], body.offsets[1:], atol=1e-5)
    clip = replace(clip, skeleton=body) if same else clip.on(body)
    return replace(clip, fps=fps) if abs(clip.fps - fps) < 1e-4 * fps else clip.resampled(fps, frames_of(clip, fps))


def frames_of(clip: Motion, fps: float) -> int:
    return max(round(len(clip) * fps / clip.fps), 1)


def rotations_of(pose: Pose) -> Array:
    quaternions = [pose.rotations.get(name, (1, 0, 0, 0)) for name in NAMES]
    return Rotation.from_quat(quaternions, scalar_first=True).as_matrix()


def pose_of(motion: Motion, frame: int, time: float) -> dict[str, Any]:
    """A frame as a key pose of a score."""
    quaternions = continuous_quaternions(motion.rotations[frame][None])[0].round(7).tolist()
    return {
        "time": time,
        "root": motion.root[frame].round(7).tolist(),
        "rotations": dict(zip(NAMES, quaternions, strict=True)),
    }
