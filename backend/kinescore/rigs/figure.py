"""The body that an armature stands for: its joints at rest, its proportions, and its floor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion import humanoid
from kinescore.motion.rotations import from_rotvec, inverse, norm, rotate, swing, unit
from kinescore.motion.skeleton import (
    ANKLES,
    FINGERS,
    HIPS,
    JOINT,
    NAMES,
    PARENTS,
    STANDARD,
    TOES,
    Array,
    Skeleton,
    pair,
)

_HANDS, _WRISTS, _ELBOWS = (pair(kind) for kind in ("hand", "wrist", "elbow"))
_STANDS_IN = {"spine2": "spine3", "spine1": "spine2", "neck": "head", "left_collar": "left_shoulder"}
_STANDS_IN["right_collar"] = "right_shoulder"
"""A joint that has no bone lies on the next one, where its turning moves nothing."""


@dataclass(frozen=True, eq=False)
class Figure:
    heads: dict[str, Array]
    """Of the joints and fingers that have bones, in the armature's axes and in metres."""

    @cached_property
    def _standing(self) -> tuple[Array, Array]:
        heads = dict(self.heads)
        for joint, other in _STANDS_IN.items():
            heads.setdefault(joint, heads[other])
        rest = np.array([heads.get(name, heads.get(NAMES[PARENTS[joint]])) for joint, name in enumerate(NAMES)])
        if (axes := humanoid.standing_axes(rest)) is None:
            raise KinescoreError("the armature's rest pose must stand upright, along one of the armature's own axes")
        size = norm(rest[HIPS] - rest[ANKLES]).mean() / STANDARD.leg
        if norm(rest[0] - rest[HIPS].mean(0)) > 0.3 * size:
            rest[0] = rest[HIPS].mean(0) - size * axes @ STANDARD.offsets[HIPS].mean(0)
        for toe in (toe for toe in TOES if NAMES[toe] not in heads):
            rest[toe] += size * axes @ STANDARD.offsets[toe]
        return rest, axes

    @property
    def axes(self) -> Array:
        """[3, 3]: the columns are the character's left, up and forward."""
        return self._standing[1]

    @cached_property
    def turns(self) -> Array:
        """[24, 3, 3]: from the standard body's T-pose to the rest pose. Knuckles tell which way a palm faces."""
        rest = self._standing[0]
        turns = humanoid.t_pose_from_rest(rest, self.axes)
        for side, sign, wrist, hand in zip(("left", "right"), (1, -1), _WRISTS, _HANDS, strict=True):
            names = (f"{side}_{digit}1" for digit in ("index", "middle", "ring", "pinky"))
            if len(knuckles := [self.heads[name] for name in names if name in self.heads]) > 1:
                x = sign * unit(np.mean(knuckles, 0) - rest[wrist])
                y = unit(np.cross(knuckles[0] - knuckles[-1], x))
                if (y @ turns[wrist][:, 1]) ** 2 + (y @ turns[wrist][:, 2]) ** 2 > 0.25:
                    turns[[wrist, hand]] = np.stack([x, y, np.cross(x, y)], 1)
        return turns

    @cached_property
    def rest(self) -> Array:
        """[24, 3]"""
        rest = self._standing[0].copy()
        for sign, hand, wrist, elbow in zip((1, -1), _HANDS, _WRISTS, _ELBOWS, strict=True):
            if NAMES[hand] not in self.heads:
                rest[hand] += sign * self.turns[wrist][:, 0] * norm(rest[wrist] - rest[elbow]) / 3
        return rest

    @cached_property
    def finger_turns(self) -> tuple[Array, Array]:
        """[30, 3, 3] twice: `turns` for each finger's parent, and for the finger, which may rest curled or spread."""
        above, own = np.empty((2, len(FINGERS), 3, 3))
        for index, name in enumerate(FINGERS):
            side = name.partition("_")[0]
            own[index] = above[index] = own[index - 1] if index % 3 else self.turns[JOINT[f"{side}_wrist"]]
            if index % 3 < 2 and "thumb" not in name and {name, FINGERS[index + 1]} <= self.heads.keys():
                straight = above[index][:, 0] * (1 if side == "left" else -1)
                bone = self.heads[FINGERS[index + 1]] - self.heads[name]
                own[index] = from_rotvec(swing(straight, bone)) @ above[index]
        return above, own

    @cached_property
    def skeleton(self) -> Skeleton:
        """Its own proportions in a T-pose, with the floor just under its toes."""
        offsets, rest = np.zeros_like(self.rest), self.rest
        offsets[1:] = rotate(inverse(self.turns[list(PARENTS[1:])]), rest[1:] - rest[list(PARENTS[1:])])
        hanging = Skeleton(offsets)
        toes, sole = (rest[TOES] @ self.axes[:, 1]).mean(), STANDARD.rest[TOES[0], 1] * hanging.size
        on_origin = -sole < toes < 5 * sole  # then the armature's own zero is the floor
        offsets[0, 1] = (toes if on_origin else sole) - hanging.rest[TOES, 1].mean()
        return Skeleton(offsets)

    @cached_property
    def origin(self) -> Array:
        """The floor under the pelvis, which is the origin of a score."""
        up, rest = self.axes[:, 1], self.rest
        return rest[0] + ((rest[TOES] @ up).mean() - self.skeleton.rest[TOES, 1].mean() - rest[0] @ up) * up
