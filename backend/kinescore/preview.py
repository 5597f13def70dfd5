"""Quick pictures of a motion, without Blender: an animated GIF or a contact sheet."""

import io

import numpy as np
from PIL import Image, ImageDraw, PngImagePlugin

from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import X, Y, about
from kinescore.motion.skeleton import JOINT, NAMES, PARENTS, Array

SUFFIXES = (".gif", ".png")
SIGNATURE = b"Kinescore preview"
GIF_FPS = 20
GIF_FRAMES = 600  # a longer take is shown speeded up
SHEET = (6, 2)  # columns, rows
_VIEW = about(X, np.radians(14)) @ about(Y, np.radians(-50))
_COLOURS = {"left": (224, 122, 48), "right": (52, 120, 200)}
_TRUNK, _SHADOW, _LINES, _PAPER = (70, 74, 84), (214, 214, 214), (200, 200, 204), (246, 246, 244)
_GIRTH = {"knee": 0.115, "ankle": 0.085, "foot": 0.06, "elbow": 0.075, "wrist": 0.06, "hand": 0.05, "head": 0.08}
_OVERSAMPLE = 2


def encode(motion: Motion, suffix: str) -> bytes:
    """A ".gif" that plays the motion, or a ".png" of evenly spaced frames. The left side is orange."""
    file = io.BytesIO()
    if suffix == ".gif":
        shown = motion.resampled(min(GIF_FPS, GIF_FRAMES * motion.fps / len(motion)))
        frames = pictures(shown, np.arange(len(shown)), (320, 320))
        palette = frames[0].quantize(64)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
        options = {"duration": 1000 / GIF_FPS, "loop": 0, "optimize": False, "comment": SIGNATURE}
        first.save(file, "GIF", save_all=True, append_images=rest, **options)
    else:
        (columns, rows), (width, height) = SHEET, (240, 300)
        sheet = Image.new("RGB", (columns * width, rows * height))
        chosen = np.linspace(0, len(motion) - 1, columns * rows).round().astype(int)
        for index, picture in enumerate(pictures(motion, chosen, (width, height))):
            ImageDraw.Draw(picture).text((6, 4), f"{chosen[index] / motion.fps:.2f} s", _TRUNK, font_size=14)
            sheet.paste(picture, (index % columns * width, index // columns * height))
        return png(sheet)
    return file.getvalue()


def png(picture: Image.Image) -> bytes:
    file, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Comment", SIGNATURE)
    picture.save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def pictures(motion: Motion, frames: Array, size: tuple[int, int]) -> list[Image.Image]:
    """The frames, from a camera that follows the body over a metre grid."""
    camera = smooth(motion.root, 0.3 * motion.fps) * (1, 0, 1)
    return [_draw(motion, frame, camera[frame], size) for frame in frames]


def _draw(motion: Motion, frame: int, camera: Array, size: tuple[int, int]) -> Image.Image:
    width, height = (side * _OVERSAMPLE for side in size)
    picture = Image.new("RGB", (width, height), _PAPER)
    pen, metre, girth = ImageDraw.Draw(picture), height / 2.6, motion.skeleton.size

    def stroke(ends: Array, thickness: float, colour: tuple[int, int, int]) -> None:
        flat = ((ends - camera) @ _VIEW.T)[:, :2] * (metre, -metre) + (width / 2, height * 0.86)
        pen.line(flat.ravel().tolist(), colour, max(1, round(thickness * metre)))
        for end in flat.tolist():
            pen.circle(end, thickness * metre / 2, colour)

    for line in range(-4, 5):
        for edges in ([[line, 0, -4], [line, 0, 4]], [[-4, 0, line], [4, 0, line]]):
            stroke(camera.round() + edges, 0.008, _LINES)
    points, head = motion.positions[frame], JOINT["head"]
    bones = [
        (points[[parent, joint]], _GIRTH.get(kind, 0.1) * girth, _COLOURS.get(side, _TRUNK))
        for joint, parent in enumerate(PARENTS[1:], 1)
        for side, _, kind in [NAMES[joint].rpartition("_")]
    ]
    for ends, thickness in (([[0, 0.06, 0.02], [0, 0.11, 0]], 0.19), ([[0, 0.07, 0.05], [0, 0.06, 0.12]], 0.04)):
        bones.append((points[head] + np.array(ends) @ motion.world[frame, head].T * girth, thickness * girth, _TRUNK))
    for ends, thickness, _ in bones:
        stroke(ends * (1, 0, 1), thickness, _SHADOW)
    for bone in sorted(bones, key=lambda bone: bone[0].mean(0) @ _VIEW[2]):
        stroke(*bone)
    return picture.reduce(_OVERSAMPLE)
