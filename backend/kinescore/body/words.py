"""Attributes that a prompt gives in words. They are taken out of it, since they only confuse the generator.

Only the subject counts. In "a person helps an old woman" or "walk like an old man", nobody changes age.
"""

import re
from itertools import takewhile
from typing import NamedTuple


class Described(NamedTuple):
    age: float | None = None
    gender: float | None = None
    height: float | None = None
    """Over the usual height."""
    weight: float | None = None
    """Over the usual weight."""


def _each(table: dict[str, Described]) -> dict[str, Described]:
    return {word: meaning for words, meaning in table.items() for word in words.split()}


_NOUNS = _each({
    "person adult human character figure": Described(),
    "woman lady female mother": Described(gender=0),
    "man guy gentleman male father": Described(gender=1),
    "toddler preschooler": Described(age=5),
    "child kid youngster": Described(age=8),
    "girl schoolgirl": Described(age=10, gender=0),
    "boy schoolboy": Described(age=10, gender=1),
    "teen teenager adolescent": Described(age=15),
    "elder senior pensioner retiree": Described(age=78),
    "grandmother grandma granny": Described(age=78, gender=0),
    "grandfather grandpa grandad granddad": Described(age=78, gender=1),
})  # fmt: skip
_ADJECTIVES = _each({
    "female": Described(gender=0),
    "male": Described(gender=1),
    "teenage teenaged teen adolescent": Described(age=15),
    "young": Described(age=22),
    "middle-aged": Described(age=50),
    "older": Described(age=68),
    "old elderly aged senior": Described(age=80),
    "very-old ancient": Described(age=88),
    "tall": Described(height=1.07),
    "short little small petite": Described(height=0.93),
    "thin skinny slim slender": Described(weight=0.82),
    "heavy overweight fat stout plump chubby": Described(weight=1.4),
    "obese": Described(weight=1.7),
})  # fmt: skip
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMBERS = {word: number for number, word in enumerate(f"{_SMALL} eighteen nineteen".split(), 1)}
_NUMBERS |= {w: 10 * n for n, w in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty"), 2)}
_NUMBERS["ninety"] = 90
_WORD = f"(?:{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_NUMBER = rf"(?:\d{{1,3}}|{_WORD}(?:[- ]{_WORD})?)"
_YEARS_OLD = re.compile(rf"\b({_NUMBER})[- ]years?[- ]old\b")
_AGED = re.compile(rf"^,? ?(?:of|aged?) ({_NUMBER})\b(?: years(?: old)?)?,?")
_YEARS = "AGE"  # marks a stated age; a lower-case prompt cannot hold it
_ARTICLES = ("a", "an", "the", "this", "one")
_PRONOUNS = {"she": Described(gender=0), "he": Described(gender=1)}
_LONGEST_SUBJECT = 4  # words before the noun
_PAST_THE_SUBJECT = {*_ARTICLES, "like", "as", "with", "to", "at", "for", "of", "up", "his", "her", "their"}


def _years(number: str) -> float:
    return float(number) if number.isdecimal() else sum(_NUMBERS[word] for word in re.split("[- ]", number))


def split(prompt: str) -> tuple[str, Described]:
    """A lower-case prompt about "a person" in place of its subject, and what that subject said."""
    text = _YEARS_OLD.sub(lambda match: f"{_YEARS}{_years(match[1]):g}", prompt, count=1)
    words = text.replace("middle aged", "middle-aged").replace("very old", "very-old").split()
    if words and words[0] in _PRONOUNS:
        return " ".join(["a person", *prompt.split()[1:]]), _PRONOUNS[words[0]]
    article = bool(words) and words[0] in _ARTICLES
    said: dict[str, float] = {}
    kept: list[str] = []
    words = words[article:]
    bare = [word.rstrip(",") for word in words]
    for index, word in enumerate(bare[: _LONGEST_SUBJECT + 1]):
        describes = word in _ADJECTIVES or word.startswith(_YEARS)
        following = takewhile(lambda later: later not in _PAST_THE_SUBJECT, bare[index + 1 : index + 4])
        goes_on = any(later in _NOUNS for later in following)
        if word.startswith(_YEARS):
            said["years"] = float(word.removeprefix(_YEARS))
        if (word in _NOUNS or word.startswith(_YEARS)) and not (describes and goes_on):
            noun = _NOUNS.get(word, Described())
            rest = " ".join(words[index + 1 :])
            if aged := _AGED.match(rest):
                said["years"], rest = _years(aged[1]), rest[aged.end() :].strip()
            if not said and noun == Described():
                break
            return " ".join(["a", *kept, "person", rest]).strip(), _combined(noun, said, bare[:index])
        if word in _PAST_THE_SUBJECT or not (article or describes):
            break
        if word in _ADJECTIVES:
            said |= {key: value for key, value in _ADJECTIVES[word]._asdict().items() if value is not None}
        elif not describes and word not in ("very", "and"):
            kept.append(word)
    return prompt, Described()


def _combined(noun: Described, said: dict[str, float], adjectives: list[str]) -> Described:
    if noun.age is not None and noun.age < 13 and {"young", "little", "small"} & set(adjectives):
        said = {key: value for key, value in said.items() if key != "height"} | {"age": min(noun.age, 6)}
    if "years" in said:
        said["age"] = said.pop("years")
    return noun._replace(**said)
