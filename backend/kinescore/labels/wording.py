"""Other ways to say a label: the model-labelled paraphrases, mirror images, and two steps in one sentence."""

import re
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from kinescore.motion.skeleton import without_side

_SIDES = {"left": "right", "clockwise": "counterclockwise"}
_SIDES |= {second: first for first, second in _SIDES.items()} | {"anticlockwise": "clockwise"}
_SIDE = re.compile(rf"\b({'|'.join(_SIDES)})(?=(?:wards?)?\b)")
_SUBJECT = re.compile(r"^(?:(?:an?|the) (?:person|man|woman|character|figure)|some(?:one|body)|he|she) ")


@cache
def mirrored(text: str) -> str:
    return _SIDE.sub(lambda match: _SIDES[match[0]], text.replace("counter-clockwise", "counterclockwise"))


def without_subject(text: str) -> str:
    return _SUBJECT.sub("", text)


@cache
def _table(pattern: str = "paraphrases/*.tsv") -> dict[str, list[str]]:
    """Each line is a key and its texts. A key that names a side serves the other side too."""
    table: dict[str, list[str]] = defaultdict(list)
    for file in sorted(Path(__file__).parent.glob(pattern)):
        for key, *texts in (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()):
            table[key] += texts
            if mirrored(key) != key:
                table[mirrored(key)] += map(mirrored, texts)
    return dict(table)


@cache
def _basics() -> dict[str, list[str]]:
    found = defaultdict(list)
    for basic, labels in _table("basics.tsv").items():
        for label in {basic, *labels}:
            found[label].append(basic)
    return dict(found)


def basics_of(label: str) -> list[str]:
    """The general actions that a label is a plain example of, as "sit down on a low stool" is of "sit down"."""
    return _basics().get(label, [])


def is_basic(label: str) -> bool:
    return label in _table("basics.tsv")


def of_action(label: str) -> list[str]:
    return [label, *_table().get(label, [])]


def of_captions(captions: list[str]) -> list[str]:
    """A clip's paraphrases are filed under the CRC-32 of its first caption."""
    return captions + _table().get(f"#{zlib.crc32(captions[0].encode()):08x}", [])


def on_track(track: str, label: str) -> list[str]:
    """What an artist might type on a track for this label."""
    if track == "action":
        own, general = of_action(label), [text for basic in basics_of(label) for text in of_action(basic)]
        return own * (1 + len(general) // (2 * len(own))) + general
    kind = without_side(track)
    neutral = _table().get(f"{kind}: {label}", [])
    return [label] * (1 + len(neutral) // 4) + neutral + (of_part(track, label)[::3] if kind != track else [])


def of_part(part: str, label: str) -> list[str]:
    """Whole prompts for a label on a track, or on "both_arms" or "both_legs". Rare labels have none."""
    return _table().get(f"{part.replace('_', ' ')}: {label}", [])


def joined(firsts: list[str], seconds: list[str], joints: tuple[str, ...], random: np.random.Generator) -> str:
    """One of each in a sentence, both with a subject or both without if that can be done."""
    first = firsts[random.integers(len(firsts))]
    alike = [text for text in seconds if bool(_SUBJECT.match(text)) == bool(_SUBJECT.match(first))] or seconds
    return first + joints[random.integers(len(joints))] + without_subject(alike[random.integers(len(alike))])
