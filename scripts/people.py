"""The people and the capture that the measurements of attributes share."""

from collections.abc import Callable

import numpy as np

from classifier import accuracy
from kinescore.body.attributes import Attributes
from kinescore.body.person import Person
from kinescore.motion.skeleton import Array
from kinescore.training.corpus import Clip

AGE_GROUPS = ((5, 12), (20, 55), (72, 90))  # child, adult, elder


def someone(group: int, random: np.random.Generator) -> Person:
    return Person.of(Attributes(random.uniform(*AGE_GROUPS[group]), float(random.integers(2))))


def with_gender(splits: dict[str, list[Clip]], read: Callable[[Clip], Array]) -> list[tuple[Array, int, Clip]]:
    """What is read from each clip of the sources that have both genders, with its gender."""
    return [(read(clip), int(clip.manners[0, 0]), clip) for clips in splits.values() for clip in clips if clip.gendered]


def gender_by_performer(rows: list[tuple[Array, int, Clip]], length: int) -> float:
    """Accuracy on one source's performers after training on the others', averaged over the sources."""
    scores = []
    for source in sorted({clip.labels.source for *_, clip in rows}):
        train, test = ([row[:2] for row in rows if (row[2].labels.source == source) == held] for held in (False, True))
        scores.append(accuracy(train, test, length))
    return float(np.mean(scores))
