"""Which file format a take is written in, and which files it may replace."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from kinescore import preview
from kinescore.body.attributes import GENDER_NAMES
from kinescore.errors import KinescoreError
from kinescore.motion import amass, bvh

if TYPE_CHECKING:
    from kinescore.pipeline.take import Take

_SIGNATURES = {".bvh": bvh.SIGNATURE, ".npz": amass.SIGNATURE}
SUFFIXES = tuple(_SIGNATURES)
_SIGNATURES |= dict.fromkeys(preview.SUFFIXES, preview.SIGNATURE)


def suffix_of(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise KinescoreError(f"cannot write {path}: its name must end in {' or '.join(allowed)}")
    return path.suffix.lower()


def check_target(path: Path, force: bool, allowed: tuple[str, ...] = SUFFIXES) -> None:
    """Refuse to replace a file that some other program wrote, or saved again after an edit."""
    signature = _SIGNATURES[suffix_of(path, allowed)]
    if not force and path.is_file():
        with path.open("rb") as file:
            start = file.read(1024)
        if start and not re.search(signature, start):
            raise KinescoreError(f"{path} exists and is not Kinescore's output; choose another name, or force it")


def encode(take: "Take", path: Path) -> bytes:
    direction = take.marks.direction
    if suffix_of(path, SUFFIXES) == ".bvh":
        return bvh.encode(
            take.motion, take.fingers if direction.hands else None, take.root_bone if direction.root_motion else None
        )
    if direction.root_motion:
        raise KinescoreError(f"cannot write {path}: an npz has no root bone to give root_motion to")
    return amass.encode(take.motion, take.fingers, GENDER_NAMES.get(take.person.attributes.gender, "neutral"))
