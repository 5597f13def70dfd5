"""An Action whose phase can be edited: its phase curves, and the unedited motion that every edit starts from."""

import json
import uuid
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend.kinescore.wire import Message
from . import actions, armature, backend, takes
from .errors import UserError

FORMAT = 1
STATE_KEY, BASE_KEY, REFERENCE_KEY, APPLIED_KEY = KEYS = [
    f"kinescore_phase{k}" for k in ("", "_base", "_reference", "_applied")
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
    try:
        stored = json.loads(action[STATE_KEY])
    except (KeyError, TypeError, ValueError):
        return None
    return stored if isinstance(stored, dict) and stored.get("format") == FORMAT else None


def curves(rig: Any, action: Any) -> dict[tuple[str, str], Any]:
    found = actions.bag(action, actions.slot_for(rig, action)).fcurves
    return {key: curve for key, path in PATHS.items() if (curve := found.find(path))}


def strip(rig: Any, action: Any) -> None:
    """Leave the motion as it is, with no phase to edit."""
    for curve in curves(rig, action).values():
        actions.bag(action, actions.slot_for(rig, action)).fcurves.remove(curve)
    for key in KEYS:
        action.pop(key, None)
    for curve in actions.curves(action):
        curve.hide = False


def _fitted(rig: Any, action: Any, fps: float, **more: Any) -> Keys:
    """An Action's own phase."""
    asked = {"op": "phase", **armature.describe(rig), "fps": fps, "score": _score(action), **more}
    asked["base"] = _base(rig, action) if state(action) else actions.sample(rig, action, _frames(action))
    return backend.wait(backend.client().submit(asked))["curves"]


def _base(rig: Any, action: Any) -> actions.Transforms:
    stored = state(action)
    if stored is not None and stored["fingerprint"] != _fingerprint(rig, action):
        _rebase(rig, action, stored, _stored(action, APPLIED_KEY))
    return np.array(action[BASE_KEY], np.float32).reshape(-1, len(rig.data.bones), 10)


def drive(rig: Any, action: Any, driver: Any, fps: float) -> None:
    """Give each part that has a rhythm in both Actions the driver's amplitude and frequency."""
    if not (fitted := _fitted(rig, action, fps, driver=actions.sample(rig, driver, _frames(driver)))):
        raise UserError(f"no body part has a rhythm in both {action.name} and {driver.name}")
    rig.kinescore.phase.set()
    set_curves(rig, action, fitted, fps)


def reset(rig: Any, action: Any) -> None:
    """Back to the unedited motion, with its own curves."""
    stored = state(action)
    assert stored is not None
    set_curves(rig, action, _fitted(rig, action, stored["fps"]), stored["fps"])
    stored = state(action) or stored
    _keep(action, REFERENCE_KEY, wanted(rig, action, stored, fresh=True))
    action[STATE_KEY] = json.dumps(stored | {"full": False})


def begin(rig: Any, fps: float) -> Any:
    """The current Action, or else a copy of it that has phase curves and takes its place."""
    if (source := actions.current(rig)) is None:
        raise UserError(f"{rig.name} has no Action whose phase could be edited: generate a take first")
    if state(source):
        return source
    fitted, action = _fitted(rig, source, fps), source.copy()
    action.name, action.use_fake_user = f"{source.name[:50]} phase", True
    if source.is_editable:
        source.use_fake_user = True
    slot = action.slots[actions.slot_for(rig, source).identifier]
    rig.animation_data.action, rig.animation_data.action_slot = action, slot
    set_curves(rig, action, fitted, fps)
    stored = {"format": FORMAT, "token": uuid.uuid4().hex, "fps": fps}
    _rebase(rig, action, stored, None)
    rig.kinescore.phase.token = stored["token"]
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


def _keep(action: Any, key: str, values: NDArray[Any]) -> None:
    action.pop(key, None)
    action[key] = values.ravel()


def wanted(rig: Any, action: Any, stored: dict[str, Any], fresh: bool = False) -> Curves:
    """[len(NAMES), samples]: the curves under the sliders. One that is muted, emptied or deleted is at rest."""
    moments, found = _moments(stored).tolist(), curves(rig, action)
    values = np.ones((len(NAMES), len(moments))) if fresh else _stored(action, REFERENCE_KEY)
    for row, key in zip(values, NAMES, strict=True):
        if (
            (curve := found.get(key))
            and not curve.mute
            and not (curve.group and curve.group.mute)
            and not curve.is_empty
        ):
            row[:] = list(map(curve.evaluate, moments))
    return values


def with_sliders(rig: Any, values: Curves) -> Curves:
    sliders = np.array(rig.kinescore.phase.numbers())[:, None]
    return np.where(SHIFTS, values + sliders, values * sliders)


def _fingerprint(rig: Any, action: Any) -> list[Any]:
    bones = actions.bones_of(rig)
    return [takes.checksum(action, "pose."), zlib.crc32(str([(b.name, b.rotation_mode) for b in bones]).encode())]


def _rebase(rig: Any, action: Any, stored: dict[str, Any], applied: Curves | None) -> None:
    """Take the bones' curves as they now are for the unedited motion, so that no edit by hand is ever lost."""
    frames = _frames(action)
    if stored.get("frames") != [frames[0], frames[-1]]:
        stored["frames"] = [frames[0], frames[-1]]
        values = wanted(rig, action, stored, fresh=True)
        applied = values if applied is None else with_sliders(rig, values)
    assert applied is not None
    for key, array in (
        (BASE_KEY, actions.sample(rig, action, frames)),
        (REFERENCE_KEY, applied),
        (APPLIED_KEY, applied),
    ):
        _keep(action, key, array)
    stored |= {"written": [], "fingerprint": _fingerprint(rig, action), "full": True}
    action[STATE_KEY] = json.dumps({"sliders": []} | stored)


def request(rig: Any, action: Any, full: bool) -> tuple[Message, Curves] | None:
    """What to ask of the backend and the curves that it stands for, or None if the Action is up to date."""
    stored = state(action)
    assert stored is not None
    if (
        np.array_equal(with_sliders(rig, wanted(rig, action, stored)), _stored(action, APPLIED_KEY))
        and stored["full"] >= full
    ):
        return None
    base = _base(rig, action)
    stored = state(action) or stored
    values, reference = with_sliders(rig, wanted(rig, action, stored)), _stored(action, REFERENCE_KEY)
    changes = np.where(SHIFTS, values - reference, values / np.where(reference, reference, 1))
    seconds = (_moments(stored) - stored["frames"][0]) / stored["fps"]
    knobs: Keys = {part: {} for part in PARTS}
    for (part, knob), change, differs in zip(NAMES, changes, (values != reference).any(1), strict=True):
        if differs:
            knobs[part][knob] = np.column_stack([seconds, change]).tolist()
    asked = {"op": "phase", **armature.describe(rig), "fps": stored["fps"], "score": _score(action), "base": base}
    return asked | {"phase": knobs, "answered": full}, values


def apply(rig: Any, action: Any, asked: Message, values: Curves, reply: Message) -> None:
    """Key the reply, unless the bones' curves have changed since it was asked for."""
    stored = state(action)
    if stored is None or stored["fingerprint"] != _fingerprint(rig, action):
        return
    keyed = np.array(reply["keyed"])
    written = keyed.copy()
    written.flat[stored["written"]] = True  # what an earlier edit changed goes back
    stored["written"] = np.flatnonzero(keyed).tolist()
    changed = {"bones": asked["bones"], "transforms": reply["transforms"], "keyed": written}
    takes.write(rig, actions.bag(action, actions.slot_for(rig, action)), changed, stored["frames"][0])
    _keep(action, APPLIED_KEY, values)
    stored |= {
        "fingerprint": _fingerprint(rig, action),
        "full": asked["answered"],
        "sliders": rig.kinescore.phase.numbers(),
    }
    action[STATE_KEY] = json.dumps(stored)
    action.update_tag()


def update(rig: Any, fps: float) -> list[str]:
    """Bring the current Action up to date with its curves and the sliders, and wait for it. Returns any notes."""
    action = begin(rig, fps)
    if (asked := request(rig, action, full=True)) is None:
        return []
    apply(rig, action, *asked, reply := backend.wait(backend.client().submit(asked[0])))
    return reply["notes"]
