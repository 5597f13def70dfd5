"""Reading and writing users' files, with failures told in their terms. The add-on imports this too."""

import hashlib
import uuid
from pathlib import Path

from .errors import KinescoreError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise KinescoreError(f"{path} is larger than the limit of {max_bytes // 2**20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise KinescoreError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise KinescoreError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def write_bytes(path: Path, content: bytes) -> None:
    """Write all of a file or none of it, making its folder if need be."""
    partial = path.with_name(f".kinescore-{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise KinescoreError(f"cannot write {path}: {error.strerror}") from None


def digest(path: Path) -> str:
    """The start of the file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
