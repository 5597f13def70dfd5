"""One backend process, and the requests in flight to it. Nothing here blocks, and nothing touches bpy."""

import itertools
import subprocess
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from ..backend.kinescore import wire
from ..backend.kinescore.wire import Message
from .errors import UserError


class Reply(Future[Message]):
    progress = 0.0
    """The share of the work that is done."""


class Client:
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        try:
            self.process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise UserError(f"cannot start the backend {command[0]}: {error.strerror}") from None
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Reply] = {}
        self._lock = threading.Lock()
        self._failure = ""
        self._last_words: deque[bytes] = deque(maxlen=1)
        self._sender = ThreadPoolExecutor(1)  # a write blocks for as long as a stuck backend does not read
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._failure and self.process.poll() is None

    def submit(self, request: Message) -> Reply:
        """The reply, or a UserError. Cancelling the future cancels the job, and its reply is then dropped."""
        number, reply = next(self._numbers), Reply()
        with self._lock:
            if self._failure:
                raise UserError(self._failure)
            self._waiting[number] = reply
        reply.add_done_callback(lambda _: reply.cancelled() and self._send({"id": number, "op": "cancel"}))
        self._send(request | {"id": number})
        return reply

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _send(self, message: Message) -> None:
        assert self.process.stdin
        with suppress(RuntimeError):  # the sender is shut down with the process, whose end `_receive` reports
            self._sender.submit(wire.write, self.process.stdin, message)

    def _listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            self._last_words.extend(filter(bytes.strip, lines))

    def _receive(self) -> None:
        assert self.process.stdout and self.process.stdin
        try:
            while True:
                self._deliver(wire.read(self.process.stdout))
        except EOFError:
            failure = self._obituary()
        except (wire.WireError, ValueError) as error:
            failure = f"the backend command does not answer as Kinescore does ({error}); check the preferences"
        with self._lock:
            self._failure, numbers = failure, list(self._waiting)
        for number in numbers:
            self._deliver({"id": number, "error": failure})
        self.stop()
        self._sender.shutdown(wait=False, cancel_futures=True)
        for pipe in (self.process.stdout, self.process.stdin):
            with suppress(OSError):
                pipe.close()

    def _deliver(self, message: Message) -> None:
        with self._lock:
            reply = (self._waiting.get if "progress" in message else self._waiting.pop)(message.get("id", 0), None)
        if reply and "progress" in message:
            reply.progress = message["progress"]
        elif reply and reply.set_running_or_notify_cancel():
            if "error" in message:
                reply.set_exception(UserError(message["error"]))
            else:
                reply.set_result(message)

    def _obituary(self) -> str:
        self._listener.join(1)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        code = self.process.returncode or 0
        if code < 0:
            return f"the backend was killed (signal {-code}). Try again to restart it"
        said = b"".join(self._last_words).decode(errors="replace").strip()[:300]
        return f"the backend stopped with exit code {code}{said and ': '}{said}. Try again to restart it"
