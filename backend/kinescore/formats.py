"""Which file format a take is written in, and which files it may replace."""

from pathlib import Path

from kinescore import preview
from kinescore.body.attributes import GENDER_NAMES, Attributes
from kinescore.errors import KinescoreError
from kinescore.motion import amass, bvh
from kinescore.motion.kinematics import Motion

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
        if start and signature not in start:
            raise KinescoreError(f"{path} exists and is not Kinescore's output; choose another name, or force it")


def encode(motion: Motion, path: Path, attributes: Attributes) -> bytes:
    if suffix_of(path, SUFFIXES) == ".bvh":
        return bvh.encode(motion)
    return amass.encode(motion, GENDER_NAMES.get(attributes.gender, "neutral"))
