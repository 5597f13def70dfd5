"""An SMPL armature as Blender describes it, and a motion as that armature's bone transforms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion import humanoid
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import continuous_quaternions, inverse, rotate
from kinescore.motion.skeleton import NAMES, PARENTS, STANDARD, TOES, Array, Skeleton


@dataclass(frozen=True, eq=False)
class Rig:
    """The 24 SMPL bones at rest, in the armature's own space and units."""

    heads: Array
    """[24, 3]"""
    frames: Array
    """[24, 3, 3]: each bone's own axes."""
    axes: Array
    """[3, 3]: the columns are the character's left, up and forward."""

    @classmethod
    def from_bones(cls, names: Sequence[str], parents: Sequence[int], matrices: Array) -> "Rig":
        """Pick the SMPL bones from all of an armature's, given their rest matrices [B, 4, 4]."""
        if missing := [name for name in NAMES if name not in names]:
            listed = ", ".join(missing[:4]) + (f" and {len(missing) - 4} more" if len(missing) > 4 else "")
            raise KinescoreError(f"the armature lacks SMPL's bones {listed}; Add Character makes one that has them")
        bones = [names.index(name) for name in NAMES]
        for joint, parent in enumerate(PARENTS[1:], 1):
            if parents[bones[joint]] != bones[parent]:
                raise KinescoreError(f"the bone {NAMES[joint]} must be a child of {NAMES[parent]}")
        rest = matrices[bones].astype(float)
        axes = humanoid.standing_axes(rest[:, :3, 3])
        if axes is None:
            raise KinescoreError("the armature's rest pose must stand upright, square to the armature's own axes")
        return cls(rest[:, :3, 3], rest[:, :3, :3], axes)

    def shaped_like(self, skeleton: Skeleton) -> "Rig":
        """The same bones, moved to another body's joints."""
        return replace(self, heads=skeleton.rest @ self.axes.T)

    @property
    def _turns(self) -> Array:
        return humanoid.t_pose_from_rest(self.heads, self.axes)

    @property
    def skeleton(self) -> Skeleton:
        """The rig's own proportions in a T-pose, with the floor just under its toes."""
        offsets = np.zeros_like(self.heads)
        offsets[1:] = rotate(inverse(self._turns[list(PARENTS[1:])]), self.heads[1:] - self.heads[list(PARENTS[1:])])
        hanging = Skeleton(offsets)
        toes, sole = (self.heads[TOES] @ self.axes[:, 1]).mean(), STANDARD.rest[TOES[0], 1] * hanging.size
        on_origin = 0 < toes < 3 * sole  # then the armature's own zero is the floor
        offsets[0, 1] = (toes if on_origin else sole) - hanging.rest[TOES, 1].mean()
        return Skeleton(offsets)

    def pose(self, motion: Motion) -> tuple[Array, Array]:
        """For a motion on `skeleton`: the pelvis bone's location [T, 3], and all bones' quaternions [T, 24, 4]."""
        to_body = inverse(self._turns) @ self.frames  # from a bone's axes to its body part's
        from_parent = inverse(self.frames) @ np.concatenate([self.axes[None], self._turns[list(PARENTS[1:])]])
        quaternions = continuous_quaternions(from_parent @ motion.rotations @ to_body)
        up = self.axes[:, 1]
        floor = (self.heads[TOES] @ up).mean() - motion.skeleton.rest[TOES, 1].mean()
        pelvis = motion.root @ self.axes.T + (floor - self.heads[0] @ up) * up
        return pelvis @ self.frames[0], quaternions
