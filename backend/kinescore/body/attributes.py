"""Age, gender and build as an artist gives them: any of the four may be left unset."""

from dataclasses import asdict, dataclass

from kinescore import checks
from kinescore.errors import KinescoreError

GENDERS = {"female": 0.0, "male": 1.0}
GENDER_NAMES: dict[float | None, str] = {value: name for name, value in GENDERS.items()}
RANGES = {"age": (5, 90, "years"), "height": (0.9, 2.3, "metres"), "weight": (10, 250, "kilograms")}


@dataclass(frozen=True)
class Attributes:
    age: float | None = None
    gender: float | None = None
    """From 0, female, to 1, male."""
    height: float | None = None
    weight: float | None = None

    @classmethod
    def parse(cls, value: object) -> "Attributes":
        given = checks.mapping("attributes", value, ("age", "gender", "height", "weight"))
        return cls(**{k: _gender(v) if k == "gender" else checks.number(k, v, *RANGES[k]) for k, v in given.items()})

    def to_dict(self) -> dict[str, float]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def __bool__(self) -> bool:
        return bool(self.to_dict())


def _gender(value: object) -> float:
    try:
        return checks.number(
            "gender", GENDERS.get(checks.words("gender", value)) if isinstance(value, str) else value, 0, 1
        )
    except KinescoreError:
        wanted = '"female", "male", or a blend from 0 (female) to 1 (male)'
        raise KinescoreError(f"gender must be {wanted}, not {checks.shown(value)}") from None
