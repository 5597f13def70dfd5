"""The messages between the add-on and the backend. Both import this file, so it needs numpy and nothing else.

A message is MAGIC, the byte counts of its two parts, a JSON object, and float32 arrays end to end.
"""

import json
import math
import struct
from typing import IO, Any

import numpy as np

MAGIC = b"KNS1"
MAX_BYTES = 256 * 2**20
_HEADER = struct.Struct("<4sII")
Message = dict[str, Any]
ARMATURE = ["bones", "parents", "rest", "modes", "metres", "map", "up", "controls", "constraints", "scaled"]
ARMATURE += ["connected", "unturned", "unlocal"]
"""The keys by which a request describes an armature."""


class WireError(Exception):
    """The stream is not, or is no longer, a stream of messages."""


def write(stream: IO[bytes], message: Message) -> None:
    """Values that are numpy arrays travel raw; all others must be JSON."""
    arrays = {key: value for key, value in message.items() if isinstance(value, np.ndarray)}
    fields = {key: value for key, value in message.items() if key not in arrays}
    text = json.dumps(fields | {"arrays": {key: array.shape for key, array in arrays.items()}}).encode()
    raw = b"".join(array.astype("<f4").tobytes() for array in arrays.values())
    stream.write(_HEADER.pack(MAGIC, len(text), len(raw)) + text + raw)
    stream.flush()


def read(stream: IO[bytes]) -> Message:
    """The next message. Raises EOFError once the stream ends, and ValueError for a message that is framed but bad."""
    magic, text_size, raw_size = _HEADER.unpack(header := _exactly(stream, _HEADER.size))
    if magic != MAGIC or text_size + raw_size > MAX_BYTES:
        raise WireError(f"expected a Kinescore message and got {header!r}")
    text, raw = _exactly(stream, text_size), _exactly(stream, raw_size)
    try:
        message, start = json.loads(text), 0
        for key, shape in message.pop("arrays", {}).items():
            message[key] = np.frombuffer(raw, "<f4", math.prod(shape), start).reshape(shape).copy()
            start += message[key].nbytes
    except (AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return message


def _exactly(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data
