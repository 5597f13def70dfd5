"""Walking a tree of bones that is given by each one's parent."""

from collections.abc import Sequence
from functools import cached_property


class Tree:
    def __init__(self, parents: Sequence[int]) -> None:
        self.parents = parents

    @cached_property
    def children(self) -> list[list[int]]:
        """Those at -1 are the roots."""
        found: list[list[int]] = [[] for _ in range(len(self.parents) + 1)]
        for bone, parent in enumerate(self.parents):
            found[parent].append(bone)
        return found

    def lineage(self, bone: int) -> list[int]:
        """From its root down to the bone."""
        line: list[int] = []
        while bone >= 0 and len(line) < len(self.parents):
            line.append(bone)
            bone = self.parents[bone]
        return line[::-1]

    def fork(self, *bones: int) -> int:
        """The last bone from which all of these descend, or -1."""
        shared = [line[0] for line in zip(*map(self.lineage, bones), strict=False) if len(set(line)) == 1]
        return shared[-1] if shared else -1

    def below(self, top: int, bottom: int) -> list[int]:
        """The line down to `bottom`, without `top` and what that descends from."""
        above = set(self.lineage(top))
        return [bone for bone in self.lineage(bottom) if bone not in above]

    def descendants(self, bone: int) -> list[int]:
        """Parents come before their children."""
        found = list(self.children[bone])
        for each in found:
            found += self.children[each]
        return found
