"""The phase sliders, each of which scales or shifts a whole curve."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty

from . import phase, phase_live
from .direction_properties import FIXED

AT_REST = [float(knob != "shift") for _, knob in phase.NAMES]
_quiet: list[bool] = []


def _set(knobs: Any, knob: str, value: float) -> None:
    """Without its update."""
    _quiet.append(True)
    try:
        setattr(knobs, knob, value)
    finally:
        _quiet.pop()


def _slid(knobs: Any, context: Any) -> None:
    if _quiet:
        return
    sliders, part = knobs.id_data.kinescore.phase, knobs.path_from_id().rpartition(".")[2]
    side, _, kind = part.partition("_")
    if kind and getattr(sliders, f"link_{kind}s"):
        twin = getattr(sliders, f"{'left' if side == 'right' else 'right'}_{kind}")
        for knob in phase.UNITS:
            _set(twin, knob, getattr(knobs, knob))
    phase_live.slid(knobs.id_data)


def _link(kind: str) -> Any:
    def joined(sliders: Any, context: Any) -> None:
        left, right = (getattr(sliders, f"{side}_{kind}") for side in ("left", "right"))
        if getattr(sliders, f"link_{kind}s") and any(getattr(left, k) != getattr(right, k) for k in phase.UNITS):
            _slid(left, context)

    return BoolProperty(name="Link", description=f"Move both {kind}s' sliders together", update=joined, **FIXED)


def _slider(name: str, description: str, **settings: Any) -> Any:
    return FloatProperty(name=name, description=description, update=_slid, step=1, **settings, **FIXED)


class KnobProperties(bpy.types.PropertyGroup):
    amplitude: _slider("Amplitude", "How many times as widely the part moves", default=1, soft_min=0, soft_max=2)
    frequency: _slider("Frequency", "How many times as fast the part moves", default=1, soft_min=0.25, soft_max=2)
    shift: _slider("Shift", "How many seconds later the part moves", soft_min=-1, soft_max=1)


class PhaseProperties(bpy.types.PropertyGroup):
    left_arm: PointerProperty(type=KnobProperties)
    right_arm: PointerProperty(type=KnobProperties)
    left_leg: PointerProperty(type=KnobProperties)
    right_leg: PointerProperty(type=KnobProperties)
    trunk: PointerProperty(type=KnobProperties)
    link_arms: _link("arm")
    link_legs: _link("leg")
    driver: PointerProperty(type=bpy.types.Action, name="From", description="The Action whose rhythm to take")
    loaded: StringProperty(description="The phase of a loaded score, as JSON", **FIXED)
    following: BoolProperty(description="The sliders show the settings of an Action", **FIXED)

    def numbers(self) -> list[float]:
        return [getattr(getattr(self, part), knob) for part, knob in phase.NAMES]

    def set(self, values: list[float] | None = None) -> None:
        """Without editing anything."""
        for (part, knob), value in zip(phase.NAMES, values or AT_REST, strict=True):
            _set(getattr(self, part), knob, value)

    @property
    def at_rest(self) -> bool:
        return self.numbers() == AT_REST


CLASSES = (KnobProperties, PhaseProperties)
