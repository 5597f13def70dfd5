"""A studio's adapter: a small file that teaches one generator more actions. No torch."""

from dataclasses import dataclass
from pathlib import Path

from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.motion.skeleton import Array
from kinescore.nets import modelfile
from kinescore.pipeline.repertoire import Repertoire

MAX_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class Adapter:
    weights: Array
    """[layers, (in, out), rank, width]: a narrow layer beside each of the generator's blocks."""
    repertoire: Repertoire
    model: str
    """The hash of the model that it was trained on."""
    path: Path

    @property
    def hash(self) -> str:
        return digest(self.path)

    def save(self) -> None:
        arrays, notes = self.repertoire.stored()
        modelfile.write(self.path, arrays | {"adapter": self.weights}, notes | {"model": self.model})

    @classmethod
    def load(cls, path: Path) -> "Adapter":
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise KinescoreError(f"there is no adapter {path}, of {MAX_BYTES // 2**20} MiB or less")
        with modelfile.opened(path, "adapter") as (arrays, notes):
            return cls(arrays.pop("adapter"), Repertoire.of(arrays, notes), notes["model"], path)
