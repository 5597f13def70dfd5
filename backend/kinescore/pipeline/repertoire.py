"""What a model has learnt, by name. It times a prompt, and tells when one is far from all that is known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinescore.motion.skeleton import Array
from kinescore.nets import modelfile

FILE = "repertoire.safetensors"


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
        wanted = self.parts == part
        rows = np.flatnonzero(wanted | ~wanted.any())
        cosines = np.einsum("ki,i->k", self.meanings, vector)[rows]  # BLAS would wake threads that then spin
        order = np.argsort(-cosines)[:8]
        return rows[order], cosines[order]

    def save(self, folder: Path) -> None:
        notes = {"names": list(self.names), "parts": list(self.parts), "verbs": sorted(self.verbs)}
        modelfile.write(folder / FILE, {key: array for key, array in vars(self).items() if key not in notes}, notes)

    @classmethod
    def load(cls, folder: Path) -> "Repertoire":
        with modelfile.opened(folder / FILE) as (halves, notes):
            arrays = {key: array.astype(np.float32) for key, array in halves.items()}
            names, parts = np.array(notes["names"], object), np.array(notes["parts"])
            return cls(names, parts, verbs=frozenset(notes["verbs"]), **arrays)
