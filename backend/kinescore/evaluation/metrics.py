"""Figures from the evaluator's vectors, and from joint positions."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import hypergeom

from kinescore.motion import features
from kinescore.motion.skeleton import Array

CANDIDATES = 32
WINDOW = np.arange(0, 40, 5)  # the frames of two seconds that stand for them


def recall(motions: Array, texts: Array, own: Array, rank: int) -> float:
    """The percentage of motions whose own text is among the nearest `rank` of it and 31 other, distinct texts.

    This is the mean over every draw of the others. Where there are fewer than 31, all of them are used.
    """
    cosines = motions @ texts.T
    nearer = (cosines > cosines[np.arange(len(own)), own, None]).sum(1)
    if len(texts) <= CANDIDATES:
        return 100 * float(np.mean(nearer < rank))
    return 100 * float(hypergeom.cdf(rank - 1, len(texts) - 1, nearer, CANDIDATES - 1).mean())


def frechet(first: Array, second: Array) -> float:
    """The FID of two sets of vectors."""
    a, b = (each - each.mean(0) for each in (first, second))
    shared = np.linalg.norm(a @ b.T, "nuc") / np.sqrt(len(a) * len(b))
    apart = np.square(first.mean(0) - second.mean(0)).sum() + a.var(0).sum() + b.var(0).sum() - 2 * shared
    return abs(round(float(apart), 4))


def diversity(vectors: Array) -> float:
    return float(pdist(vectors).mean()) if len(vectors) > 1 else 0.0


def _windows(frames: Array, hop: int) -> Array:
    points = features.points(frames).reshape(len(frames), -1).astype(np.float32)
    starts = np.arange(0, len(frames) - WINDOW[-1], hop)
    return points[starts[:, None] + WINDOW].reshape(len(starts), len(WINDOW) * points.shape[1])


def nearest(takes: list[Array], training: list[Array]) -> Array:
    """For two-second windows of the takes, the root mean square metres from each joint to the nearest clip's."""
    asked = np.concatenate([_windows(frames, 60) for frames in takes])
    best = np.full(len(asked), np.inf)
    for clip in (_windows(frames, 2) for frames in training):
        best = np.minimum(best, (np.square(clip).sum(1) - 2 * asked @ clip.T).min(1, initial=np.inf))
    return np.sqrt(np.maximum(best + np.square(asked).sum(1), 0) * 3 / asked.shape[1])
