"""`kinescore serve`: the add-on's child process. Requests come on stdin and replies go to stdout."""

import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NoReturn

from kinescore import checks, wire
from kinescore.errors import Cancelled, KinescoreError
from kinescore.score import Score
from kinescore.wire import Message

if TYPE_CHECKING:
    from kinescore.api import Kinescore

PROGRESS_SECONDS = 0.1


class Server:
    """One thread reads, so a cancellation is heard at once. Another loads the model, then works in order."""

    def __init__(self, load: Callable[[], "Kinescore"], replies: IO[bytes]) -> None:
        self._model = cache(load)  # a failure is not cached, so the next request tries again
        self._adapted = lru_cache(4)(lambda path, _: self._model().adapted(path))
        self._replies, self._writing = replies, threading.Lock()
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[object, threading.Event] = {}
        self._worker.submit(lambda: self._model().generate("warm up").motion)

    def accept(self, request: Message) -> None:
        number, op = request.get("id"), request.get("op")
        if not isinstance(number, int):
            self.send({"id": None, "error": "a request needs a whole number as its id"})
        elif op == "cancel":
            self._jobs.get(number, threading.Event()).set()
        elif op == "check":
            self._reply(number, partial(_check, request))
        elif op in ("generate", "restyle", "phase", "body", "about"):
            cancel = self._jobs[number] = threading.Event()
            self._worker.submit(self._reply, number, partial(self._work, request, cancel))
        else:
            self.send({"id": number, "error": f"unknown request {checks.shown(op)}; is the backend out of date?"})

    def _work(self, request: Message, cancel: threading.Event) -> Message:
        if cancel.is_set():
            raise Cancelled
        if request["op"] == "body":
            from kinescore.rigs import smpl

            return smpl.body(Path(request["path"]), request["trusted"])
        model = self._model()
        if request["op"] == "about":
            return {"name": model.name}
        if adapter := request.get("adapter"):
            model = self._adapted(adapter, Path(adapter).stat().st_mtime_ns if Path(adapter).is_file() else 0)
        from kinescore import answers, phase_answers

        if request["op"] == "phase":
            return phase_answers.answer(model, request)
        told = time.monotonic()

        def progress(done: float) -> None:
            nonlocal told
            if cancel.is_set():
                raise Cancelled
            if request.get("progress") and time.monotonic() - told > PROGRESS_SECONDS:
                self.send({"id": request["id"], "progress": done})
                told = time.monotonic()

        return answers.answer(model, request, progress)

    def _reply(self, number: int, work: Callable[[], Message]) -> None:
        try:
            reply = work()
        except Cancelled:
            reply = {"cancelled": True}
        except KinescoreError as error:
            reply = {"error": str(error)}
        except Exception as error:  # whatever one request does, the next must still be served
            traceback.print_exc()
            reply = {"error": f"the backend could not handle the request ({type(error).__name__}: {error})"}
        self._jobs.pop(number, None)
        self.send(reply | {"id": number})

    def send(self, reply: Message) -> None:
        with self._writing, suppress(OSError):  # the parent has gone, and the reader is about to find out
            wire.write(self._replies, reply)


def _check(request: Message) -> Message:
    """A score file's text as a complete score. One that names no rate has the request's."""
    if "json" not in request:  # the other way: the panel's score, as a file would have it
        from kinescore.answers import placed, rig_of

        return {"score": Score.parse(placed(request, rig_of(request), [])).to_dict()}
    given = checks.mapping("the score", checks.parse_json(request["json"]))
    score = Score.parse({"fps": request.get("fps")} | given)
    if not score.direction.steers or "bones" not in request:
        return {"score": score.to_dict()}
    from kinescore.answers import on_armature

    return {"score": score.to_dict()} | on_armature(request, score)


def serve(load: Callable[[], "Kinescore"]) -> NoReturn:
    """Serve until stdin closes, which it does when the parent exits or dies."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # or a library's print would land among the replies
    logging.getLogger("kinescore").disabled = True  # what it would say is in the replies
    server = Server(load, replies)
    while True:
        try:
            server.accept(wire.read(sys.stdin.buffer))
        except ValueError as error:
            server.send({"id": None, "error": f"unreadable request: {error}"})
        except wire.WireError as error:
            print(f"kinescore: {error}", file=sys.stderr, flush=True)
            os._exit(1)
        except (EOFError, KeyboardInterrupt):
            os._exit(0)  # without waiting for a download or a job that nobody wants
