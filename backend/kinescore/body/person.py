"""A person with every attribute settled: their skeleton, their mannequin, their tempo and their manner."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from kinescore.body import norms
from kinescore.body.attributes import Attributes
from kinescore.body.manner import Manner
from kinescore.body.words import Described
from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import STANDARD, Array, Skeleton

DEFAULT_AGE = 30.0
BUILDS = (0.62, 2.1)  # the least and the most weight, over the usual for the age, gender and height
DENSITY = 1000  # kilograms to a cubic metre


@cache
def _proportions() -> dict[str, Array]:
    """Bodies of height 1 on a grid of ages, genders and builds; scripts/bake_mannequin.py makes them."""
    with np.load(Path(__file__).with_name("proportions.npz")) as file:
        return {key: file[key].astype(float) for key in file}


@dataclass(frozen=True, eq=False)
class Person:
    """The default is the standard body, moving as it was captured."""

    attributes: Attributes = field(default_factory=Attributes)
    from_words: tuple[str, ...] = ()
    """The attributes that came from the prompt."""
    skeleton: Skeleton = STANDARD
    tempo: float = 1.0
    manner: Manner = field(default_factory=Manner)
    blend: dict[int, float] = field(default_factory=lambda: {0: 1.0})
    """The mannequin's shapes that sum to this body."""

    @classmethod
    def of(cls, given: Attributes, described: Described | None = None) -> "Person":
        """What the artist set, then what the prompt says, then what is usual for the rest."""
        said = {} if described is None else {k: v for k, v in described._asdict().items() if v is not None}
        said = {key: value for key, value in said.items() if key not in given.to_dict()}
        if not given and not said:
            return cls()
        known = said | given.to_dict()
        age, gender = known.get("age", DEFAULT_AGE), known.get("gender", 0.5)
        Attributes.parse({"age": age})
        height = given.height or said.get("height", 1) * norms.HEIGHT(age, gender)

        grid = _proportions()
        kin = np.outer(_shares(age, grid["ages"]), (1 - gender, gender))
        volumes = np.tensordot(kin, grid["volumes"], 2)
        usual = DENSITY * volumes[1] * height**3
        weight = given.weight or said.get("weight", 1) * usual
        if not BUILDS[0] <= weight / usual <= BUILDS[1]:
            least, most = np.ceil(BUILDS[0] * usual), np.floor(BUILDS[1] * usual)
            raise KinescoreError(
                f"weight must be from {least:g} to {most:g} kilograms at age {age:g} and a height of "
                f"{height:.2f} metres, not {weight:g}"
            )
        shares = height * kin[..., None] * _shares(np.sqrt(weight / usual * volumes[1]), np.sqrt(volumes))
        skeleton = Skeleton(np.tensordot(shares, grid["offsets"], 3))
        return cls(
            attributes=Attributes(age, gender, round(height, 3), round(float(weight), 1)),
            from_words=tuple(said),
            skeleton=skeleton,
            tempo=norms.tempo(age, gender, height),
            manner=norms.manner(age, gender, skeleton.leg / height, weight / usual),
            blend={1 + int(index): float(shares.flat[index]) for index in np.flatnonzero(shares)},
        )


def _shares(value: float, knots: Array) -> Array:
    """Weights of the knots that interpolate to a value, or extrapolate from the last two."""
    upper = int(np.clip(np.searchsorted(knots, value), 1, len(knots) - 1))
    shares = np.zeros(len(knots))
    shares[upper] = (value - knots[upper - 1]) / (knots[upper] - knots[upper - 1])
    shares[upper - 1] = 1 - shares[upper]
    return shares
