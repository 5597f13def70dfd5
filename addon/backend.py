"""The one backend that this Blender uses. It starts on demand, and again after a crash or a change of preferences."""

import json
import os
import platform
import shlex
import shutil
import sys
from concurrent.futures import Future
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

import bpy
import numpy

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

_BACKEND, _EXPORTED = Path(__file__).parents[1] / "backend", "exported.safetensors"
_WHEELS = ("onnxruntime", "safetensors", "scipy", "tokenizers")
_START = (
    "import json, sys; sys.path[:0] = json.loads(sys.argv.pop(1)); from kinescore.cli import main; sys.exit(main())"
)

_client: Client | None = None
_about: Future[Message] | None = None
_started_as: tuple[list[str], bool] | None = None


def _folder(path: str) -> Path:
    if path.startswith("//"):  # or whichever .blend is open would choose what runs
        raise UserError(f"the path {path} in Kinescore's preferences is relative to the .blend; make it absolute")
    return Path(path).expanduser()


def _bundled(model: str) -> list[str] | None:
    """The backend in the extension, on Blender's own Python. It runs only exported models."""
    if not all(Path(folder, _EXPORTED).is_file() for folder in (_BACKEND / "kinescore/weights", model) if folder):
        return None
    unpacked = [folder for folder in sys.path if Path(folder).is_relative_to(bpy.utils.user_resource("EXTENSIONS"))]
    if not all(PathFinder.find_spec(name, unpacked) for name in _WHEELS):
        raise UserError(f"this zip has no libraries for this Blender's Python {platform.python_version()}")
    folders = [str(_BACKEND), *unpacked, str(Path(numpy.__file__).parents[1])]
    return [sys.executable, "-I", "-c", _START, json.dumps(folders)]


def _command() -> list[str]:
    chosen = preferences.current()
    program, folders = chosen.command.strip(), {"model": chosen.model, "text-encoder": chosen.text_encoder}
    if host := chosen.host.strip():
        flags = [f"--device={chosen.device}", *(f"--{k}={v}" for k, v in folders.items() if v)]
        return ["ssh", "-T", "-oBatchMode=yes", "--", host, shlex.join([program or "kinescore", "serve", *flags])]
    folders = {key: str(_folder(path)) for key, path in folders.items() if path}
    if program:
        start = [str(_folder(program))]
    elif bundled := _bundled(folders.get("model", "")):
        start = bundled
    elif found := shutil.which("kinescore", path=os.pathsep.join([*os.get_exec_path(), *map(str, _USUAL_PLACES)])):
        start = [found]
    else:
        raise UserError("cannot find the kinescore command: install the backend, and name it in the preferences")
    return [*start, "serve", f"--device={chosen.device}", *(f"--{key}={path}" for key, path in folders.items())]


def _offline() -> bool:
    """A script cannot be asked for leave to go online, so only --offline-mode holds it back."""
    return not bpy.app.online_access and (bpy.app.online_access_override or not bpy.app.background)


def client() -> Client:
    global _client, _started_as, _about
    command, offline = wanted = _command(), _offline()
    if _client is None or not _client.alive or wanted != _started_as:
        stop()
        environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONHOME", "PYTHONPATH")}
        _client, _started_as = Client(command, environment | ({"HF_HUB_OFFLINE": "1"} if offline else {})), wanted
        _about = _client.submit({"op": "about"})
    return _client


def in_use() -> str:
    """The model, the runtime and the device, as the running backend has told them."""
    if _client is None or _about is None:
        return "not started"
    return str(_about.exception() or _about.result()["name"]) if _about.done() else "starting"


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
