"""Real Blender, with the add-on installed from its zip and talking to a real backend process."""

import sys

import pytest

import headless


@pytest.fixture(scope="session")
def blender():
    with headless.blender() as module:
        yield module


@pytest.fixture
def bpy(blender):
    blender.ops.wm.read_homefile(use_empty=True)
    return blender


@pytest.fixture
def addon(bpy):
    return sys.modules[f"{headless.EXTENSION}.addon"]


@pytest.fixture
def preferences(addon):
    chosen = addon.preferences.current()
    yield chosen
    chosen.command = chosen.model = chosen.host = ""


@pytest.fixture
def rig(bpy):
    return headless.add_character(bpy, "a person walks forward and turns left", duration=2, seed=1)
