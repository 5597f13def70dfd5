"""Finding a humanoid's limbs and fingers from where its bones are, whatever they are called."""

from itertools import combinations

import numpy as np

from ..errors import KinescoreError
from ..motion.skeleton import Array
from .tree import Tree

_SIDES = {"left": 1, "right": -1}
_BESIDE = 0.015  # of the height: a bone that is nearer to the middle is on neither side
_LONGEST = 24  # bones of a limb that are looked at


def limbs(tree: Tree, rest: Array, deforming: list[int], up: Array) -> dict[str, int]:
    """The bones of the head, the limbs and the trunk's two forks. `up` is only the first axis to be tried."""
    axes = sorted(np.vstack([np.eye(3), -np.eye(3)]), key=lambda axis: -axis @ up)
    tries = []
    for axis in axes:
        found, missing = _Figure(tree, rest, deforming, axis).parts()
        if not missing:
            return found
        tries.append(missing)
    raise KinescoreError(
        f"the armature is not a humanoid that stands on two legs: it has no {', no '.join(tries[0])}. "
        "If it is one, name its bones under Bone Map"
    )


def _distance(points: Array, first: int, second: int) -> float:
    return float(np.linalg.norm(points[first] - points[second]))


class _Figure:
    """The bones' heads as (sideways, up, ahead or behind), in heights from the lowest."""

    def __init__(self, tree: Tree, rest: Array, deforming: list[int], up: Array) -> None:
        self.tree, self.deforming = tree, set(deforming)
        heads = rest[:, :3, 3] - (rest[deforming, :3, 3].mean(0) if deforming else 0)
        level = (heads - np.outer(heads @ up, up))[deforming]
        spreads = np.linalg.eigh(level.T @ level - np.outer(up, up))[1].T[:0:-1]

        def lopsided(axis: Array) -> float:
            points = heads[deforming][:400]
            mirrored = points - 2 * np.outer(points @ axis, axis)
            apart = np.linalg.norm(points[:, None] - mirrored, axis=-1).min(1, initial=np.inf)
            return float(apart.sum() / (np.abs(points @ axis).sum() + 1e-9))

        across = min(spreads, key=lopsided)
        frame = np.stack([across, up, np.cross(across, up)], 1)
        points, heights = heads @ frame, heads[deforming] @ up if deforming else np.zeros(1)
        self.points = (points - (0, heights.min(), 0)) / max(np.ptp(heights), 1e-9)
        self.ways = rest[:, :3, 1] @ frame
        self.usual_ahead = frame.T @ np.array((0.0, -1, 1))  # Blender's, or glTF's

    def _branches(self, sign: int) -> list[list[int]]:
        """For each branch that leaves the middle to one side, its longest line of bones."""
        beside = {bone for bone in self.deforming if sign * self.points[bone, 0] > _BESIDE}
        lengths = {-1: 0.0}
        best: dict[int, int] = {}
        tops: dict[int, int] = {}
        for bone in self.tree.descendants(-1):
            parent = self.tree.parents[bone]
            if bone in beside or parent in tops:
                top = tops[bone] = tops.get(parent, bone)
                lengths[bone] = 0 if top == bone else lengths[parent] + _distance(self.points, parent, bone)
                if bone in beside and lengths[bone] >= lengths[best.get(top, -1)]:
                    best[top] = bone
        lines = (self.tree.below(self.tree.parents[top], tip) for top, tip in best.items())
        return [line[:_LONGEST] for line in lines if len(line) >= 3]

    def _leg(self, lines: list[list[int]]) -> list[int]:
        """Hip, knee and ankle."""
        heights = self.points[:, 1]
        tall = [line for line in lines if heights[line].min() < 0.12 and heights[line].max() > 0.2]
        if not tall:
            return []
        line = min(tall, key=lambda line: (round(heights[line].min(), 2), -heights[line].max()))
        ankle = next(bone for bone in line if heights[bone] < heights[line].min() + 0.2 * np.ptp(heights[line]))
        pairs = list(combinations(line[: line.index(ankle)], 2))

        def misfit(pair: tuple[int, int]) -> float:
            thigh, shin = _distance(self.points, *pair), _distance(self.points, pair[1], ankle)
            return abs(thigh - shin) - thigh - shin

        return [*min(pairs, key=misfit), ankle] if pairs else []

    def _arm(self, lines: list[list[int]], hip: float) -> list[int]:
        """Shoulder, elbow and wrist."""
        heights, children = self.points[:, 1], self.tree.children
        high = [line for line in lines if heights[line[0]] > hip + 0.1 and heights[line].min() > 0.12]
        if not high:
            return []
        line = max(high, key=lambda line: np.ptp(self.points[line, 0]) + 0.3 * np.ptp(heights[line]))
        hands = [bone for bone in line[2:] if sum(bool(children[child]) for child in children[bone]) >= 3]
        line = line[: line.index(hands[-1]) + 1] if hands else line

        def misfit(joints: tuple[int, int, int]) -> float:
            upper, fore = _distance(self.points, *joints[:2]) + 1e-6, _distance(self.points, *joints[1:]) + 1e-6
            shape = abs(np.log(upper / fore / 1.05)) + abs(np.log((upper + fore) / 0.34))
            return float(shape + 3 * abs(abs(self.points[joints[0], 0]) - 0.11))

        return list(min(combinations(line, 3), key=misfit))

    def _head(self, chest: int, shoulders: float) -> int:
        middle = [b for b in self.tree.descendants(chest) if b in self.deforming and abs(self.points[b, 0]) < 0.05]
        middle = [bone for bone in middle if self.points[bone, 1] > shoulders and not self._on_an_arm(bone)]
        if not middle:
            return -1
        line = self.tree.below(chest, max(middle, key=lambda bone: self.points[bone, 1]))
        faces = [bone for bone in line if len(self.tree.children[bone]) > 1]
        line = line[: line.index(faces[0]) + 1] if faces else line
        return min(line[1:] or line, key=lambda bone: abs(self.points[bone, 1] - shoulders - 0.09))

    def _on_an_arm(self, bone: int) -> bool:
        return any(bone in self.tree.lineage(arm[0]) for arm in self.arms.values())

    def _ahead(self, ankles: list[int]) -> float:
        """Which way the toes point, or else the feet."""
        toes = [self.points[toe, 2] - self.points[a, 2] for a in ankles for toe in self.tree.descendants(a)]
        for evidence in (max(toes, key=abs, default=0), 0.03 * self.ways[ankles, 2].mean(), self.usual_ahead[2]):
            if abs(evidence) > 0.008:
                return float(np.sign(evidence))
        return 1

    def parts(self) -> tuple[dict[str, int], list[str]]:
        """The bones that were found, and the parts that were not."""
        branches = {sign: self._branches(sign) for sign in _SIDES.values()}
        legs = {sign: leg for sign, lines in branches.items() if (leg := self._leg(lines))}
        hip = max((self.points[leg[0], 1] for leg in legs.values()), default=0)
        self.arms = {sign: arm for sign, lines in branches.items() if (arm := self._arm(lines, hip))}
        ahead = self._ahead([leg[2] for leg in legs.values()]) if legs else 1
        found, missing = dict[str, int](), list[str]()
        for limb, sided, kinds in (("leg", legs, "hip knee ankle"), ("arm", self.arms, "shoulder elbow wrist")):
            for side, sign in _SIDES.items():
                bones = sided.get(int(sign * ahead), [])
                found |= {f"{side}_{kind}": bone for kind, bone in zip(kinds.split(), bones, strict=False)}
                missing += [] if bones else [f"{side} {limb}"]
        if missing:
            return found, missing
        hips, shoulders = ([limb[0] for limb in sided.values()] for sided in (legs, self.arms))
        chest, level = self.tree.fork(*shoulders), self.points[shoulders, 1].mean()
        if chest < 0 or (head := self._head(chest, level)) < 0:
            return found, ["chest that holds both arms" if chest < 0 else "head"]
        if self.points[chest, 1] > level + 0.02 and self.tree.parents[chest] >= 0:  # collars that hang from the neck
            found["neck"], chest = chest, self.tree.parents[chest]
        if (pelvis := self.tree.fork(*hips)) < 0:
            return found, ["pelvis that holds both legs"]
        between = self.points[hips].mean(0)
        near = [b for b in self.tree.lineage(self.tree.fork(pelvis, chest)) if b in self.deforming]
        near = [bone for bone in near if np.linalg.norm(self.points[bone] - between) < 0.12]
        pelvis = min(reversed(near), key=lambda b: np.linalg.norm(self.points[b] - between).round(3), default=pelvis)
        return found | {"pelvis": pelvis, "spine3": chest, "head": head}, []


