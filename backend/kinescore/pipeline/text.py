"""The frozen text encoder, all-MiniLM-L6-v2, which turns a prompt into one vector for each token."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kinescore.errors import KinescoreError
from kinescore.motion.rotations import unit
from kinescore.motion.skeleton import Array
from kinescore.nets.onnx_engine import session

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model.onnx")
BUNDLED = "text"
"""The folder in which an exported model has its own."""
_BATCH = 256


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download  # slow to import, and a named folder does not need it

    try:  # for a pinned revision that is in the cache, this makes no request
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # the hub's client passes on its transport's own exceptions
        raise KinescoreError(
            f"cannot download the text encoder {REPOSITORY} ({type(error).__name__}). Go online once, or name a "
            f"text encoder folder that holds its {' and '.join(FILES)}"
        ) from None


def meaning(tokens: Array) -> Array:
    """One unit vector for a text, from its tokens."""
    return unit(tokens.mean(0, dtype=np.float32))


def files(folder: Path | None) -> list[Path]:
    found = [folder / name if folder else _from_hub(name) for name in FILES]
    if missing := [str(path) for path in found if not path.is_file()]:
        raise KinescoreError(f"the text encoder is missing {' and '.join(missing)}")
    return found


class TextEncoder:
    def __init__(self, folder: Path | None = None) -> None:
        tokenizer, model = files(folder)
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        except Exception as error:  # it has no narrower base class
            raise KinescoreError(f"the text encoder in {tokenizer.parent} is damaged: {error}") from None
        self._session = session(model)

    def __call__(self, texts: Sequence[str]) -> list[Array]:
        """[tokens, TEXT] for each text. Texts of one length run together, so none is ever padded."""
        ids = [self._tokenizer.encode(text, padding=None, truncation=None).ids for text in texts]
        by_length = defaultdict(list)
        for index, tokens in enumerate(ids):
            by_length[len(tokens)].append(index)
        results: dict[int, Array] = {}
        for group in by_length.values():
            for batch in (group[start : start + _BATCH] for start in range(0, len(group), _BATCH)):
                rows = np.array([ids[index] for index in batch], np.int64)
                feed = {"input_ids": rows, "attention_mask": np.ones_like(rows), "token_type_ids": np.zeros_like(rows)}
                results.update(zip(batch, self._session.run(None, feed)[0], strict=True))
        return [results[index] for index in range(len(texts))]

    def signature(self) -> Array:
        """A unit vector by which a model knows the encoder that it was trained with."""
        return meaning(self(["a person walks forward"])[0])
