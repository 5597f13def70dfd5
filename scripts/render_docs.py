"""Render the pictures that the docs show: five people side by side, a sheet of prompts, and direction."""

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
    "she strolls along with her hands on her hips",
    "a soldier marches",
    "a thief creeps along on tiptoe",
    "he limps on an injured leg",
    "a drunk staggers home",
    "a zombie shuffles forward",
    "an athlete sprints",
    "a child skips happily",
    "jump over a puddle",
    "a gymnast does a cartwheel",
    "a backflip",
    "a boxer throws a few jabs",
    "a roundhouse kick with the left leg",
    "swing a golf club",
    "throw a baseball",
    "a knight swings a sword",
    "sit down on a chair, then wave",
    "get up off the floor",
    "she faints and falls to the ground",
    "crawl under a fence",
    "pick up a heavy box",
    "sweep the floor",
    "talk on the phone",
    "shrug",
    "cheer for the team",
    "dance salsa",
    "a ballerina twirls",
    "climb a ladder",
    "ride a bicycle",
)
FRAMES, ACROSS = 6, 2  # of each prompt, and prompts to a row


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
        _fresh_scene(bpy, (130, 150))
        rig = headless.add_character(bpy, prompt, seed=1)
        bpy.ops.kinescore.generate()
        stage.follow(bpy, [rig], (3.2, -2.6, 0.8), lens=62)
        row = _spaced(bpy, FRAMES)
        for column, picture in enumerate(row):
            ImageDraw.Draw(picture).text((4 - column * picture.width, 2), prompt, "black", font_size=14)
        pictures += row
    _save_sheet(pictures, FRAMES * ACROSS, path)


def directed(bpy: Any, path: Path) -> None:
    """A row for a path that ends with a hand on a point, and a row for each of two phase edits."""
    _fresh_scene(bpy, (160, 190))
    rig = headless.add_character(bpy, "a person walks forward", duration=6, seed=1)
    for frame, place, add in ((45, (0, -2.6, 0), "add_waypoint"), (100, (2.6, -3, 1.1), "add_pin")):
        bpy.context.scene.frame_current, bpy.context.scene.cursor.location = frame, place
        getattr(bpy.ops.kinescore, add)()
    bpy.ops.kinescore.generate()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.04)
    stage.follow(bpy, [rig], (-0.6, -4.2, 0.8), lens=66)
    pictures = _spaced(bpy, 10)
    for knobs in (
        {"left_arm": 2, "right_arm": 2, "left_leg": 1.25},
        {"left_arm": 0.3, "right_arm": 0.3, "left_leg": 0.55},
    ):
        _fresh_scene(bpy, (160, 190))
        rig = headless.add_character(bpy, "a person walks forward", duration=4, seed=1)
        rig.kinescore.phase.link_legs = True
        for part, gain in knobs.items():
            getattr(rig.kinescore.phase, part).amplitude = gain
        bpy.ops.kinescore.generate()
        stage.follow(bpy, [rig], (4.2, -0.6, 0.5), lens=66)
        pictures += stage.render(bpy, range(30, 50, 2))
    _save_sheet(pictures, 10, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="a .jpg sheet, or for --people a .gif")
    parser.add_argument("--people", metavar="PROMPT", help="five people doing this, in place of the sheet of prompts")
    parser.add_argument("--directed", action="store_true", help="a path, a pin and phase edits, in its place")
    options = parser.parse_args()
    with headless.blender() as module:
        if options.people:
            people(module, options.people, options.picture)
        else:
            (directed if options.directed else prompts)(module, options.picture)
