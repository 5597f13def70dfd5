"""A phase for people to see: as a few keys, as a table, and as a plot."""

import numpy as np
from PIL import Image, ImageDraw

from kinescore.motion.skeleton import Array
from kinescore.phase.rhythm import CURVES, Rhythm
from kinescore.preview import png

_CELL, _MARGIN = np.array((260, 120)), np.array((52, 26))


def table(parts: dict[str, Rhythm]) -> str:
    """Medians over the time that each part keeps a rhythm, or over all of it if it has none."""
    lines = [
        f"{'part':10}" + "".join(f"{f'{name}, {unit}':>20}" for name, unit in CURVES.items()) + f"{'rhythmic':>10}"
    ]
    for part, rhythm in parts.items():
        steady = rhythm.steadiness > 0.5
        medians = (np.median(getattr(rhythm, name)[steady | ~steady.any()]) for name in CURVES)
        lines.append(f"{part:10}" + "".join(f"{median:20.2f}" for median in medians) + f"{steady.mean():10.0%}")
    return "\n".join(lines)


def plot(before: dict[str, Rhythm], after: dict[str, Rhythm] | None = None) -> bytes:
    """A PNG with a row for each part and a column for each curve. An edited motion is drawn over it, in orange."""
    picture = Image.new("RGB", tuple((_CELL + _MARGIN) * (len(CURVES), len(before)) + _MARGIN // 2), "white")
    pen = ImageDraw.Draw(picture)
    for row, part in enumerate(before):
        for column, (name, unit) in enumerate(CURVES.items()):
            corner, lines = (
                (_CELL + _MARGIN) * (column, row) + _MARGIN,
                [each[part] for each in (before, after) if each],
            )
            top: Array = np.array((lines[0].times[-1], 1.15 * max(getattr(line, name).max() for line in lines) + 1e-3))
            pen.rectangle((*corner, *corner + _CELL), outline="lightgrey")
            pen.text(corner - (0, 16), f"{part} {name}, {unit}; 0 to {top[0]:.3g} s", "black", font_size=12)
            for value, y in ((top[1], 0), (0, _CELL[1])):
                pen.text((corner[0] - 4, corner[1] + y), f"{value:.3g}", "grey", anchor="rm", font_size=11)
            for line, colour in zip(lines, ((52, 120, 200), (224, 122, 48)), strict=False):
                shares = np.column_stack([line.times, top[1] - getattr(line, name)]) / top
                pen.line((corner + shares * _CELL).ravel().tolist(), colour, 2)
    return png(picture)
