import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinescore import KinescoreError
from kinescore.body.attributes import Attributes
from kinescore.body.person import Person
from kinescore.body.words import Described
from kinescore.motion.skeleton import JOINT, STANDARD, TOES


def test_no_attributes_is_the_standard_body_as_captured():
    person = Person.of(Attributes(), Described())
    assert (person.skeleton, person.tempo, person.manner.stride) == (STANDARD, 1, 1)


def test_the_artist_wins_over_the_prompt():
    person = Person.of(Attributes(age=20), Described(age=80, gender=0))
    assert (person.attributes.age, person.attributes.gender, person.from_words) == (20, 0, ("gender",))


def test_a_child_is_not_a_shrunken_adult():
    child, adult = (Person.of(Attributes(age, 1, height=1.4)).skeleton for age in (6, 30))
    assert child.leg < 0.97 * adult.leg
    assert 1.4 - child.rest[JOINT["head"], 1] > 1.15 * (1.4 - adult.rest[JOINT["head"], 1])


def test_build_changes_the_body_and_the_manner():
    usual, heavy, tall = (Person.of(Attributes(30, 1, *build)) for build in ((1.77, 72), (1.77, 120), (2.0, None)))
    assert heavy.manner.arms_out > usual.manner.arms_out + 4
    assert heavy.manner.step_width > usual.manner.step_width
    assert tall.tempo < usual.tempo
    assert tall.skeleton.leg == pytest.approx(usual.skeleton.leg * 2 / 1.77, rel=0.02)


@given(st.floats(5, 89.9), st.floats(0, 1))
def test_everyone_stands_on_the_floor_and_changes_smoothly_with_age(age, gender):
    now, later = (Person.of(Attributes(years, gender)) for years in (age, age + 0.1))
    assert 0.005 < now.skeleton.rest[TOES[0], 1] < 0.03
    assert abs(now.tempo - later.tempo) < 0.005
    assert np.abs(np.subtract(now.manner, later.manner)).max() < 0.1
    assert np.abs(now.skeleton.rest - later.skeleton.rest).max() < 0.01


@pytest.mark.parametrize(
    ("given_", "cause"),
    [
        ({"age": 4}, "age must be a number from 5 to 90 years, not 4"),
        ({"height": 170}, "height .* metres"),
        ({"gender": "robot"}, "gender"),
        ({"gender": 2}, "gender"),
        ({"age": 6, "weight": 90}, "weight must be from .* at age 6"),
        ({"hieght": 1.7}, 'did you mean "height"'),
    ],
)
def test_a_value_out_of_range_is_refused_by_name(given_, cause):
    with pytest.raises(KinescoreError, match=cause):
        Person.of(Attributes.parse(given_))
