import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore.body.words import Described, split


@pytest.mark.parametrize(
    ("prompt", "plain", "said"),
    [
        ("an old woman walks", "a person walks", Described(80, 0)),
        ("old man walking", "a person walking", Described(80, 1)),
        ("a tired old man sits down", "a tired person sits down", Described(80, 1)),
        ("a seven year old girl jumps", "a person jumps", Described(7, 0)),
        ("a 30-year-old hugs a man", "a person hugs a man", Described(30)),
        ("a man of eighty-seven walks", "a person walks", Described(87, 1)),
        ("a little boy runs", "a person runs", Described(6, 1)),
        ("a tall, thin man lifts a heavy box", "a person lifts a heavy box", Described(None, 1, 1.07, 0.82)),
        ("an older boy runs", "a person runs", Described(10, 1)),
        ("slowly, an old woman sits down", "slowly, a person sits down", Described(80, 0)),
        ("happy girl skips", "a happy person skips", Described(10, 0)),
        ("a man, 80 years old, walks", "a person walks", Described(80, 1)),
        ("a woman in her 70s jogs", "a person jogs", Described(75, 0)),
        ("a 7.5-year-old runs", "a person runs", Described(7.5)),
        ("a man of 6 feet hugs a 9 yo", "a person of 6 feet hugs a 9 years old", Described(gender=1)),
        ("an old soldier marches", "a soldier marches", Described(80)),
        ("she waves", "a person waves", Described(gender=0)),
    ],
)
def test_the_subject_gives_attributes_and_leaves_the_prompt(prompt, plain, said):
    assert split(prompt) == (plain, said)


@pytest.mark.parametrize(
    "prompt",
    [
        "a person helps an old woman",
        "walk like an old man",
        "small steps forward",
        "a short walk",
        "hug old woman",
        "a zombie chases child",
    ],
)
def test_other_words_change_nothing(prompt):
    assert split(prompt) == (prompt, Described())


@given(st.lists(st.sampled_from(["a", "old", "man", "of", "7", "year", "aged:", "aged:x", "very", "runs", ","])))
def test_any_jumble_gives_a_prompt(words):
    plain, said = split(" ".join(words))
    assert bool(plain) == bool(words)
    assert said.age is None or said.age >= 0
