"""Retargeting: a motion as the transforms of an armature's bones, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion import channels
from kinescore.motion.channels import LOCATION, ROTATION
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import Y, about, from_rotvec, inverse, norm, swing, unit
from kinescore.motion.skeleton import FINGERS, JOINT, NAMES, PARENTS, Array, Skeleton
from kinescore.rigs.armature import Armature, Place, Posed
from kinescore.rigs.figure import Figure
from kinescore.rigs.mapping import BoneMap

STRAIGHT = 0.06  # radians of bend, below which a limb's own roll tells which way it bends


class Links(NamedTuple):
    joints: dict[int, Array]
    """By bone, the joints whose rotations change its keys. The pelvis's entry stands for the root too."""
    located: list[int]
    """The bones that no parent brings to their place."""
    turned: list[int]


def _limb(first: int) -> list[int]:
    return [first, second := PARENTS.index(first), PARENTS.index(second)]


@dataclass(frozen=True, eq=False)
class Rig:
    armature: Armature
    map: BoneMap

    @classmethod
    def described(cls, armature: Mapping[str, Any]) -> "Rig":
        rig = cls(Armature.described(armature), BoneMap(armature))
        for bone in (bone for bone in rig.map.keyed if bone >= len(rig.modes)):
            raise KinescoreError(f"the bone {rig.map.names[bone]} is part of the rig's mechanism; map a control")
        for bone in set(rig.links.located) & set(armature.get("connected", ())):
            raise KinescoreError(f"the bone {rig.map.names[bone]} must be able to move; untick its Connected")
        return rig

    def shaped_like(self, skeleton: Skeleton) -> "Rig":
        """The same bones, moved to another body's joints."""
        heads, joints = self.armature.heads.copy(), [self.map.bones[name] for name in NAMES]
        heads[joints] = skeleton.rest @ self.figure.axes.T * self.armature.units[joints[1]]
        shaped = replace(self, armature=replace(self.armature, heads=heads))
        vars(shaped)["links"] = self.links
        return shaped

    @cached_property
    def figure(self) -> Figure:
        return Figure({joint: self.armature.heads[bone] for joint, bone in self.map.bones.items()})

    @property
    def skeleton(self) -> Skeleton:
        return self.figure.skeleton

    @property
    def modes(self) -> Sequence[str]:
        return self.armature.modes

    @cached_property
    def fingers(self) -> dict[int, int]:
        """The bone of each of FINGERS that the rig has."""
        return {index: self.map.bones[name] for index, name in enumerate(FINGERS) if name in self.map.bones}

    def _free_ancestors(self, bone: int) -> list[int]:
        return [b for b in self.armature.tree.lineage(bone) if b < len(self.modes) and b not in self.map.keyed]

    @cached_property
    def above(self) -> list[int]:
        """The bones that carry the pelvis, from the top."""
        return self._free_ancestors(self.map.controls["pelvis"][0])

    @cached_property
    def rested(self) -> list[int]:
        """Extra bones of the spine or in a limb, and the like, which a new take keeps straight."""
        between = {bone for bones in self.map.controls.values() for bone in self._free_ancestors(bones[0])}
        return sorted((set() if self.map.family.controls else between - set(self.above)) | set(self.map.rested))

    @cached_property
    def links(self) -> Links:
        """Found by turning each joint in turn."""
        random, count = np.random.default_rng(0), len(NAMES)
        turns = np.tile(random.normal(0, 0.3, (count, 3)), (count + 1, 1, 1))
        turns[np.arange(count), np.arange(count)] += 0.2
        root = np.tile(self.skeleton.offsets[0] + 0.1, (count + 1, 1))
        root[0] += 0.1
        solved = self._solved(
            np.tile(channels.at_rest(self.modes), (count + 1, 1, 1)), Motion(self.skeleton, root, from_rotvec(turns), 1)
        )
        joints, located, least = {}, [], 1e-4 * self.skeleton.size
        for bone, (location, rotation) in solved.items():
            location = location * self.armature.units[bone]
            moves = norm(location[:-1] - location[-1]) > least
            joints[bone] = np.flatnonzero(moves | (np.abs(rotation[:-1] - rotation[-1]).max((1, 2)) > 1e-4))
            located += [bone] * bool(norm(location).max() > least)
        poles = {bone for bones in self.map.hinged.values() for bone in bones} & set(located)
        joints |= {bone: joints[control] for bone, control in self.map.zeroed.items()}
        return Links(joints, located, [bone for bone in joints if bone not in poles])

    def to_score(self, points: Array) -> Array:
        """From the armature's own space and units."""
        return (points * self.armature.metres - self.figure.origin) @ self.figure.axes

    def from_score(self, points: Array) -> Array:
        return (points @ self.figure.axes.T + self.figure.origin) / self.armature.metres

    def read(self, transforms: Array, fps: float, seen: Array | None = None) -> Motion:
        """[T, B, 10] as a motion on `skeleton`. With IK, it takes the matrices of `map.shown` as Blender has them."""
        figure, armature, posed = self.figure, self.armature, Posed(self.armature, transforms)
        bones = self.map.shown if seen is not None else {joint: own[0] for joint, own in self.map.controls.items()}
        places = {
            JOINT[joint]: posed.place(bone) if seen is None else self._seen(bone, seen[:, index])
            for index, (joint, bone) in enumerate(bones.items())
        }
        for first in map(JOINT.__getitem__, self.map.hinged if seen is not None else ()):
            places |= self._unstretched(first, places)
        world = np.empty((len(transforms), len(NAMES), 3, 3))
        for joint, parent in enumerate(PARENTS):
            world[:, joint] = (
                figure.axes.T @ places[joint].turn @ figure.turns[joint] if joint in places else world[:, parent]
            )
        root = places[0].head + places[0].turn @ (figure.rest[0] - armature.heads[bones["pelvis"]])
        return Motion.from_world(self.skeleton, (root - figure.origin) @ figure.axes, world, fps)

    def _seen(self, bone: int, matrices: Array) -> Place:
        y, z = unit(matrices[:, :3, 1].astype(float)), matrices[:, :3, 2]
        x = unit(np.cross(y, z))
        turn = np.stack([x, y, np.cross(x, y)], -1) @ self.armature.frames[bone].T
        return Place(turn, matrices[:, :3, 3].astype(float) * self.armature.metres)

    def _unstretched(self, first: int, places: dict[int, Place]) -> dict[int, Place]:
        """IK stretches and squashes a limb. With its own lengths, it must bend otherwise to end in the same place."""
        limb = _limb(first)
        (upper, lower), (top, middle, end) = np.diff(self.figure.rest[limb], axis=0), (places[j].head for j in limb)
        way, reach = unit(end - top), norm(end - top)[:, None]
        along = np.clip((reach**2 + upper @ upper - lower @ lower) / (2 * reach), -norm(upper), norm(upper))
        bent = (
            top
            + way * along
            + unit(np.cross(np.cross(way, middle - top), way)) * np.sqrt(upper @ upper - along**2 + 1e-12)
        )
        return {
            joint: Place(from_rotvec(swing(places[joint].turn @ bone, wanted)) @ places[joint].turn, top)
            for joint, bone, wanted in zip(limb, (upper, lower), (bent - top, end - bent), strict=False)
        }

    def _solved(self, transforms: Array, motion: Motion) -> dict[int, tuple[Array, Array]]:
        figure, heads = self.figure, self.armature.heads
        turns = figure.axes @ motion.world @ inverse(figure.turns)
        points = motion.positions @ figure.axes.T + figure.origin

        def going_with(joint: int, bone: int, turn: Array) -> Place:
            return Place(turn, points[:, joint] + turn @ (heads[bone] - figure.rest[joint]))

        places: dict[int, Place] = {}
        for table in (
            {joint: [self.map.bones[joint]] for joint in self.map.controls},
            self.map.follows,
            self.map.controls,
        ):
            for joint, bones in ((JOINT[name], bones) for name, bones in table.items()):
                places |= {bone: going_with(joint, bone, turns[:, joint]) for bone in bones}
        for joint, bones in ((JOINT[name], bones) for name, bones in self.map.hinged.items()):
            turn = self._hinged(joint, turns[:, joint], points)
            places |= {bone: going_with(joint, bone, turn) for bone in bones}
        posed = Posed(self.armature, transforms, places)
        return {bone: posed.solved(bone, places[bone]) for bone in self.map.keyed}

    def _hinged(self, first: int, turn: Array, points: Array) -> Array:
        """A limb's first bone, rolled so that a pure hinge at the second joint puts the third in its place."""
        limb = _limb(first)
        upper, lower = unit(np.diff(self.figure.rest[limb], axis=0))
        hinge = self.armature.frames[self.map.bones[NAMES[limb[1]]]][:, 0]
        hinge = hinge * (-1 if hinge @ np.cross(upper, lower) < -1e-6 else 1)
        along, onward = np.moveaxis(unit(np.diff(points[:, limb], axis=1)), 1, 0)
        own, bend = turn @ hinge, np.cross(along, onward)
        bend += (
            own * (STRAIGHT * np.exp(-norm(bend) / (2 * STRAIGHT)) - 2 * np.minimum((bend * own).sum(1), 0))[:, None]
        )

        def frame(along: Array, across: Array) -> Array:
            third = unit(np.cross(across, along))
            return np.stack([np.cross(along, third), along, third], -1)

        return frame(along, bend) @ frame(upper, hinge).T

    def pose(self, transforms: Array, motion: Motion) -> None:
        """Write a motion on `skeleton` into [T, B, 10], under whatever pose the other bones have there."""
        zeroed, solved = list(self.map.zeroed), self._solved(transforms, motion)
        transforms[:, zeroed, : ROTATION.stop] = channels.at_rest([self.modes[b] for b in zeroed])[:, : ROTATION.stop]
        for bone in self.links.located:
            transforms[:, bone, LOCATION] = solved[bone][0]
        bones = [bone for bone in self.links.turned if bone in solved]
        self._turn(transforms, bones, np.stack(np.broadcast_arrays(*(solved[bone][1] for bone in bones)), 1))

    def pose_fingers(self, transforms: Array, rotations: Array) -> None:
        """From [T, len(FINGERS), 3, 3]."""
        own, bones = list(self.fingers), list(self.fingers.values())
        (above, turns), frames = self.figure.finger_turns, self.armature.frames[bones]
        self._turn(transforms, bones, inverse(frames) @ above[own] @ rotations[:, own] @ (inverse(turns[own]) @ frames))

    def pose_root(self, transforms: Array, places: Array, facings: Array) -> None:
        """Carry the pelvis's parent to these places of the score, [T, 3], and turn it to these facings."""
        if not self.above:
            raise KinescoreError("root motion needs a root bone, and the pelvis has no parent")
        bone, axes, origin = self.above[-1], self.figure.axes, self.figure.origin
        turn = axes @ about(Y, facings) @ axes.T
        wanted = Place(turn, places @ axes.T + origin + turn @ (self.armature.heads[bone] - origin))
        transforms[:, bone, LOCATION], rotation = Posed(self.armature, transforms).solved(bone, wanted)
        self._turn(transforms, [bone], rotation[:, None])

    def _turn(self, transforms: Array, bones: list[int], rotations: Array) -> None:
        for mode in {self.modes[bone] for bone in bones}:
            alike = [index for index, bone in enumerate(bones) if self.modes[bone] == mode]
            transforms[:, np.take(bones, alike), ROTATION] = channels.values(rotations[:, alike], mode)
