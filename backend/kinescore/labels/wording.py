"""Other ways to say a label: the model-labelled paraphrases, mirror images, and two steps in one sentence."""

import re
from functools import cache
from pathlib import Path

import numpy as np

_SIDES = {"left": "right", "clockwise": "counterclockwise"}
_SIDES |= {second: first for first, second in _SIDES.items()} | {"anticlockwise": "clockwise"}
_SIDE = re.compile(rf"\b({'|'.join(_SIDES)})(?=(?:wards?)?\b)")
_SUBJECT = re.compile(r"^(?:(?:an?|the) (?:person|man|woman|character|figure)|some(?:one|body)|he|she) ")


def mirrored(text: str) -> str:
    return _SIDE.sub(lambda match: _SIDES[match[0]], text.replace("counter-clockwise", "counterclockwise"))


@cache
def _table() -> dict[str, list[str]]:
    files = sorted(Path(__file__).with_name("paraphrases").glob("*.tsv"))
    rows = [line.split("\t") for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    table = {mirrored(key): [mirrored(text) for text in texts] for key, *texts in rows}
    return table | {key: texts for key, *texts in rows}


def of_action(label: str) -> list[str]:
    return [label, *_table().get(label, [])]


def on_track(track: str, label: str) -> list[str]:
    """What an artist might type on a track for this label."""
    if track == "action":
        return of_action(label)
    kind = track.rpartition("_")[2]
    neutral = _table().get(f"{kind}: {label}", [])
    return [label] * (1 + len(neutral) // 4) + neutral + (of_part(track, label)[:4] if kind != track else [])


def of_part(part: str, label: str) -> list[str]:
    """Whole prompts for a label on a track, or on "both_arms" or "both_legs". Rare labels have none."""
    return _table().get(f"{part.replace('_', ' ')}: {label}", [])


def joined(firsts: list[str], seconds: list[str], joints: tuple[str, ...], random: np.random.Generator) -> str:
    """One of each in a sentence, both with a subject or both without if that can be done."""
    first = firsts[random.integers(len(firsts))]
    alike = [text for text in seconds if bool(_SUBJECT.match(text)) == bool(_SUBJECT.match(first))] or seconds
    return first + joints[random.integers(len(joints))] + _SUBJECT.sub("", alike[random.integers(len(alike))])
