"""A sentence as the steps that it lists, each with the length that it states."""

import re
from collections.abc import Callable
from typing import NamedTuple

from kinescore.body import words
from kinescore.labels import wording

_THEN = re.compile(
    r"((?<!\bmr)(?<!\bms)(?<!\bdr)(?<!\bmrs)[;.!]\s+"
    r"|,?\s+(?:and\s+)?(?:then|after that|after which|afterwards?|finally|before(?=\s\w+ing\b))\b,?\s*)",
    re.I,
)
_AND = re.compile(r"(,?\s+and\s+|,\s+)", re.I)
_LEADING = re.compile(r"^(?:and )?(?:first|next|then|after that|afterwards?|finally|lastly),? (?!to\b)", re.I)
_LENGTH = re.compile(  # "a" and "s" count only after "for", or "a second kick" and "in his 80s" would be lengths
    rf"\s*\b(for (?:about )?)?(?<!every )(?<!after )(?<!\bin )(?<![\d.])({words.NUMBER}|(?(1)an?|(?!))) ?"
    r"(?:secs?|seconds?|(min(?:ute)?s?)|(?(1)(?<![a-z])s|(?!)))\b",
    re.I,
)
_SUBJECT = re.compile(r"^a (?:\S+ ){0,4}?person\b,? ?")
_REMARK = re.compile(r"(is|feels|seems) (?!\w+ing\b).*|someone|somebody|they|")
_OTHER_SIDE = re.compile(r"(?:to |with )?(?:the )?(left|right|other)(?: (?:one|side|arm|hand|leg|foot|way))?", re.I)
_NO_STEP = re.compile(r"(is|has|keep|stay|up|down|hand|knee|arm|leg|head|back|elbow|shoulder|eye|face|toe|heel)s?")
SIDE = re.compile(r"\b(left|right)\b", re.I)


class Step(NamedTuple):
    text: str
    joined: bool
    """Whether "and" or a comma ties it to the step before, where "then" would part them."""

    @property
    def seconds(self) -> float:
        """The length that it states, or 0."""
        found = _LENGTH.search(self.text)
        return words.number(found[2].lower()) * (60 if found[3] else 1) if found else 0

    @property
    def prompt(self) -> str:
        return _LENGTH.sub("", self.text)

    @property
    def action(self) -> str:
        """Its words between the subject and the length, as they were typed."""
        start = next(filter(str.strip, _LENGTH.split(self.text)[::4]), self.text)
        return " ".join(start.split()[-len(bare(start).split()) :])


def bare(text: str) -> str:
    """A prompt as a repertoire lists it: with no subject, and no length."""
    plain, _ = words.split(_LENGTH.sub("", text).lower().rstrip(".! "))
    return wording.without_subject(_SUBJECT.sub("", plain))


def steps(sentence: str, verbs: frozenset[str], is_one: Callable[[str, str], bool]) -> list[Step]:
    """Steps part at "then", and at an "and" or a comma between two actions, unless `is_one` says that they are one."""

    def acts(text: str) -> list[bool]:
        said = (word for word in re.findall(r"[\w-]+", bare(text)) if not word.endswith("ly") or word == "fly")
        return [word in verbs and not _NO_STEP.fullmatch(word) for word in said]

    found: list[Step] = []
    for piece in _pieces(sentence):
        first, *rest = _AND.split(piece)
        found.append(Step(first, False))
        for joint, clause in zip(rest[::2], rest[1::2], strict=True):
            last, step = found[-1], Step(_LEADING.sub("", clause), True)
            two = any(acts(last.text)) and any(acts(step.text)[:1]) and not is_one(last.text, step.text)
            if two or (last.seconds and step.seconds and _has_words(last) and _has_words(step)):
                found.append(step)
            else:
                found[-1] = last._replace(text=last.text + joint + clause)
    return found


def _has_words(step: Step) -> bool:
    return any(map(str.isalpha, step.prompt))


def _pieces(sentence: str) -> list[str]:
    """A subject or a remark stays with its neighbour, and a bare side repeats what came before on that side."""
    first, *rest = _THEN.split(sentence)
    pieces = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        last = pieces[-1]
        if any(_REMARK.fullmatch(bare(text)) or not _has_words(Step(text, False)) for text in (last, piece)):
            pieces[-1] += joint + piece
        elif (side := _OTHER_SIDE.fullmatch(piece.strip(" ,.!"))) and (own := SIDE.search(last)):
            pieces.append(last if side[1].lower() == own[1].lower() else wording.mirrored(last.lower()))
        else:
            pieces.append(piece)
    return [_LEADING.sub("", piece).strip(" ,.!") for piece in pieces]
