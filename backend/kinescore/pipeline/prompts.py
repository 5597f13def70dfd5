"""From a score to the person who performs it and the words that the generator is given."""

from dataclasses import replace

import numpy as np

from kinescore.body import words
from kinescore.body.person import Person
from kinescore.motion.skeleton import Array
from kinescore.nets.shapes import SLOTS
from kinescore.score import TRACKS, Score


def cast(score: Score) -> tuple[Score, Person]:
    """The score with its prompts as the model learnt them, free of age and gender, and the person that they meant."""
    described = []

    def plain(prompt: str) -> str:
        text, said = words.split(prompt.lower().rstrip(".! "))
        described.append(said)
        return text

    text = plain(score.text)
    tracks = {track: [b._replace(text=plain(b.text)) for b in blocks] for track, blocks in score.tracks.items()}
    first_said = (
        next((value for value in values if value is not None), None) for values in zip(*described, strict=True)
    )
    return replace(score, text=text, tracks=tracks), Person.of(score.attributes, words.Described(*first_said))


def lay_out(score: Score, times: Array) -> tuple[list[str], Array]:
    """The prompts, and [len(times), SLOTS]: which one holds at each of these seconds, from 1, with 0 for none."""
    numbers: dict[str, int] = {}
    slots = np.zeros((len(times), SLOTS), np.int64)
    times = np.minimum(times, score.duration - 1e-6)
    if score.text:
        slots[:, 0] = numbers[score.text] = 1
    for track, blocks in score.tracks.items():
        for start, end, text in blocks:
            slots[(start <= times) & (times < end), 1 + TRACKS.index(track)] = numbers.setdefault(
                text, len(numbers) + 1
            )
    return list(numbers), slots
