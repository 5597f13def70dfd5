"""A motion on the SMPL tree, and what can be done to one without looking at the floor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from kinescore.motion.rotations import from_axes, inverse
from kinescore.motion.skeleton import PARENTS, Array, Skeleton


@dataclass(frozen=True, eq=False)
class Motion:
    skeleton: Skeleton
    root: Array
    """[T, 3]: the pelvis, in metres."""
    rotations: Array
    """[T, 24, 3, 3]: each joint against its parent. All are the identity in the T-pose."""
    fps: float

    @classmethod
    def from_world(cls, skeleton: Skeleton, root: Array, world: Array, fps: float) -> "Motion":
        """Build a motion from its joints' rotations against the world."""
        local = world.copy()
        local[:, 1:] = inverse(world[:, PARENTS[1:]]) @ world[:, 1:]
        return cls(skeleton, root, local, fps)

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, frames: slice) -> "Motion":
        return Motion(self.skeleton, self.root[frames], self.rotations[frames], self.fps / (frames.step or 1))

    @cached_property
    def world(self) -> Array:
        """[T, 24, 3, 3]: each joint against the world."""
        world = self.rotations.copy()
        for joint, parent in enumerate(PARENTS[1:], 1):
            world[:, joint] = world[:, parent] @ self.rotations[:, joint]
        return world

    @cached_property
    def positions(self) -> Array:
        """[T, 24, 3]: each joint in the world, in metres."""
        points = np.einsum("tjab,jb->jta", self.world[:, PARENTS], self.skeleton.offsets, order="C")
        points[0] = self.root
        for joint, parent in enumerate(PARENTS[1:], 1):
            points[joint] += points[parent]
        return points.swapaxes(0, 1)

    def moved(self, shift: Array) -> "Motion":
        """The same poses, carried by [3] or [T, 3] metres."""
        moved = replace(self, root=self.root + shift)
        moved.__dict__.update(world=self.world, positions=self.positions + shift[..., None, :])
        return moved

    def on(self, skeleton: Skeleton) -> "Motion":
        """The same rotations on another body, whose travel is scaled by its legs."""
        start = self.root[0] * (1, 0, 1)
        travel = (self.root - start - self.skeleton.offsets[0]) * (skeleton.leg / self.skeleton.leg)
        return replace(self, skeleton=skeleton, root=start + skeleton.offsets[0] + travel)

    def resampled(self, fps: float, frames: int | None = None, start: float = 0) -> "Motion":
        """At another rate, by cubic splines, from its frame `start`. Frames past its end hold the last pose."""
        if frames is None:
            frames = int((len(self) - 1) * fps / self.fps + 1e-3) + 1
        at = np.minimum(start + np.arange(frames) * (self.fps / fps), len(self) - 1)
        nearest = at.round().astype(int)
        if self.fps < 1.5 * fps and np.abs(at - nearest).max(initial=0) < 1e-6:
            return Motion(self.skeleton, self.root[nearest], self.rotations[nearest], fps)

        def sample(signal: Array) -> Array:
            if self.fps >= 1.5 * fps:  # or what is too quick for the new rate would show as jitter
                signal = smooth(signal, 0.25 * self.fps / fps)
            return CubicSpline(np.arange(len(self)), signal)(at) if len(self) > 1 else signal[nearest]

        axes = sample(self.rotations[..., :2])
        return Motion(self.skeleton, sample(self.root), from_axes(axes[..., 0], axes[..., 1]), fps)


def smooth(signal: Array, frames: float) -> Array:
    """A Gaussian blur over time, which reaches three deviations each way."""
    return gaussian_filter1d(np.asarray(signal, float), frames, axis=0, mode="nearest", truncate=3)
