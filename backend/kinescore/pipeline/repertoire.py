"""What a model has learnt, by name. It times a prompt, and tells when one is far from all that is known."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.motion.rotations import unit
from kinescore.motion.skeleton import Array

FILE = "repertoire.safetensors"
FORMAT = 1


def part_of(track: str) -> str:
    """A track without its side."""
    return track.rpartition("_")[2]


def meaning(tokens: Array) -> Array:
    """One unit vector for a text, from the text encoder's tokens."""
    return unit(tokens.mean(0, dtype=np.float32))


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
        about = {"format": FORMAT, "names": list(self.names), "parts": list(self.parts), "verbs": sorted(self.verbs)}
        arrays = {key: array.astype(np.float16) for key, array in vars(self).items() if key not in about}
        write_bytes(folder / FILE, safetensors.numpy.save(arrays, {"kinescore": json.dumps(about)}))

    @classmethod
    def load(cls, folder: Path) -> "Repertoire":
        path = folder / FILE
        if not path.is_file():
            raise KinescoreError(f"the model in {folder} is incomplete: {FILE} is missing")
        try:
            with safetensors.safe_open(path, "np") as file:
                about = json.loads(file.metadata()["kinescore"])
            if about["format"] != FORMAT:
                raise KinescoreError(f"{path} is in format {about['format']}; this Kinescore reads {FORMAT}")
            arrays = {key: array.astype(np.float32) for key, array in safetensors.numpy.load_file(path).items()}
            names, parts = np.array(about["names"], object), np.array(about["parts"])
            return cls(names, parts, verbs=frozenset(about["verbs"]), **arrays)
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
            raise KinescoreError(f"{path} is damaged, or is not a Kinescore repertoire") from None
