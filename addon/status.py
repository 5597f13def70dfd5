"""What the panel says of the work in hand."""

from dataclasses import dataclass
from typing import Any

from . import areas


@dataclass
class Status:
    """Kept outside the .blend, so that neither undo nor a saved file can bring back a stale "working"."""

    job: Any = None
    message: str = ""
    failed: bool = False


status = Status()


def show(message: str, job: Any = None, failed: bool = False) -> None:
    status.job, status.message, status.failed = job, message, failed
    areas.redraw()
