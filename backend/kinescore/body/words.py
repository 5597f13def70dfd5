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
NUMBER = rf"(?:\d{{1,3}}(?:\.\d+)?|{_WORD}(?:[- ]{_WORD})?)"
_YEARS_OLD = re.compile(rf"\b({NUMBER})[- ]?(?:years?[- ]old|y/?o)\b")
_YEARS = "AGE"  # marks a stated age; a lower-case prompt cannot hold it
_UNIT = r" ?(?:f(?:ee|oo)?t|kg|kilo|lb|pound|stone|c?m\b|met|'|\.)"
_AGED = re.compile(
    rf"^(?:(?:of|aged?) |(?:who is )?{_YEARS})({NUMBER})\b(?!{_UNIT})(?: years)?,?|^in (?:his|her|their) (\d0)s\b,?"
)
_OPENING = re.compile(r"^\w+ly,? (?=(?:an?|the) )")
_MOODS = ("tired", "weary", "happy", "cheerful", "angry", "sad", "drunk", "scared", "nervous", "excited", "frail")
_ARTICLES = ("a", "an", "the", "this", "one")
_PRONOUNS = {"she": Described(gender=0), "he": Described(gender=1)}
_LONGEST_SUBJECT = 4  # words before the noun
_PAST_THE_SUBJECT = {*_ARTICLES, "like", "as", "with", "to", "at", "for", "of", "up", "his", "her", "their"}


def number(text: str) -> float:
    """The value of a NUMBER. Any other word, such as "a", is 1."""
    return float(text) if text[0].isdecimal() else sum(_NUMBERS.get(word, 1) for word in re.split("[- ]", text))


def split(prompt: str) -> tuple[str, Described]:
    """A lower-case prompt about "a person" in place of its subject, and what that subject said."""
    if opening := _OPENING.match(prompt):
        text, described = split(prompt[opening.end() :])
        return opening[0] + text, described
    first, _, rest = prompt.partition(" ")
    if first in _PRONOUNS:
        return f"a person {rest}".strip(), _PRONOUNS[first]
    text = _YEARS_OLD.sub(lambda match: f"{_YEARS}{number(match[1]):g}", prompt, count=1)
    words = text.replace("middle aged", "middle-aged").replace("very old", "very-old").split()[first in _ARTICLES :]
    said: dict[str, float] = {}
    kept: list[str] = []
    bare = [word.rstrip(",") for word in words]
    for index, word in enumerate(bare[: _LONGEST_SUBJECT + 1]):
        describes = word in _ADJECTIVES or word.startswith(_YEARS)
        following = takewhile(_in_subject, bare[index + 1 : index + 4])
        if word.startswith(_YEARS):
            said["years"] = float(word.removeprefix(_YEARS))
        if (word in _NOUNS or word.startswith(_YEARS)) and not (describes and any(w in _NOUNS for w in following)):
            noun, rest = _NOUNS.get(word, Described()), " ".join(words[index + 1 :])
            if aged := _AGED.match(rest):
                said["years"], rest = number(aged[1]) if aged[1] else min(int(aged[2]) + 5, 90), rest[aged.end() :]
            if said or noun != Described():
                return _about([*kept, "person"], rest), _combined(noun, said, bare[:index])
            break
        if not _in_subject(word):
            if kept and word.endswith("s") and (roles := {key: said[key] for key in ("age", "gender") if key in said}):
                return _about(kept, " ".join(words[index:])), Described(**roles)  # as in "an old soldier marches"
            break
        if not (first in _ARTICLES or describes or word in _MOODS):
            break
        if word in _ADJECTIVES:
            said |= {key: value for key, value in _ADJECTIVES[word]._asdict().items() if value is not None}
        elif not describes and word not in ("very", "and"):
            kept.append(word)
    return prompt, Described()


def _in_subject(word: str) -> bool:
    """A word in -s is taken for the verb."""
    return word not in _PAST_THE_SUBJECT and not re.search("[^su]s$", word)


def _about(subject: list[str], rest: str) -> str:
    return " ".join(["a", *subject, *re.sub(rf"{_YEARS}([\d.]+)", r"\1 years old", rest).split()])


def _combined(noun: Described, said: dict[str, float], adjectives: list[str]) -> Described:
    if noun.age is not None and noun.age < 18:  # an older boy is still a boy
        said.pop("age", None)
        if noun.age < 13 and {"young", "little", "small"} & set(adjectives):
            said = {key: value for key, value in said.items() if key != "height"} | {"age": min(noun.age, 6)}
    if "years" in said:
        said["age"] = said.pop("years")
    return noun._replace(**said)
