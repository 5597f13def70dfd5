"""An SMPL armature as Blender describes it, and motion as its bones' transforms, both ways."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion import channels, fingers, humanoid
from kinescore.motion.channels import LOCATION, ROTATION
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, about, inverse, rotate
from kinescore.motion.skeleton import NAMES, PARENTS, STANDARD, TOES, Array, Skeleton, pair

_HANDS, _WRISTS, _ELBOWS = (pair(kind) for kind in ("hand", "wrist", "elbow"))


@dataclass(frozen=True, eq=False)
class Rig:
    """An armature at rest, along its own axes, and in metres."""

    heads: Array
    """[B, 3]"""
    frames: Array
    """[B, 3, 3]: each bone's own axes."""
    modes: Sequence[str]
    joints: list[int]
    """The bone of each of SMPL's joints. A rig with fingers may have none for the hands, which are then -1."""
    above: list[int]
    """The pelvis's ancestors, from the top."""
    fingers: dict[int, int]
    """The bone of each of fingers.NAMES that the rig has."""
    metres: float
    """To a unit of the armature's."""

    @classmethod
    def from_bones(
        cls, names: Sequence[str], parents: Sequence[int], rest: Array, modes: Sequence[str], metres: float = 1
    ) -> "Rig":
        """`rest` holds the bones' matrices, [B, 4, 4]."""
        if missing := [name for name in NAMES[: _HANDS[0]] if name not in names]:
            listed = ", ".join(missing[:4]) + (f" and {len(missing) - 4} more" if len(missing) > 4 else "")
            raise KinescoreError(f"the armature lacks SMPL's bones {listed}; Add Character makes one that has them")
        joints = [names.index(name) if name in names else -1 for name in NAMES]
        for joint, parent in enumerate(PARENTS[1:], 1):
            if joints[joint] >= 0 and parents[joints[joint]] != joints[parent]:
                raise KinescoreError(f"the bone {NAMES[joint]} must be a child of {NAMES[parent]}")
        above = joints[:1]
        while parents[above[0]] >= 0 and len(above) <= len(names):
            above.insert(0, parents[above[0]])
        digits = {index: names.index(name) for index, name in enumerate(fingers.NAMES) if name in names}
        rest = rest.astype(float)
        return cls(rest[:, :3, 3] * metres, rest[:, :3, :3], modes, joints, above[:-1], digits, metres)

    def shaped_like(self, skeleton: Skeleton) -> "Rig":
        """The same bones, moved to another body's joints."""
        heads = self.heads.copy()
        heads[self.joints] = skeleton.rest @ self.axes.T * self.metres
        return replace(self, heads=heads)

    @cached_property
    def _rest(self) -> Array:
        """[24, 3]"""
        rest = self.heads[self.joints]
        beyond = rest[_WRISTS] + (rest[_WRISTS] - rest[_ELBOWS]) / 3
        rest[_HANDS] = np.where(np.take(self.joints, _HANDS)[:, None] < 0, beyond, rest[_HANDS])
        return rest

    @cached_property
    def axes(self) -> Array:
        """[3, 3]: the columns are the character's left, up and forward."""
        if (axes := humanoid.standing_axes(self._rest)) is None:
            raise KinescoreError("the armature's rest pose must stand upright, square to the armature's own axes")
        return axes

    @cached_property
    def _turns(self) -> Array:
        return humanoid.t_pose_from_rest(self._rest, self.axes)

    @cached_property
    def skeleton(self) -> Skeleton:
        """The rig's own proportions in a T-pose, with the floor just under its toes."""
        offsets, rest = np.zeros_like(self._rest), self._rest
        offsets[1:] = rotate(inverse(self._turns[list(PARENTS[1:])]), rest[1:] - rest[list(PARENTS[1:])])
        hanging = Skeleton(offsets)
        toes, sole = (rest[TOES] @ self.axes[:, 1]).mean(), STANDARD.rest[TOES[0], 1] * hanging.size
        on_origin = 0 < toes < 3 * sole  # then the armature's own zero is the floor
        offsets[0, 1] = (toes if on_origin else sole) - hanging.rest[TOES, 1].mean()
        return Skeleton(offsets)

    @cached_property
    def _origin(self) -> Array:
        """The floor under the pelvis, which is the origin of a score."""
        up, rest = self.axes[:, 1], self._rest
        return rest[0] + ((rest[TOES] @ up).mean() - self.skeleton.rest[TOES, 1].mean() - rest[0] @ up) * up

    def to_score(self, points: Array) -> Array:
        """From the armature's own space and units."""
        return (points * self.metres - self._origin) @ self.axes

    def from_score(self, points: Array) -> Array:
        return (points @ self.axes.T + self._origin) / self.metres

    def _carrier(self, transforms: Array, bones: list[int]) -> tuple[Array, Array]:
        """[T, 3, 3] and [T, 3]: the turn and the shift that a line of posed bones gives to what hangs from it."""
        turn, shift = np.eye(3)[None], np.zeros((1, 3))
        for bone in bones:
            frame, head = self.frames[bone], self.heads[bone]
            own = frame @ channels.matrices(transforms[:, bone, ROTATION], self.modes[bone]) @ frame.T
            moved = head + transforms[:, bone, LOCATION] @ frame.T * self.metres - own @ head
            turn, shift = turn @ own, rotate(turn, moved) + shift
        return turn, shift

    def _carry(self, transforms: Array, line: list[int], turn: Array, head: Array) -> Array:
        """Put the head of a line's last bone here. Returns the rotation that gives that bone this turn from rest."""
        (above, shift), bone = self._carrier(transforms, line[:-1]), line[-1]
        frame = self.frames[bone]
        transforms[:, bone, LOCATION] = (rotate(inverse(above), head - shift) - self.heads[bone]) @ frame / self.metres
        return frame.T @ inverse(above) @ turn @ frame

    def _bases(self, bones: list[int], own: list[int], parents: list[int]) -> tuple[Array, Array]:
        """A bone's rotation is the first @ its joint's @ the second."""
        return inverse(self.frames[bones]) @ self._turns[parents], inverse(self._turns[own]) @ self.frames[bones]

    def read(self, transforms: Array, fps: float) -> Motion:
        """[T, B, 10] as a motion on `skeleton`."""
        rotations = np.tile(np.eye(3), (len(transforms), len(NAMES), 1, 1))
        for joint, bone in ((joint, bone) for joint, bone in enumerate(self.joints) if joint and bone >= 0):
            before, after = self._bases([bone], [joint], [PARENTS[joint]])
            rotations[:, joint] = (
                inverse(before) @ channels.matrices(transforms[:, bone, ROTATION], self.modes[bone]) @ inverse(after)
            )
        turn, shift = self._carrier(transforms, [*self.above, self.joints[0]])
        rotations[:, 0] = self.axes.T @ turn @ self.axes
        return Motion(self.skeleton, (turn @ self._rest[0] + shift - self._origin) @ self.axes, rotations, fps)

    def pose(self, transforms: Array, motion: Motion) -> None:
        """Write a motion on `skeleton` into [T, B, 10], under whatever pose the pelvis's ancestors have there."""
        own = [joint for joint, bone in enumerate(self.joints) if joint and bone >= 0]
        bones = [self.joints[joint] for joint in own]
        before, after = self._bases(bones, own, [PARENTS[joint] for joint in own])
        self._turn(transforms, bones, before @ motion.rotations[:, own] @ after)
        turn, head = self.axes @ motion.rotations[:, 0] @ self.axes.T, motion.root @ self.axes.T + self._origin
        self._turn(
            transforms, self.joints[:1], self._carry(transforms, [*self.above, self.joints[0]], turn, head)[:, None]
        )

    def pose_fingers(self, transforms: Array, rotations: Array) -> None:
        """From [T, len(fingers.NAMES), 3, 3]."""
        bones, wrists = list(self.fingers.values()), [fingers.WRISTS[index] for index in self.fingers]
        before, after = self._bases(bones, wrists, wrists)
        self._turn(transforms, bones, before @ rotations[:, list(self.fingers)] @ after)

    def pose_root(self, transforms: Array, places: Array, facings: Array) -> None:
        """Carry the pelvis's parent to these places of the score, [T, 3], and turn it to these facings."""
        if not self.above:
            raise KinescoreError("root motion needs a root bone, and the pelvis has no parent")
        turn = self.axes @ about(Y, facings) @ self.axes.T
        head = places @ self.axes.T + self._origin + turn @ (self.heads[self.above[-1]] - self._origin)
        self._turn(transforms, self.above[-1:], self._carry(transforms, self.above, turn, head)[:, None])

    def _turn(self, transforms: Array, bones: list[int], rotations: Array) -> None:
        for mode in {self.modes[bone] for bone in bones}:
            alike = [index for index, bone in enumerate(bones) if self.modes[bone] == mode]
            transforms[:, np.take(bones, alike), ROTATION] = channels.values(rotations[:, alike], mode)
