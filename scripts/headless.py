"""Blender as a Python module, with the add-on installed from its zip into a throwaway profile."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from build_extension import build

EXTENSION = "bl_ext.user_default.kinescore"


@contextmanager
def blender() -> Iterator[Any]:
    """The bpy module. Enter this before anything imports bpy, which reads its profile's place once.

    The zip is the one that $KINESCORE_ZIP names, or else the add-on alone, with this environment's backend.
    """
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        import bpy

        operators: Any = bpy.ops
        operators.extensions.package_install_files(
            filepath=os.environ.get("KINESCORE_ZIP") or str(build(Path(profile))),
            repo="user_default",
            enable_on_install=True,
        )
        bpy.ops.wm.read_homefile(use_empty=True)
        try:
            yield bpy
        finally:
            bpy.ops.preferences.addon_disable(module=EXTENSION)  # or the module hangs at exit
            if sys.platform == "linux":  # after Rigify it hangs in a C++ destructor anyway, so leave before those run
                (libc := ctypes.CDLL(None)).on_exit(libc._exit, None)


def add_character(bpy: Any, text: str, **settings: float) -> Any:
    """A new character with a score. Settings are its properties, such as `duration` and `age`."""
    bpy.ops.kinescore.add_character()
    rig = bpy.context.object
    rig.kinescore.text = text
    for name, value in settings.items():
        setattr(rig.kinescore, name, value)
    return rig


class _Layout:
    """Takes any call or setting, and counts them."""

    calls = 0

    def __getattr__(self, name: str) -> Any:
        _Layout.calls += 1
        return lambda *_, **__: (self, self) if name == "panel" else self


def draw_panels(bpy: Any) -> int:
    """Run every panel's `draw` with no window, on a stand-in for the layout. Returns how many calls that got."""
    own = {name: getattr(bpy.context, name) for name in ("view_layer", "scene", "window_manager")}
    preferences, _Layout.calls = SimpleNamespace(system=SimpleNamespace(ui_scale=1)), 0
    context = SimpleNamespace(**own, preferences=preferences, region=SimpleNamespace(width=300))
    for kind in (kind for kind in sys.modules[f"{EXTENSION}.addon"].CLASSES if issubclass(kind, bpy.types.Panel)):
        kind.draw(SimpleNamespace(layout=_Layout(), fill=partial(getattr(kind, "fill", print), None)), context)
    return _Layout.calls
