import io
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from kinescore import wire
from kinescore.motion.skeleton import NAMES, PARENTS, STANDARD
from support import COMMAND

REST = np.tile(np.eye(4), (24, 1, 1))
REST[:, :3, 3] = STANDARD.rest
WALK = {"op": "generate", "bones": NAMES, "parents": PARENTS, "rest": REST, "score": {"text": "walk", "duration": 1}}


def start(*flags):
    return subprocess.Popen([COMMAND, "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def ask(server, request):
    wire.write(server.stdin, request)
    return wire.read(server.stdout)


@pytest.fixture(scope="module")
def server():
    with start() as process:
        yield process


@given(st.text(), arrays(np.float32, array_shapes(min_side=0)))
def test_messages_round_trip(text, array):
    stream = io.BytesIO()
    wire.write(stream, {"text": text, "array": array})
    message = wire.read(io.BytesIO(stream.getvalue()))
    assert message["text"] == text
    np.testing.assert_array_equal(message["array"], array, strict=True)


def test_a_cancelled_job_says_so_and_the_next_gets_its_own_answer(server):
    wire.write(server.stdin, WALK | {"id": 1, "score": {"text": "run", "duration": 60}})
    wire.write(server.stdin, {"id": 1, "op": "cancel"})
    assert ask(server, WALK | {"id": 2}) == {"id": 1, "cancelled": True}
    reply = wire.read(server.stdout)
    assert (reply["id"], reply["transforms"].shape) == (2, (30, 24, 10))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"op": "generate"}, "needs a whole number"),
        ({"id": 3, "op": "dance"}, "unknown request"),
        ({"id": 3, "op": "generate"}, "could not handle"),
        (WALK | {"id": 3, "score": {"text": ""}}, "prompt is empty"),
        (WALK | {"id": 3, "map": {"pelvis": "pelvis"}}, "no bone for the spine3, head"),
        (WALK | {"id": 3, "op": "restyle", "take": {}}, "stored motion is damaged"),
    ],
)
def test_a_bad_request_is_answered_and_survived(server, request_, cause):
    assert cause in ask(server, request_)["error"]
    assert "transforms" in ask(server, WALK | {"id": 4})


@pytest.mark.parametrize("body", [b"{oops", b"[]", b'{"arrays": {"x": [9]}}'])
def test_an_unreadable_message_is_survived(server, body):
    server.stdin.write(struct.pack("<4sII", wire.MAGIC, len(body), 0) + body)
    assert "unreadable" in ask(server, WALK | {"id": 5})["error"]
    assert wire.read(server.stdout)["id"] == 5


def test_scores_are_checked_even_without_a_model(tmp_path):
    with start("--model", tmp_path) as server:
        assert ask(server, {"id": 1, "op": "check", "json": '{"text": "walk"}'})["score"]["seed"] == 0
        assert "no model in" in ask(server, WALK | {"id": 2})["error"]


def test_it_exits_when_its_parent_is_killed():
    # The backend inherits one end of a pipe, so the other end closes exactly when both processes are gone.
    watch, held = os.pipe()
    child = f"subprocess.Popen([{COMMAND!r}, 'serve'], stdin=subprocess.PIPE, pass_fds=[{held}])"
    code = f"import subprocess; child = {child}; print(); child.wait()"
    with subprocess.Popen([sys.executable, "-uc", code], stdout=subprocess.PIPE, pass_fds=[held]) as parent:
        os.close(held)
        parent.stdout.readline()
        parent.kill()
    assert subprocess.run(["cat"], stdin=watch, timeout=60).returncode == 0
    os.close(watch)
