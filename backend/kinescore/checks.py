"""Checks on JSON that people wrote. Each takes the name by which the user knows the value."""

import difflib
import json
import unicodedata
from collections.abc import Collection
from numbers import Real
from typing import Any

from kinescore.errors import KinescoreError


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:57] + "..."


def parse_json(text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = {}
        for key, value in pairs:
            if key in result:
                raise KinescoreError(f"the key {shown(key)} appears twice")
            result[key] = value
        return result

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise KinescoreError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise KinescoreError(f"not valid JSON: {error}") from None


def mapping(name: str, value: object, keys: Collection[str] | None = None) -> dict[str, Any]:
    """An object, with no key but these. A null counts as left out."""
    if not isinstance(value, dict):
        raise KinescoreError(f"{name} must be an object in braces, not {shown(value)}")
    for key in value:
        if keys is not None and key not in keys:
            near = difflib.get_close_matches(str(key)[:100].lower(), keys, 1)
            hint = f'did you mean "{near[0]}"?' if near else f"it can have {', '.join(keys)}"
            raise KinescoreError(f"{name} has an unknown key {shown(key)}; {hint}")
    return {key: item for key, item in value.items() if item is not None}


def sequence(name: str, value: object) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise KinescoreError(f"{name} must be a list in square brackets, not {shown(value)}")
    return list(value)


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    if not is_number(value) or not low <= value <= high:
        raise KinescoreError(
            f"{name} must be a number from {low:g} to {high:g}{unit and ' '}{unit}, not {shown(value)}"
        )
    return float(value)


def string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise KinescoreError(f"{name} must be text in quotes, not {shown(value)}")
    return value.encode(errors="replace").decode()  # JSON and command lines can both carry half a character


def text(name: str, value: object) -> str:
    """With single spaces, and one spelling for each letter."""
    return " ".join(unicodedata.normalize("NFKC", string(name, value)).split())


def words(name: str, value: object) -> str:
    """Text in lower case, with single spaces."""
    return text(name, value).lower()


def record(name: str, value: object, keys: Collection[str], **defaults: object) -> dict[str, Any]:
    """An object with all of these keys, or their defaults, and no others."""
    given = defaults | mapping(name, value, keys)
    if missing := [key for key in keys if key not in given]:
        raise KinescoreError(f"{name} has no {' and no '.join(missing)}")
    return given


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise KinescoreError(f"{name} must be true or false, not {shown(value)}")
    return value


def choice(name: str, value: object, options: Collection[str]) -> str:
    if (chosen := words(name, value).replace(" ", "_")) not in options:
        raise KinescoreError(f"{name} must be one of {', '.join(options)}, not {shown(value)}")
    return chosen
