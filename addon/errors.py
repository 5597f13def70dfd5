"""Failures that the artist is meant to read."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..backend.kinescore.errors import KinescoreError

Method = TypeVar("Method", bound=Callable[..., Any])


UserError = KinescoreError


def sentence(error: Exception | str) -> str:
    return str(error)[:1].upper() + str(error)[1:]


def _run(method: Callable[..., Any], operator: Any, *arguments: Any) -> Any:
    try:
        return method(operator, *arguments)
    except UserError as error:
        operator.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}


def reported(method: Method) -> Method:
    """Turn a UserError in `execute` into a report. Blender counts a method's arguments, so these are spelt out."""
    return cast(Method, functools.wraps(method)(lambda self, context: _run(method, self, context)))


def reported_click(method: Method) -> Method:
    """The same for `invoke`."""
    return cast(Method, functools.wraps(method)(lambda self, context, event: _run(method, self, context, event)))
