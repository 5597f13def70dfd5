"""An Action whose phase can be edited: its phase curves, and the unedited motion that every edit starts from."""

import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.kinescore.wire import Message
from . import actions, backend, describing, seeing, takes
from .errors import UserError

FORMAT = 1
STATE_KEY, BASE_KEY, BAKED_KEY, REFERENCE_KEY, APPLIED_KEY = KEYS = [
    f"kinescore_phase{k}" for k in ("", "_base", "_baked", "_reference", "_applied")
]
PARTS = ("left_arm", "right_arm", "left_leg", "right_leg", "trunk")
UNITS = {"amplitude": "°", "frequency": "Hz", "shift": "s"}
NAMES = {
    (part, knob): f"{part.replace('_', ' ').title()} {knob.title()} ({UNITS[knob]})" for part in PARTS for knob in UNITS
}
"""Of the armature's custom properties that the curves animate."""
PATHS = {key: f'["{name}"]' for key, name in NAMES.items()}
SHIFTS = np.array([knob == "shift" for _, knob in NAMES])[:, None]
SAMPLES = 12  # of each curve, to a second
Curves = NDArray[np.float64]
Keys = dict[str, dict[str, list[list[float]]]]
"""By part and by knob, (seconds, value)."""


def state(action: Any) -> dict[str, Any] | None:
    return actions.noted(action, STATE_KEY, FORMAT)


def curves(rig: Any, action: Any) -> dict[tuple[str, str], Any]:
    found = actions.bag(action, actions.slot_for(rig, action)).fcurves
    return {key: curve for key, path in PATHS.items() if (curve := found.find(path))}


def strip(bag: Any, action: Any) -> None:
    """Leave the motion as it is, with no phase to edit."""
    for curve in list(bag.fcurves) if state(action) else ():
        if curve.data_path in PATHS.values():
            bag.fcurves.remove(curve)
    for key in KEYS:
        action.pop(key, None)


def note(action: Any, **changes: Any) -> dict[str, Any]:
    """Change the Action's state, and return it."""
    action[STATE_KEY] = json.dumps(stored := (state(action) or {}) | changes)
    return stored


def _fitted(rig: Any, action: Any, fps: float, **more: Any) -> Keys:
    """An Action's own phase."""
    asked = {"op": "phase", **describing.describe(rig), "fps": fps, "score": _score(action), **more}
    asked |= _base(rig, action) if state(action) else seeing.sampled(rig, "base", action, _frames(action))
    return backend.wait(backend.client().submit(asked))["curves"]


def _base(rig: Any, action: Any) -> Message:
    return seeing.sent(rig, "base", _transforms(rig, action, BASE_KEY), action, _frames(action))


def _transforms(rig: Any, action: Any, key: str) -> actions.Transforms:
    return np.array(action[key], np.float32).reshape(-1, len(actions.posable(rig)), 10)


def drive(rig: Any, action: Any, driver: Any, fps: float) -> None:
    """Give each part that has a rhythm in both Actions the driver's amplitude and frequency."""
    _current(rig, action)
    if not (fitted := _fitted(rig, action, fps, **seeing.sampled(rig, "driver", driver, _frames(driver)))):
        raise UserError(f"no body part has a rhythm in both {action.name} and {driver.name}")
    rig.kinescore.phase.set()
    note(action, sliders=rig.kinescore.phase.numbers())
    set_curves(rig, action, fitted, fps)


def reset(rig: Any, action: Any) -> None:
    """Back to the unedited motion, with its own curves."""
    fps = _current(rig, action)["fps"]
    set_curves(rig, action, _fitted(rig, action, fps), fps)
    stored = note(action, sliders=rig.kinescore.phase.numbers(), full=False)
    actions.keep(action, REFERENCE_KEY, _wanted(rig, action, stored, None))


def begin(rig: Any, fps: float) -> Any:
    """The current Action, or else a copy of it that has phase curves and takes its place."""
    if (source := actions.current(rig)) is None:
        raise UserError(f"{rig.name} has no Action whose phase could be edited: generate a take first")
    if state(source):
        return source
    fitted = _fitted(rig, source, fps)
    action = takes.fork(rig, source, "phase")
    set_curves(rig, action, fitted, fps)
    stored = note(action, format=FORMAT, fps=fps, sliders=rig.kinescore.phase.numbers(), **_layout(rig, action))
    _start_from(rig, action, _wanted(rig, action, stored, None))
    rig.kinescore.phase.following = True
    return action


def set_curves(rig: Any, action: Any, fitted: Keys, fps: float) -> None:
    bag, first = actions.bag(action, actions.slot_for(rig, action)), _frames(action)[0]
    for part, own in fitted.items():
        for knob, points in own.items():
            rig[NAMES[part, knob]] = float(points[0][1])
            curve = takes.empty_curve(bag, PATHS[part, knob], 0, f"{part.replace('_', ' ').title()} Phase")
            curve.keyframe_points.add(len(points))
            for key, (time, value) in zip(curve.keyframe_points, points, strict=True):
                key.co, key.select_control_point = (first + round(time * fps), value), False
                key.select_left_handle = key.select_right_handle = False
            curve.update()


def _score(action: Any) -> dict[str, Any]:
    return (takes.record(action) or {}).get("score", {})


def _frames(action: Any) -> range:
    spans = [
        curve.range() for curve in actions.curves(action) if curve.data_path.startswith("pose.") and not curve.is_empty
    ]
    if not spans:
        raise UserError(f"the Action {action.name} animates no bones")
    return actions.checked_range(action, np.min(spans), np.max(spans))


