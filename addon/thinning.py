"""Fewer keys, for editing by hand: Bezier curves that stay within a tolerance on every frame."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import actions

_BEZIER, _ALIGNED = 2, 3  # in Keyframe.interpolation, and in its handle types
Values = NDArray[np.float64]


def through(values: Values, slopes: Values, keys: NDArray[np.intp]) -> Values:
    """[T, C]: the cubic that has the values and the slopes of these frames."""
    frames = np.arange(len(values))
    span = (np.searchsorted(keys, frames, "right") - 1).clip(max=len(keys) - 2)
    first, last = keys[span], keys[span + 1]
    length = (last - first)[:, None]
    t = (frames - first)[:, None] / length
    rise = t * t * (3 - 2 * t) * (values[last] - values[first])
    return values[first] + rise + length * t * (1 - t) * ((1 - t) * slopes[first] - t * slopes[last])


def chosen(values: Values, tolerance: float, order: int = 2) -> NDArray[np.intp]:
    """The frames to key. Each round adds the worst frame of each span that still strays too far, by this norm."""
    keys, slopes = np.array([0, len(values) - 1]), np.gradient(values, axis=0)
    while (misses := np.linalg.norm(through(values, slopes, keys) - values, order, 1)).max() > tolerance:
        worst = np.maximum.reduceat(misses, keys[:-1]).repeat(np.diff(keys))
        keys = np.union1d(keys, np.flatnonzero((misses[:-1] == worst) & (worst > tolerance)))
    return keys


def thin(bag: Any, radians: float, units: float) -> None:
    """Thin each bone's channels that have a key on every frame. A channel's curves keep the same frames."""
    tolerances = {"location": (units, 2), "rotation_quaternion": (radians / 2.01, 2), "scale": (1e-3, 2)}
    channels = defaultdict(list)
    for curve in bag.fcurves:
        frames = actions.keys(curve)[:, 0]
        if curve.data_path.startswith("pose.bones") and len(frames) > 2 and (np.diff(frames) == 1).all():
            channels[curve.data_path, frames[0], len(frames)].append(curve)
    for (path, first, _), curves in channels.items():
        values = np.stack([actions.keys(curve)[:, 1] for curve in curves], 1).astype(float)
        name = path.rpartition(".")[2]
        keys = chosen(values, *tolerances.get(name, (radians / (1 + (name == "rotation_axis_angle")), 1)))
        gaps, slopes = np.diff(keys) / 3, np.gradient(values, axis=0)[keys]
        reaches = {"co": 0 * keys, "handle_left": -np.append(gaps[0], gaps), "handle_right": np.append(gaps, gaps[-1])}
        for curve, own, slope in zip(curves, values[keys].T, slopes.T, strict=True):
            points = curve.keyframe_points
            points.clear()
            points.add(len(keys))
            for name, kind in (
                ("interpolation", _BEZIER),
                ("handle_left_type", _ALIGNED),
                ("handle_right_type", _ALIGNED),
            ):
                points.foreach_set(name, [kind] * len(keys))
            for name, reach in reaches.items():
                points.foreach_set(name, np.column_stack([first + keys + reach, own + reach * slope]).ravel())
