"""The score's keys that say where the body goes and what it keeps. Metres, seconds and degrees; Y is up."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from kinescore import checks
from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import NAMES

KEYS = ("start", "path", "poses", "hands", "loop", "in_place", "root_motion", "clips", "redo")
PINS = ("left_hand", "right_hand", "left_foot", "right_foot")
HAND_POSES = ("relaxed", "open", "fist", "point", "grip")
PARTS = ("spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")
LONGEST = 600  # seconds
FURTHEST = 10_000  # metres from the origin
MOST = 36_000  # waypoints, poses or clips
Numbers = tuple[float, ...]


class Start(NamedTuple):
    position: Numbers = (0, 0, 0)
    """Of the floor under the pelvis."""
    facing: float = 0
    """To the left of +Z."""


class Pose(NamedTuple):
    time: float
    root: Numbers
    rotations: dict[str, Numbers]
    """Quaternions (w, x, y, z) against each joint's parent. A joint that is left out is at rest."""


class Pin(NamedTuple):
    pin: str
    start: float
    end: float
    point: list[Numbers]
    """(time, x, y, z), in order."""


class Hand(NamedTuple):
    start: float
    end: float
    pose: str


class Clip(NamedTuple):
    source: str
    start: float
    align: bool
    """Whether it is moved and turned to where the motion before it arrives."""


class Redo(NamedTuple):
    start: float
    end: float
    parts: tuple[str, ...]
    """None for the whole body."""


@dataclass(frozen=True)
class Direction:
    start: Start = field(default_factory=Start)
    path: list[Numbers] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    hands: dict[str, list[Hand]] = field(default_factory=dict)
    loop: bool = False
    in_place: bool = False
    root_motion: bool = False
    clips: list[Clip] = field(default_factory=list)
    redo: Redo | None = None

    @classmethod
    def parse(cls, given: dict[str, Any]) -> "Direction":
        poses = [checks.mapping("a pose", pose) for pose in _listed("poses", given)]
        hands = checks.mapping("hands", given.get("hands", {}), ("left", "right"))
        loop, in_place, root_motion = (checks.flag(key, given.get(key, False)) for key in KEYS[4:7])
        direction = cls(
            start=_start(given.get("start", {})),
            path=sorted(_timed("a waypoint", point, "time, x, z") for point in _listed("path", given)),
            poses=sorted((_pose(pose) for pose in poses if "pin" not in pose), key=lambda pose: pose.time),
            pins=sorted(_pin(pose) for pose in poses if "pin" in pose),
            hands={side: sorted(map(_hand, found)) for side in hands if (found := _listed(side, hands))},
            loop=loop,
            in_place=in_place,
            root_motion=root_motion,
            clips=sorted(map(_clip, _listed("clips", given)), key=lambda clip: clip.start),
            redo=_redo(given["redo"]) if "redo" in given else None,
        )
        direction._check()
        return direction

    def _check(self) -> None:
        if self.in_place and (self.path or self.root_motion):
            other = "a path sets" if self.path else "root_motion moves to the root bone"
            raise KinescoreError(f"in_place takes out the travel that {other}; use one or the other")
        if self.redo and not self.clips:
            raise KinescoreError("redo needs clips: the motion to keep the rest of")
        if self.clips and self.clips[0].align:
            raise KinescoreError("the first clip has nothing to align to")
        for first, second in pairwise(self.path):
            if second[0] - first[0] < 1e-3:
                raise KinescoreError(f"the path has two waypoints at {first[0]:g} s")
        spans = {f"{side} hand's poses": blocks for side, blocks in self.hands.items()}
        spans |= {f"pins of {name}": [p for p in self.pins if p.pin == name] for name in PINS}  # type: ignore[misc]
        for name, blocks in spans.items():
            for earlier, later in pairwise(blocks):
                if later.start < earlier.end - 1e-6:
                    raise KinescoreError(f"the {name} overlap, from {later.start:g} to {earlier.end:g} s")

    def ends(self, frame: float, strict: bool = False) -> dict[str, float]:
        """The duration that each key needs, given a frame's seconds. A path or a pin need not end on a frame."""
        last = 0 if strict or self.loop else frame
        return {
            "the path": max((point[0] + last for point in self.path), default=0),
            "a key pose": max((pose.time + frame for pose in self.poses), default=0),
            "a pin": max((pin.end + last for pin in self.pins), default=0),
            "a hand pose": max((blocks[-1].end for blocks in self.hands.values()), default=0),
        }

    @property
    def has_marks(self) -> bool:
        """Whether it has places to hit, which other legs or another stride would miss."""
        return bool(self.path or self.poses or self.pins)

    @property
    def steers(self) -> bool:
        """Whether it says anything about the body's motion, beyond where it starts."""
        return self.has_marks or bool(self.clips)

    def to_dict(self) -> dict[str, Any]:
        """Only the keys that are in use."""
        found = {
            "start": self.start != Start() and self.start._asdict(),
            "path": self.path,
            "poses": [each._asdict() for each in self.poses] + [each._asdict() for each in self.pins],
            "hands": {side: [block._asdict() for block in blocks] for side, blocks in self.hands.items()},
            **{key: getattr(self, key) for key in KEYS[4:7]},
            "clips": [clip._asdict() for clip in self.clips],
            "redo": self.redo and self.redo._asdict(),
        }
        return {key: value for key, value in found.items() if value}


