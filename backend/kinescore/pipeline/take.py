"""A take: an unedited performance, and the finished motion that it gives on a body."""

import math
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from kinescore import formats, preview
from kinescore.body.manner import Manner
from kinescore.body.person import Person
from kinescore.files import write_bytes
from kinescore.motion.features import FPS
from kinescore.motion.footlock import plant
from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import Skeleton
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
    fps: float
    model: str
    """The hash of the model that made it."""
    score: Score | None = None
    """As it was performed: with its duration, and its sentence's steps as blocks."""
    unfamiliar: tuple[Unfamiliar, ...] = ()

    def on(self, skeleton: Skeleton) -> Motion:
        """The finished motion. Feet are locked last, on the legs and at the frames that will be seen."""
        frames = max(round(self.performance.seconds * self.fps), 1)
        finer = math.ceil(FPS / self.fps)  # at a low rate a step would fall between two frames
        motion = self.performance.motion.on(skeleton).resampled(self.fps * finer, frames * finer)
        return plant(motion)[::finer]

    @cached_property
    def motion(self) -> Motion:
        """The finished motion on the person's own body."""
        return self.on(self.person.skeleton)

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write a .bvh or an AMASS-style .npz. A file that Kinescore did not write is replaced only by `force`."""
        formats.check_target(Path(path), force)
        write_bytes(Path(path), formats.encode(self.motion, Path(path), self.person.attributes))

    def save_preview(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write an animated .gif, or a .png contact sheet."""
        formats.check_target(Path(path), force, preview.SUFFIXES)
        write_bytes(Path(path), preview.encode(self.motion, Path(path).suffix.lower()))
