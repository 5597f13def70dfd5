"""An armature as Blender poses it: parents, and those constraints that decide where a control's own space is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinescore.motion import channels
from kinescore.motion.channels import LOCATION, ROTATION
from kinescore.motion.rotations import from_rotvec, inverse, rotate, swing, to_rotvec
from kinescore.motion.skeleton import Array
from kinescore.rigs.tree import Tree


class Constraint(NamedTuple):
    kind: str
    """COPY_TRANSFORMS, COPY_ROTATION, DAMPED_TRACK, or ARMATURE, which is as good as a parent."""
    target: int
    influence: float
    local: bool


class Place(NamedTuple):
    """Of a bone, in the armature's space."""

    turn: Array
    """[T, 3, 3], from its rest."""
    head: Array
    """[T, 3]"""


@dataclass(frozen=True, eq=False)
class Armature:
    """At rest, along its own axes, and in metres. Bones that are posed larger or smaller count as resting so."""

    tree: Tree
    heads: Array
    frames: Array
    """[B, 3, 3]: each bone's own axes."""
    modes: Sequence[str]
    """Of the bones that can be keyed, which come first. The others are a mechanism, which the transforms leave out."""
    metres: float
    """To a unit of the armature's space."""
    units: Array
    """[B]: metres to a unit of each bone's location."""
    constraints: dict[int, list[Constraint]]
    unturned: frozenset[int]
    """These do not inherit rotation."""
    unlocal: frozenset[int]
    """These have their locations along their parents' axes."""

    @classmethod
    def described(cls, armature: Mapping[str, Any]) -> "Armature":
        rest, metres, parents = armature["rest"].astype(float), armature.get("metres", 1), list(armature["parents"])
        constraints: dict[int, list[Constraint]] = {}
        for bone, *settings in armature.get("constraints", ()):
            if (constraint := Constraint(*settings)).kind == "ARMATURE":
                parents[bone] = constraint.target
            else:
                constraints.setdefault(bone, []).append(constraint)
        tree, heads, units = Tree(parents), rest[:, :3, 3] * metres, np.full(len(rest), float(metres))
        for bone, scale in armature.get("scaled", ()):
            under = tree.descendants(bone)
            heads[under], units[under] = heads[bone] + scale * (heads[under] - heads[bone]), scale * units[under]
        modes = armature.get("modes") or ["QUATERNION"] * len(rest)
        flags = (frozenset(armature.get(key, ())) for key in ("unturned", "unlocal"))
        return cls(tree, heads, rest[:, :3, :3], modes, metres, units, constraints, *flags)

    def axes_of(self, bone: int) -> Array:
        """Those of its location."""
        parent = self.tree.parents[bone]
        if bone not in self.unlocal:
            return self.frames[bone]
        return self.frames[parent] if parent >= 0 else np.eye(3)


class Posed:
    """The armature under transforms [T, bones, 10]. Bones are worked out on demand, but for those that are `known`."""

    def __init__(self, armature: Armature, transforms: Array, known: dict[int, Place] | None = None) -> None:
        self.armature, self.transforms, self._places = armature, transforms, dict(known or {})

    def _carrier(self, bone: int) -> tuple[Array, Array, Array]:
        """The turn that it inherits, the turn of its location, and where its head would be with none."""
        armature, parent = self.armature, self.armature.tree.parents[bone]
        if parent < 0:
            return np.eye(3)[None], np.eye(3)[None], armature.heads[bone][None]
        turn, head = self.place(parent)
        head = head + turn @ (armature.heads[bone] - armature.heads[parent])
        return np.eye(3)[None] if bone in armature.unturned else turn, turn, head

    def _under(self, bone: int, channels_of: int) -> Place:
        armature, (turn, carrying, head) = self.armature, self._carrier(bone)
        if channels_of >= len(armature.modes):
            return Place(turn, head)
        own, frame = self.transforms[:, channels_of], armature.frames[bone]
        shift = own[:, LOCATION] @ armature.axes_of(bone).T * armature.units[bone]
        rotation = channels.matrices(own[:, ROTATION], armature.modes[channels_of])
        return Place(turn @ (frame @ rotation @ frame.T), head + rotate(carrying, shift))

    def place(self, bone: int) -> Place:
        if bone not in self._places:
            self._places[bone] = self._under(bone, bone)
            for constraint in self.armature.constraints.get(bone, ()):
                self._places[bone] = self._constrained(bone, self._places[bone], constraint)
        return self._places[bone]

    def _constrained(self, bone: int, own: Place, constraint: Constraint) -> Place:
        (kind, target, influence, local), frames = constraint, self.armature.frames
        turn, head = self._under(bone, target) if local else self.place(target)
        if kind == "DAMPED_TRACK":
            turn = from_rotvec(swing(own.turn @ frames[bone][:, 1], head - own.head)) @ own.turn
        elif not local:
            turn = turn @ (frames[target] @ frames[bone].T)
        if influence < 1:
            turn = from_rotvec(influence * to_rotvec(turn @ inverse(own.turn))) @ own.turn
        return Place(turn, own.head + (head - own.head) * influence * (kind == "COPY_TRANSFORMS"))

    def solved(self, bone: int, wanted: Place) -> tuple[Array, Array]:
        """The location [T, 3] and the rotation [T, 3, 3] that put a bone in a place."""
        armature, (turn, carrying, head) = self.armature, self._carrier(bone)
        location = rotate(inverse(carrying), wanted.head - head) @ armature.axes_of(bone) / armature.units[bone]
        return location, armature.frames[bone].T @ inverse(turn) @ wanted.turn @ armature.frames[bone]
