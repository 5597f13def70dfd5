"""What the panel says of the work in hand."""

from dataclasses import dataclass
from typing import Any

import bpy

from . import areas, armature


@dataclass
class Status:
    """Kept outside the .blend, so that neither undo nor a saved file can bring back a stale "working"."""

    job: Any = None
    message: str = ""
    failed: bool = False
    about: int = 0
    """The session_uid of the armature that was active."""
    phase_notes: str = ""


status = Status()


def show(message: str, job: Any = None, failed: bool = False) -> None:
    status.job, status.message, status.failed = job, message, failed
    status.about, status.phase_notes = getattr(armature.active(bpy.context), "session_uid", 0), ""
    areas.redraw()