def _moments(stored: dict[str, Any]) -> NDArray[np.float64]:
    first, last = stored["frames"]
    return np.linspace(first, last, round((last - first) / stored["fps"] * SAMPLES) + 2)


def _stored(action: Any, key: str) -> Curves:
    return np.array(action[key], float).reshape(len(NAMES), -1)


def _wanted(rig: Any, action: Any, stored: dict[str, Any], reference: Curves | None) -> Curves:
    """[len(NAMES), samples]. Against a reference, the sliders count, and a muted, empty or deleted curve is at rest."""
    moments, found = _moments(stored).tolist(), curves(rig, action)
    values = np.ones((len(NAMES), len(moments))) if reference is None else reference.copy()
    for row, key in zip(values, NAMES, strict=True):
        if (curve := found.get(key)) and actions.plays(curve):
            row[:] = list(map(curve.evaluate, moments))
    sliders = np.array(stored["sliders"])[:, None]
    return values if reference is None else np.where(SHIFTS, values + sliders, values * sliders)


def _layout(rig: Any, action: Any) -> dict[str, Any]:
    frames, bones = _frames(action), [(bone.name, bone.rotation_mode) for bone in actions.bones_of(rig)]
    return {"frames": [frames[0], frames[-1]], "bones": zlib.crc32(str(bones).encode())}


def _start_from(rig: Any, action: Any, values: Curves) -> None:
    """The bones' curves as they are now become the unedited motion, which these values stand for."""
    base = actions.sample(rig, action, _frames(action))
    for key, array in ((BASE_KEY, base), (BAKED_KEY, base), (REFERENCE_KEY, values), (APPLIED_KEY, values)):
        actions.keep(action, key, array)
    note(action, full=True)


def _current(rig: Any, action: Any) -> dict[str, Any]:
    """The Action's state. If its length or the rig's bones have changed, the edits so far become part of the motion."""
    old, layout = state(action) or {}, _layout(rig, action)
    if old | layout == old:
        return old
    stored = note(action, **layout)
    before, after = _moments(old), _moments(stored)
    before += (after[0] - before[0]) * (np.ptp(before) == np.ptp(after))  # all keys were moved along
    applied = np.array([np.interp(after, before, row) for row in _stored(action, APPLIED_KEY)])
    values = _wanted(
        rig, action, stored, np.array([np.interp(after, before, row) for row in _stored(action, REFERENCE_KEY)])
    )
    _start_from(rig, action, np.where(np.isclose(values, applied, 0.01, 1e-3), values, applied))
    return stored


def request(rig: Any, action: Any, full: bool) -> tuple[Message, Curves] | None:
    """What to ask of the backend and the curves that it stands for, or None if the Action is up to date."""
    stored = state(action)
    assert stored is not None
    values = _wanted(rig, action, stored, _stored(action, REFERENCE_KEY))
    if np.array_equal(values, _stored(action, APPLIED_KEY)) and stored["full"] >= full:
        return None
    if stored != (stored := _current(rig, action)):
        return request(rig, action, full)
    asked = {"op": "phase", **describing.describe(rig), "fps": stored["fps"], "score": _score(action)}
    return asked | _base(rig, action) | {"phase": knobs(rig, action), "answered": full}, values


def knobs(rig: Any, action: Any) -> Keys:
    """The curves and the sliders as a score's phase: over the reference, or for a shift, minus it."""
    stored, reference = state(action) or {}, _stored(action, REFERENCE_KEY)
    values = _wanted(rig, action, stored, reference)
    changes = np.where(SHIFTS, values - reference, values / np.where(reference, reference, 1)).round(6)
    seconds = (_moments(stored) - stored["frames"][0]) / stored["fps"]
    found: Keys = {part: {} for part in PARTS}
    for (part, knob), change, differs in zip(NAMES, changes, (values != reference).any(1), strict=True):
        if differs:
            found[part][knob] = np.column_stack([seconds, change]).tolist()
    return found


def apply(rig: Any, action: Any, asked: Message, values: Curves, reply: Message) -> None:
    """Key what differs from the last reply. What the artist has changed by hand since then stays on top of it."""
    stored = state(action)
    if stored is None or stored | _layout(rig, action) != stored or asked["base"].size != len(action[BASE_KEY]):
        return
    new, old = reply["transforms"], _transforms(rig, action, BAKED_KEY)
    keyed = np.logical_or.reduceat((new != old).any(0), [0, 3, 7], 1)
    by_hand = actions.sample(rig, action, _frames(action), np.flatnonzero(keyed.any(1)).tolist(), old) - old
    changed = {"bones": actions.posable(rig), "transforms": new + by_hand, "keyed": keyed}
    takes.write(rig, actions.bag(action, actions.slot_for(rig, action)), changed, stored["frames"][0])
    actions.keep(action, BAKED_KEY, new)
    actions.keep(action, APPLIED_KEY, values)
    note(action, full=asked["answered"])
    action.update_tag()


def update(rig: Any, fps: float) -> list[str]:
    """Bring the current Action up to date with its curves and the sliders, and wait for it. Returns any notes."""
    action = begin(rig, fps)
    if (asked := request(rig, action, full=True)) is None:
        return []
    apply(rig, action, *asked, reply := backend.wait(backend.client().submit(asked[0])))
    return reply["notes"]