def _listed(key: str, given: dict[str, Any]) -> list[Any]:
    if len(items := checks.sequence(key, given.get(key, []))) > MOST:
        raise KinescoreError(f"{key} has {len(items)} entries; the limit is {MOST}")
    return items


def _numbers(name: str, value: object, layout: str) -> Numbers:
    items, keys = checks.sequence(name, value), layout.split(", ")
    if len(items) != len(keys):
        raise KinescoreError(f"{name} must be [{layout}], not {checks.shown(value)}")
    return tuple(checks.number(f"the {k} of {name}", v, -FURTHEST, FURTHEST) for k, v in zip(keys, items, strict=True))


def _time(name: str, value: object) -> float:
    return checks.number(name, value, 0, LONGEST, "seconds")


def _timed(name: str, value: object, layout: str) -> Numbers:
    _time(f"the time of {name}", (numbers := _numbers(name, value, layout))[0])
    return numbers


def _span(name: str, given: dict[str, Any]) -> tuple[float, float]:
    start, end = (_time(f"the {key} of {name}", given[key]) for key in ("start", "end"))
    if end < start:
        raise KinescoreError(f"{name} ends at {end:g} s, before it starts at {start:g} s")
    return start, end


def _start(value: object) -> Start:
    given = Start()._asdict() | checks.mapping("start", value, Start._fields)
    facing = checks.number("the start's facing", given["facing"], -360, 360, "degrees")
    return Start(_numbers("the start's position", given["position"], "x, y, z"), facing)


def _pose(value: object) -> Pose:
    given = checks.record("a key pose", value, Pose._fields)
    name = f"the key pose at {_time('the time of a key pose', given['time']):g} s"
    joints = checks.mapping(f"{name}, in its rotations,", given["rotations"], NAMES)
    rotations = {joint: _numbers(f"{joint} in {name}", each, "w, x, y, z") for joint, each in joints.items()}
    for joint, quaternion in rotations.items():
        if not 0.9 < math.hypot(*quaternion) < 1.1:
            raise KinescoreError(f"{joint} in {name} must be a quaternion of length 1, not {checks.shown(quaternion)}")
    return Pose(float(given["time"]), _numbers(f"the root of {name}", given["root"], "x, y, z"), rotations)


def _pin(value: object) -> Pin:
    given = checks.record("a pin", value, Pin._fields)
    joint, point = checks.choice("pin", given["pin"], PINS), _listed("point", given)
    name = f"the pin of {joint}"
    if point and isinstance(point[0], list | tuple):
        return Pin(joint, *_span(name, given), sorted(_timed(f"a point of {name}", p, "time, x, y, z") for p in point))
    return Pin(joint, *_span(name, given), [(0, *_numbers(f"the point of {name}", point, "x, y, z"))])


def _hand(value: object) -> Hand:
    given = checks.record("a hand pose", value, Hand._fields)
    return Hand(*_span("a hand pose", given), checks.choice("a hand's pose", given["pose"], HAND_POSES))


def _clip(value: object) -> Clip:
    given = checks.record("a clip", value, Clip._fields, start=0, align=False)
    source, start = checks.string("a clip's source", given["source"]), _time("a clip's start", given["start"])
    return Clip(source, start, checks.flag("align", given["align"]))


def _redo(value: object) -> Redo:
    given = checks.record("redo", value, Redo._fields, start=0, end=LONGEST, parts=[])
    parts = {checks.choice("a part to redo", part, PARTS) for part in checks.sequence("redo's parts", given["parts"])}
    return Redo(*_span("redo", given), tuple(sorted(parts)))
