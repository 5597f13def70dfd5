"""Failures that the artist is meant to read."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class UserError(Exception):
    """Its message names the cause, and is shown without a traceback."""


def sentence(error: Exception | str) -> str:
    return str(error)[:1].upper() + str(error)[1:]


def reported(method: Method) -> Method:
    """Turn an operator's UserError into a report. Blender counts a method's arguments, so these are spelt out."""

    @functools.wraps(method)
    def execute(self: Any, context: Any) -> Any:
        try:
            return method(self, context)
        except UserError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}

    return cast(Method, execute)
