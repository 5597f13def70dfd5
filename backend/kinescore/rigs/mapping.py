"""Which bone of somebody's armature is which of SMPL's joints."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..errors import KinescoreError
from ..motion.skeleton import DIGITS, FINGERS, NAMES, Array
from . import structure
from .families import FAMILIES, PREFIXES, UNKNOWN, USUAL, Family
from .tree import Tree

SIDES = ("left", "right")
_LEG, _ARM = ("hip", "knee", "ankle", "foot"), ("collar", "shoulder", "elbow", "wrist")
_LIMBS = [[f"{side}_{kind}" for kind in kinds] for side in SIDES for kinds in (_LEG[:3], _ARM[1:])]
_FOUND_BY_NAME = ("head", *(joint for limb in _LIMBS for joint in limb))
NEEDED = ("pelvis", "spine3", *_FOUND_BY_NAME)
MAPPED = (*NAMES, *FINGERS)
MOST_BONES = 5000
_NOISE, _PREFIX = re.compile(r".*[:|]|[^a-z0-9]"), re.compile(f"^({PREFIXES})")


def _plain(name: str) -> str:
    return _PREFIX.sub("", _NOISE.sub("", name.lower()))


def _listed(joints: Sequence[str]) -> str:
    return ", ".join(joint.replace("_", " ") for joint in joints)


class Names:
    """An armature's bones, as a family's table spells them."""

    def __init__(self, names: Sequence[str], parents: Sequence[int]) -> None:
        self.tree, self._known = Tree(parents), {_plain(name): i for i, name in reversed(list(enumerate(names)))}
        self._known.pop("", None)

    def one(self, spellings: str, side: str = "left", **more: str) -> int:
        tried = spellings.format(side=side, s=side[0], **more).split("|")
        return next((self._known[plain] for name in tried if (plain := _plain(name)) in self._known), -1)

    def several(self, names: str, side: str = "left") -> list[int]:
        return [bone for name in names.split() if (bone := self.one(name, side)) >= 0]

    def table(self, table: dict[str, str]) -> Iterator[tuple[str, list[int]]]:
        """Each row, for each side that it has."""
        for key, names in table.items():
            for side in SIDES[: 1 + ("{" in key)]:
                yield key.format(side=side, s=side[0]), self.several(names, side)

    def of(self, family: Family) -> dict[str, int]:
        found = dict(zip(("pelvis", "neck", "head"), map(self.one, family.trunk.split()), strict=False))
        found |= _spine(self.several(family.spine)) | {joint: b[0] for joint, b in self.table(family.others) if b}
        for side in SIDES:
            for kinds, names in ((_LEG, family.leg), (_ARM, family.arm)):
                found |= {f"{side}_{k}": self.one(name, side) for k, name in zip(kinds, names.split(), strict=False)}
            for ours, digit in zip(DIGITS, family.digits, strict=True):
                for number, n in enumerate(family.knuckles, 1):
                    found[f"{side}_{ours}{number}"] = self.one(family.finger, side, digit=digit, n=n)
        return {joint: bone for joint, bone in found.items() if bone >= 0}

    def family(self) -> tuple[Family, dict[str, int]]:
        """The first whose limbs and head are all there, and what it names. Else UNKNOWN, and what has usual names."""
        for family in (*FAMILIES, USUAL):
            if set(_FOUND_BY_NAME) <= set(found := self.of(family)) and not self.out_of_line(found):
                return family, found
        return UNKNOWN, found

    def out_of_line(self, found: dict[str, int]) -> list[tuple[str, str]]:
        pairs = (pair for limb in _LIMBS for pair in pairwise(limb))
        return [(upper, lower) for upper, lower in pairs if found[upper] not in self.tree.lineage(found[lower])[:-1]]


def _spine(line: list[int]) -> dict[str, int]:
    """Three of any number of bones. With fewer, the lower joints go without."""
    picks = {"spine3": len(line) - 1, "spine1": len(line) // 4, "spine2": (len(line) - 1) * 2 // 3}
    return {joint: line[index] for index, joint in {i: j for j, i in reversed(picks.items())}.items() if line}


def _with_trunk(tree: Tree, found: dict[str, int]) -> dict[str, int]:
    """The joints between the limbs and the head, where they have not been found by name."""
    hips, shoulders = ([found[f"{side}_{kind}"] for side in SIDES] for kind in ("hip", "shoulder"))
    found = {"pelvis": tree.fork(*hips), "spine3": tree.fork(*shoulders)} | found
    if min(found["pelvis"], found["spine3"]) < 0:
        raise KinescoreError("no bone holds both legs, or none holds both arms")
    neck = tree.below(found["spine3"], found["head"])[:-1]
    more = {} if "spine1" in found else _spine(tree.below(found["pelvis"], found["spine3"]))
    more |= {"neck": neck[0]} if neck else {}
    for side, shoulder in zip(SIDES, shoulders, strict=True):
        more |= {f"{side}_collar": bone for bone in tree.below(found["head"], shoulder)[-2:-1]}
    return more | found


def by_name(names: Sequence[str], parents: Sequence[int]) -> dict[str, int]:
    """For a skeleton whose rest pose may be no pose at all."""
    family, found = (known := Names(names, parents)).family()
    if family is UNKNOWN:
        missing = [joint for joint in _FOUND_BY_NAME if joint not in found] or known.out_of_line(found)[0][1:]
        raise KinescoreError(f"the skeleton has no joint that is named like a {_listed(missing)}")
    children = {f"{side}_foot": known.tree.children[found[f"{side}_ankle"]] for side in SIDES}
    return {joint: bones[0] for joint, bones in children.items() if bones} | _with_trunk(known.tree, found)


class BoneMap:
    """For an armature as the add-on describes it. Its `map`, if it has one, is the artist's own."""

    def __init__(self, armature: Mapping[str, Any]) -> None:
        self.names: Sequence[str] = armature["bones"]
        if len(self.names) > MOST_BONES:
            raise KinescoreError(f"the armature has {len(self.names)} bones; the limit is {MOST_BONES}")
        self._known = Names(self.names, armature["parents"])
        self.family, named = self._known.family()
        self.bones = self._own(armature["map"]) if armature.get("map") else self._found(armature, named)
        """By the name of a joint or a finger. Those that the armature lacks are left out."""

    def _found(self, armature: Mapping[str, Any], found: dict[str, int]) -> dict[str, int]:
        tree, rest = self._known.tree, np.asarray(armature["rest"], float)
        heads: Array = rest[:, :3, 3]
        if self.family is UNKNOWN:
            deforming = sorted(set(range(len(rest))) - set(armature.get("controls", ())))
            found = structure.limbs(tree, rest, deforming, np.array(armature.get("up", (0, 0, 1))))
        found = _with_trunk(tree, found)
        for side in SIDES:
            if f"{side}_foot" not in found:
                found[f"{side}_foot"] = structure.toes(tree, heads, found[f"{side}_knee"], found[f"{side}_ankle"])
            if f"{side}_index1" not in found:
                digits = structure.fingers(tree, heads, found[f"{side}_wrist"])
                found |= {f"{side}_{digit}": bone for digit, bone in digits.items()}
        owners = {found[joint]: joint for joint in (*MAPPED, *NEEDED) if found.get(joint, -1) >= 0}
        return self._own({joint: self.names[bone] for bone, joint in owners.items()})

    def _own(self, given: Mapping[str, str]) -> dict[str, int]:
        index, owners = {name: bone for bone, name in enumerate(self.names)}, dict[str, str]()
        for joint, name in given.items():
            if joint not in MAPPED or name not in index:
                raise KinescoreError(f"the bone map gives {joint} the bone {name}, and there is no such joint or bone")
            if owners.setdefault(name, joint) != joint:
                raise KinescoreError(f"the bone map gives the bone {name} to both {owners[name]} and {joint}")
        if missing := [joint for joint in NEEDED if joint not in given]:
            raise KinescoreError(f"the bone map has no bone for the {_listed(missing)}")
        found = {joint: index[given[joint]] for joint in MAPPED if joint in given}
        for upper, lower in self._known.out_of_line(found):
            raise KinescoreError(f"in the bone map, the {_listed([lower])} must descend from the {_listed([upper])}")
        return found

    def _rows(self, table: dict[str, str]) -> dict[str, list[int]]:
        return {joint: bones for joint, bones in self._known.table(table) if bones and joint in self.bones}

    @cached_property
    def controls(self) -> dict[str, list[int]]:
        """By joint, the bones to key."""
        return {joint: [bone] for joint, bone in self.bones.items() if joint in NAMES} | self._rows(
            self.family.controls
        )

    @cached_property
    def hinged(self) -> dict[str, list[int]]:
        return self._rows(self.family.hinged)

    @cached_property
    def follows(self) -> dict[str, list[int]]:
        return self._rows(self.family.follows)

    @cached_property
    def zeroed(self) -> dict[int, int]:
        """By bone, the control that needs it at rest."""
        return {bone: self._known.one(key) for key, bones in self._known.table(self.family.zeroed) for bone in bones}

    @cached_property
    def rested(self) -> list[int]:
        return self._known.several(self.family.rested)

    @cached_property
    def shown(self) -> dict[str, int]:
        """By joint, the bone whose pose says where it is. A limb may be in IK, and then its controls do not."""
        own = {joint: bones[0] for joint, bones in self.controls.items()}
        return own | {joint: self.bones[joint] for joint in own if joint.startswith(SIDES)}

    @cached_property
    def keyed(self) -> list[int]:
        """The controls of the joints, without the fingers."""
        return [bone for table in (self.controls, self.hinged) for bones in table.values() for bone in bones]
