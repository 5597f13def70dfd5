"""Render the pictures that the docs show: five people side by side, and a sheet of prompts."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

import headless
import stage

PEOPLE = ((7, 1), (12, 0), (30, 0), (30, 1), (87, 1))  # age and gender
PROMPTS = (
    "a person walks forward and turns left",
    "a person jogs forward",
    "a person jumps forward",
    "a person sits down on a chair",
    "a person waves with the right hand",
    "a person kicks with the left leg",
    "a person picks something up from the floor",
    "a person does a cartwheel",
    "a person crawls on hands and knees",
    "a person dances salsa",
)


def _fresh_scene(bpy: Any, size: tuple[int, int]) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, bpy.context.scene.frame_end = 20, 1
    stage.dress(bpy, size)


def _spaced(bpy: Any, count: int) -> list[Image.Image]:
    return stage.render(bpy, np.linspace(1, bpy.context.scene.frame_end, count).round().astype(int).tolist())


def _save_sheet(pictures: list[Image.Image], columns: int, path: Path) -> None:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (columns * width, len(pictures) // columns * height))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    sheet.save(path)


def people(bpy: Any, prompt: str, path: Path) -> None:
    _fresh_scene(bpy, (720, 300))
    rigs = []
    for place, (age, gender) in enumerate(PEOPLE):
        bpy.context.scene.cursor.location = 0.8 * place, 0.8 * place, 0
        rigs.append(headless.add_character(bpy, prompt, duration=4, seed=1, age=age, gender=gender))
        bpy.ops.kinescore.generate()
    stage.follow(bpy, rigs, (8, -5.5, 1.1), lens=50)
    if path.suffix == ".gif":
        stage.save_gif(bpy, path)
    else:
        _save_sheet(_spaced(bpy, 6), 2, path)


def prompts(bpy: Any, path: Path) -> None:
    pictures = []
    for prompt in PROMPTS:
        _fresh_scene(bpy, (160, 180))
        rig = headless.add_character(bpy, prompt, duration=4, seed=1)
        bpy.ops.kinescore.generate()
        stage.follow(bpy, [rig], (3.2, -2.6, 0.8), lens=62)
        row = _spaced(bpy, 9)
        for column, picture in enumerate(row):
            ImageDraw.Draw(picture).text((4 - column * picture.width, 2), prompt, "black", font_size=14)
        pictures += row
    _save_sheet(pictures, 9, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="a .jpg sheet, or for --people a .gif")
    parser.add_argument("--people", metavar="PROMPT", help="five people doing this, in place of the sheet of prompts")
    options = parser.parse_args()
    with headless.blender() as module:
        if options.people:
            people(module, options.people, options.picture)
        else:
            prompts(module, options.picture)
