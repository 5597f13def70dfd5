"""What a model has learnt, by name. It times a prompt, and tells when one is far from all that is known."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets import modelfile

FILE = "repertoire.safetensors"
_ROWS = ("names", "parts", "meanings", "seconds", "seated", "gesture", "arms")


@dataclass(frozen=True, eq=False)
class Repertoire:
    """One row for each label of the training clips."""

    names: Array
    parts: Array
    """The track of each, without its side, or "caption"."""
    meanings: Array
    """[K, TEXT]: the mean over each label's wordings."""
    seconds: Array
    """How long its longer performances last."""
    seated: Array
    """Whether it leaves the body sitting, kneeling or lying."""
    gesture: Array
    """Whether the trunk and the feet stay still."""
    arms: Array
    """How many arms it raises, on average."""
    verbs: frozenset[str]
    """The words that open an action in any wording, such as "sit" and "sits"."""

    def nearest(self, vector: Array, part: str) -> tuple[Array, Array]:
        """The nearest rows of a part, and their cosines. For a part that has none, such as "", the rows of all."""
        rows, blocks = self._by_part.get(part, self._by_part[""])
        cosines = (blocks @ vector).ravel()[: len(rows)]
        best = np.argpartition(-cosines, min(8, len(rows) - 1))[:8]
        order = best[np.argsort(-cosines[best])]
        return rows[order], cosines[order]

    @cached_property
    def _by_part(self) -> dict[str, tuple[Array, Array]]:
        """Rows, and their meanings in blocks so small that BLAS wakes no threads, which would then spin."""
        rows = {part: np.flatnonzero(self.parts == part) for part in set(self.parts)} | {"": np.arange(len(self.parts))}
        return {part: (own, self.meanings[np.resize(own, (-(-len(own) // 16), 16))]) for part, own in rows.items()}

    def __add__(self, other: "Repertoire") -> "Repertoire":
        rows = {key: np.concatenate([getattr(self, key), getattr(other, key)]) for key in _ROWS}
        return Repertoire(verbs=self.verbs | other.verbs, **rows)

    def stored(self) -> tuple[dict[str, Array], dict[str, Any]]:
        notes = {"names": list(self.names), "parts": list(self.parts), "verbs": sorted(self.verbs)}
        return {key: getattr(self, key) for key in _ROWS if key not in notes}, notes

    def save(self, folder: Path) -> None:
        modelfile.write(folder / FILE, *self.stored())

    @classmethod
    def of(cls, halves: dict[str, Array], notes: dict[str, Any]) -> "Repertoire":
        arrays = {key: array.astype(np.float32) for key, array in halves.items()}
        return cls(
            np.array(notes["names"], object), np.array(notes["parts"]), verbs=frozenset(notes["verbs"]), **arrays
        )

    @classmethod
    def load(cls, folder: Path) -> "Repertoire":
        with modelfile.opened(folder / FILE) as stored:
            return cls.of(*stored)
