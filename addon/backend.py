"""The one backend that this Blender uses. It starts on demand, and again after a crash or a change of preferences."""

import os
import shutil
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import bpy

from ..backend.kinescore.wire import Message
from . import preferences
from .client import Client
from .errors import UserError

PATIENCE = 600  # seconds; the first request may have to wait for a download
# PATH is bare when Blender starts from the desktop: also try a checkout's own environment, and pipx's and uv's.
_USUAL_PLACES = (
    *(Path(__file__).parents[1] / ".venv" / name for name in ("bin", "Scripts")),
    Path.home() / ".local/bin",
)

_client: Client | None = None
_started_as: tuple[list[str], bool] | None = None


def _folder(path: str) -> Path:
    if path.startswith("//"):  # or whichever .blend is open would choose what runs
        raise UserError(f"the path {path} in Kinescore's preferences is relative to the .blend; make it absolute")
    return Path(path).expanduser()


def _command() -> list[str]:
    chosen = preferences.current()
    if chosen.command.strip():
        program = str(_folder(chosen.command.strip()))
    elif found := shutil.which("kinescore", path=os.pathsep.join([*os.get_exec_path(), *map(str, _USUAL_PLACES)])):
        program = found
    else:
        raise UserError("cannot find the kinescore command: install the backend, and name it in the preferences")
    folders = {"model": chosen.model, "text-encoder": chosen.text_encoder}
    return [program, "serve", f"--device={chosen.device}", *(f"--{k}={_folder(v)}" for k, v in folders.items() if v)]


def _offline() -> bool:
    """A script cannot be asked for leave to go online, so only --offline-mode holds it back."""
    return not bpy.app.online_access and (bpy.app.online_access_override or not bpy.app.background)


def client() -> Client:
    global _client, _started_as
    command, offline = wanted = _command(), _offline()
    if _client is None or not _client.alive or wanted != _started_as:
        stop()
        environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONHOME", "PYTHONPATH")}
        _client, _started_as = Client(command, environment | ({"HF_HUB_OFFLINE": "1"} if offline else {})), wanted
    return _client


def warm_up() -> None:
    """Load the model while the artist types. Any trouble is reported when they ask for something."""
    if not bpy.app.background:
        with suppress(UserError):
            client()


def wait(reply: Future[Message], seconds: float = PATIENCE) -> Message:
    try:
        return reply.result(seconds)
    except TimeoutError:
        stop()
        raise UserError("the backend did not answer in time, and was stopped. Try again to restart it") from None
    except UserError as error:
        if "cannot download" in str(error) and _offline():
            raise UserError(f"{error}. Blender is offline: see Preferences > System > Network") from None
        raise


def stop() -> None:
    global _client
    if _client is not None:
        _client.stop()
    _client = None
