"""Rendering takes on the add-on's own stage, as pictures."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

from headless import EXTENSION


def _stage() -> Any:
    return sys.modules[f"{EXTENSION}.addon.stage"]


def dress(bpy: Any, size: tuple[int, int]) -> None:
    _stage().dress(bpy.context.scene, size)


def follow(bpy: Any, rigs: list[Any], offset: tuple[float, float, float], lens: float = 50) -> None:
    _stage().follow(bpy.context.scene, rigs, offset, lens)


def render(bpy: Any, frames: Iterable[int]) -> list[Image.Image]:
    pictures = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frame.png")
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            bpy.ops.render.render()
            bpy.data.images["Render Result"].save_render(str(path))
            with Image.open(path) as picture:
                pictures.append(picture.convert("RGB"))
    return pictures


def save_gif(bpy: Any, path: Path) -> None:
    """Render the scene's frame range."""
    scene = bpy.context.scene
    pictures = render(bpy, range(scene.frame_start, scene.frame_end + 1))
    palette = pictures[0].quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=1000 / scene.render.fps, loop=0)