def toes(tree: Tree, heads: Array, knee: int, ankle: int) -> int:
    """The first bone well away from the ankle, on the way to the furthest, or -1."""
    if not (under := tree.descendants(ankle)):
        return -1
    tip = max(under, key=lambda bone: _distance(heads, ankle, bone))
    least = 0.15 * _distance(heads, knee, ankle)
    return next((bone for bone in tree.below(ankle, tip) if _distance(heads, ankle, bone) > least), -1)


def fingers(tree: Tree, heads: Array, wrist: int) -> dict[str, int]:
    """By digit and number. The thumb starts nearest to the wrist, and the others follow in order from it."""
    lines = [tree.below(wrist, bone) for bone in tree.descendants(wrist) if not tree.children[bone]]
    shared = [bone for bone in tree.descendants(wrist) if sum(bone in line for line in lines) > 1]
    lines = [own for line in lines if len(own := [bone for bone in line if bone not in shared]) > 1]
    if not 2 <= len(lines) <= 5:
        return {}
    for line in lines:  # a bone in the palm is longer than the knuckle's
        if len(line) > 3 and _distance(heads, *line[:2]) > 1.4 * _distance(heads, *line[1:3]):
            del line[0]
    thumb = min(lines, key=lambda line: _distance(heads, wrist, line[0]))
    lines.sort(key=lambda line: _distance(heads, thumb[1], line[0]) * (line is not thumb))
    digits = zip(("thumb", "index", "middle", "ring", "pinky"), lines, strict=False)
    return {f"{digit}{number}": bone for digit, line in digits for number, bone in enumerate(line[:3], 1)}
