"""A small classifier of two-second windows, trained afresh for each question that a measurement asks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kinescore.motion.skeleton import Array

Labelled = Sequence[tuple[Array, int]]
"""Sequences [T, C], each with its class."""


def _windows(sequences: Labelled, length: int) -> tuple[Tensor, Tensor]:
    """Each window's steps beside their changes, and its class. A long sequence gives 20 windows at most."""
    cuts = [
        (sequence[start : start + length], label)
        for sequence, label in sequences
        for start in range(0, len(sequence) - length + 1, length // 2)[:20]
    ]
    windows = torch.from_numpy(np.stack([window for window, _ in cuts])).float()
    return torch.cat([windows[:, 1:], windows.diff(dim=1)], -1), torch.tensor([label for _, label in cuts])


def accuracy(train: Labelled, test: Labelled, length: int) -> float:
    """Percent right on the test windows, with every class counting alike. The mean of three seeds."""
    (x, y), (test_x, test_y) = _windows(train, length), _windows(test, length)
    mean, spread = x.mean((0, 1)), x.std((0, 1)) + 1e-3
    x, test_x, scores = (x - mean) / spread, (test_x - mean) / spread, []
    for seed in range(3):
        torch.manual_seed(seed)
        each, pooled = nn.Sequential(nn.Linear(x.shape[-1], 64), nn.SiLU()), nn.Linear(64, int(y.max()) + 1)
        optimiser = torch.optim.AdamW([*each.parameters(), *pooled.parameters()], 2e-3)
        for batch in torch.multinomial(1 / torch.bincount(y)[y], 600 * 64, replacement=True).view(600, 64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(pooled(each(x[batch]).mean(1)), y[batch]).backward()
            optimiser.step()
        right = pooled(each(test_x).mean(1)).argmax(1) == test_y
        scores += [float(right[test_y == label].float().mean()) for label in test_y.unique()]
    return 100 * float(np.mean(scores))
