"""A take: an unedited performance, and the finished motion that it gives on a body."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from kinescore import checks
from kinescore.body.manner import Manner
from kinescore.body.person import Person
from kinescore.files import write_bytes
from kinescore.motion import fingers, travel
from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import Array
from kinescore.pipeline import finishing
from kinescore.pipeline.marks import Marks, pose_of
from kinescore.pipeline.planning import Unfamiliar
from kinescore.score import Score


@dataclass(frozen=True, eq=False)
class Performance:
    """Motion as the codec gives and takes it: on the standard body, at FPS times the performer's tempo."""

    motion: Motion
    manner: Manner
    seconds: float
    """How much of the motion is the take. The rest is there to interpolate towards."""


@dataclass(frozen=True, eq=False)
class Take:
    performance: Performance
    original: Performance
    """What was first generated or imported. Every restyling starts from it, so errors never add up."""
    person: Person
    marks: Marks
    model: str
    """The hash of the model that made it."""
    score: Score | None = None
    """As it was performed: with its duration, and its sentence's steps as blocks."""
    unfamiliar: tuple[Unfamiliar, ...] = ()
    edited: Motion | None = None
    """The finished motion with the score's phase knobs turned."""

    @property
    def fps(self) -> float:
        return self.marks.fps

    @property
    def motion(self) -> Motion:
        return self.edited or self.unedited

    @cached_property
    def unedited(self) -> Motion:
        """The finished motion. Feet are locked last, on the legs and at the frames that will be seen."""
        return finishing.finish(self.performance.motion, self.marks)

    @property
    def fingers(self) -> Array:
        """[T, 30, 3, 3], in SMPL-H's order."""
        return fingers.posed(self.marks.direction.hands, len(self.motion), self.fps, self.marks.direction.loop)

    @property
    def root_bone(self) -> tuple[Array, Array]:
        """[T, 3] and [T] radians: the place and the facing of a bone on the floor that carries the travel."""
        return travel.root_bone(self.motion, self.marks.direction.start.position[1])

    def pose(self, seconds: float, time: float | None = None) -> dict[str, Any]:
        """The pose at a moment, as a key pose for a score at the same or another time."""
        frame = round(checks.number("seconds", seconds, 0, (len(self.motion) - 0.51) / self.fps) * self.fps)
        return pose_of(self.motion, frame, seconds if time is None else time)

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write a .bvh or an AMASS-style .npz. A file that Kinescore did not write is replaced only by `force`."""
        from kinescore import formats  # the extension's backend writes no files, and lacks what this imports

        formats.check_target(Path(path), force)
        write_bytes(Path(path), formats.encode(self, Path(path)))

    def save_preview(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write an animated .gif, or a .png contact sheet."""
        from kinescore import formats, preview

        formats.check_target(Path(path), force, preview.SUFFIXES)
        write_bytes(Path(path), preview.encode(self.motion, Path(path).suffix.lower()))
