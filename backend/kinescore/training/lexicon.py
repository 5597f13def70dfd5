"""Many texts as one table of the text encoder's tokens, from which a batch picks its prompts on the device."""

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from kinescore.motion.skeleton import Array
from kinescore.pipeline.text import TextEncoder

WORD_NOISE = 0.15  # on the tokens, so that words near to the known ones work too
_CHUNK = 2000


def encoded(texts: list[str], encoder: TextEncoder) -> tuple[Array, Array]:
    """[tokens, TEXT], all texts end to end, and [1 + len(texts)]: where each starts. Sort them by length first."""
    chunks = tqdm(range(0, len(texts), _CHUNK), "reading labels", unit="batch")
    words = [tokens.astype(np.float16) for start in chunks for tokens in encoder(texts[start : start + _CHUNK])]
    return np.concatenate(words), np.cumsum([0, *map(len, words)])


def picked(starts: Array, texts: Array) -> tuple[Array, Array]:
    """These texts' rows of the table, end to end, and how many each has."""
    lengths = starts[texts + 1] - starts[texts]
    return np.repeat(starts[texts + 1] - lengths.cumsum(), lengths) + np.arange(lengths.sum()), lengths


def prompts(table: Tensor, tokens: Tensor, lengths: Tensor, noisy: bool) -> tuple[Tensor, Tensor]:
    """The words [M, TEXT] and their owners [P, M], as a network reads them."""
    words = table[tokens].float()
    if noisy:  # uniform noise is several times as quick to draw as Gaussian
        words += words.new_empty(words.shape).uniform_(-WORD_NOISE * 3**0.5, WORD_NOISE * 3**0.5)
    owner = torch.repeat_interleave(lengths, output_size=len(tokens))
    return words, words.new_zeros(len(lengths), len(tokens)).scatter_(0, owner[None], 1)
