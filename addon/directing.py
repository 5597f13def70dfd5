"""Between the direction's properties and the backend's messages, where points are in the armature's own space."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..backend.kinescore.wire import Message
from . import actions, armature, describing, seeing, takes
from .errors import UserError

_PLACING = ("location", "rotation", "scale", "delta")
CURVE_STEP = 0.5  # seconds between the waypoints that are taken from a curve


def request(context: Any, rig: Any, score: dict[str, Any], first_frame: int, curved: bool) -> Message:
    """Add the direction to a score whose take starts on a frame. Returns what travels beside the score."""
    direction, fps = rig.kinescore.direction, score["fps"]
    standing = _standing(context.scene, rig, score, first_frame)

    def seconds(frame: float, name: str) -> float:
        if frame < first_frame:
            raise UserError(f"{name} is on frame {frame:g}, before the take starts on frame {first_frame}")
        return round((frame - first_frame) / fps, 6)

    def span(item: Any, name: str) -> dict[str, float]:
        return {"start": seconds(item.start, name), "end": seconds(item.end, name)}

    def where(item: Any, frames: list[float], name: str) -> list[list[float]]:
        if item.target is None:
            raise UserError(f"{name} has no object; choose one, or remove it")
        return [[seconds(frame, name), *point] for frame, point in _places(context, rig, item.target, frames)]

    score |= {"loop": direction.loop, **{key: direction.travel == key for key in ("in_place", "root_motion")}}
    for hand in direction.hands:
        score.setdefault("hands", {}).setdefault(hand.side, []).append(span(hand, "a hand pose") | {"pose": hand.pose})
    if direction.curve and direction.waypoints:
        raise UserError("the path has both a curve and waypoints; keep one or the other")
    context.view_layer.update()
    waypoints = [row for each in direction.waypoints for row in where(each, [each.frame], "a waypoint")]
    pins = [
        {"pin": pin.pin, **span(pin, "a pin"), "point": where(pin, _frames(pin), "a pin")} for pin in direction.pins
    ]
    poses = np.array([actions.by_index(rig, json.loads(pose.bones)) for pose in direction.poses])
    return {
        **seeing.sent(rig, "standing", standing, needed="start" not in score and "clips" not in score),
        **seeing.sent(rig, "poses", poses),
        "waypoints": _along(context, rig, score) if direction.curve and curved else waypoints,
        "pins": pins,
        "pose_times": [seconds(pose.frame, "a key pose") for pose in direction.poses],
    }


def _standing(scene: Any, rig: Any, score: dict[str, Any], first_frame: int) -> actions.Transforms:
    """The pose to start from. A take starts where the last one did, unless the artist has moved the body since."""
    action, standing = actions.current(rig), actions.live(rig)
    stored = takes.record(action) if takes.is_untouched(action) else None
    moved = not rig.kinescore.direction.poses  # else the pose that shows is a key pose, wherever that is
    if action is not None and rig.animation_data.action_slot:
        first, now = actions.sample(rig, action, [first_frame, scene.frame_current_final])
        carrying = describing.carrying(rig)
        moved = moved and not np.allclose(standing[carrying], now[carrying], atol=1e-4)
        standing = standing if moved else first
    if not moved and (stored or action is None):
        score["start"] = (stored["score"].get("start") if stored else None) or {"facing": 0}
    return standing


def _frames(pin: Any) -> list[float]:
    return np.linspace(pin.start, max(pin.end, pin.start), round(max(pin.end - pin.start, 0)) + 1).tolist()


def _may_move(thing: Any) -> bool:
    return thing is not None and bool(thing.animation_data or thing.constraints or _may_move(thing.parent))


def _places(context: Any, rig: Any, target: Any, frames: list[float]) -> list[tuple[float, Any]]:
    """Where an object is on some frames. One that cannot move is looked at once."""
    scene = context.scene

    def now() -> Vector:
        return rig.matrix_world.inverted_safe() @ target.matrix_world.translation

    own = actions.curves(actions.current(rig)) if actions.current(rig) else ()
    carried = rig.constraints or _may_move(rig.parent) or any(c.data_path.startswith(_PLACING) for c in own)
    if not _may_move(target) and not carried:
        return [(frames[0], now())]
    frame, pose, found = scene.frame_current, actions.live(rig), []
    try:
        for each in frames:
            scene.frame_set(int(each // 1), subframe=each % 1)
            found.append((each, now()))
    finally:
        scene.frame_set(frame)
        actions.show(rig, pose)
    return found


def _along(context: Any, rig: Any, score: dict[str, Any]) -> list[list[float]]:
    """Waypoints at a steady speed."""
    direction = rig.kinescore.direction
    bare = direction.curve.data.copy()  # without its bevel, its mesh is the line itself
    bare.bevel_depth, bare.bevel_object, bare.extrude, bare.dimensions, bare.resolution_u = 0, None, 0, "3D", 24
    holder = bpy.data.objects.new("", bare)
    try:
        if len(bare.splines) != 1:
            raise UserError(f"the curve {direction.curve.name} has {len(bare.splines)} splines; a path needs one")
        line = [direction.curve.matrix_world @ vertex.co for vertex in holder.to_mesh().vertices]
        line += line[: bare.splines[0].use_cyclic_u]
    finally:
        bpy.data.objects.remove(holder)
        bpy.data.curves.remove(bare)
    if len(line) < 2:
        raise UserError(f"the curve {direction.curve.name} has no length")
    gone = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    frames = round((score["duration"] or max(gone[-1] / direction.speed, 0.5)) * score["fps"])
    seconds, inside = frames / score["fps"], rig.matrix_world.inverted_safe()
    shares = np.linspace(0, 1, min(round(seconds / CURVE_STEP), 2000) + 2)
    points = np.transpose(
        [np.interp(shares * gone[-1], gone, axis) for axis in np.transpose([inside @ p for p in line])]
    )
    score["duration"] = score["duration"] or seconds
    return np.column_stack([shares * min(seconds, score["duration"]), points]).tolist()


def marker(context: Any, name: str, location: Vector, shape: Any) -> Any:
    empty = bpy.data.objects.new(name, None)
    empty.location, empty.empty_display_type, empty.empty_display_size = location, shape, 0.1
    context.collection.objects.link(empty)
    return empty


def add_pose(rig: Any, frame: float, transforms: actions.Transforms) -> None:
    poses = rig.kinescore.direction.poses
    pose = next((each for each in poses if each.frame == frame), None) or poses.add()
    pose.frame, pose.bones = frame, json.dumps(actions.by_name(rig, transforms))


def refuse_unloadable(score: dict[str, Any]) -> None:
    if "clips" in score:
        raise UserError("it has clips; in Blender, use Redo, Extend or Bridge on an Action")
    if "start" in score:
        raise UserError("it has a start; in Blender, move the character there instead")


def fill(context: Any, rig: Any, reply: Message) -> None:
    """Take on a checked score's direction. Its waypoints and pins become Empties."""
    direction, score = rig.kinescore.direction, reply["score"]

    def frame(seconds: float) -> float:
        return float(context.scene.frame_start + seconds * armature.frame_rate(context.scene))

    unused = [item.target for item in (*direction.waypoints, *direction.pins) if item.target]

    def at(point: list[float], name: str, shape: str, still: bool = True) -> Any:
        """An Empty of the old score's that is there already, or else a new one."""
        place = rig.matrix_world @ Vector(point)
        for each in (each for each in unused if still and not _may_move(each)):
            apart = each.matrix_world.translation - place
            if (apart.xy if name == "Waypoint" else apart).length < 1e-4:
                return each
        return marker(context, name, place, shape)

    direction.curve, direction.loop = None, score.get("loop", False)
    direction.travel = next((key for key in ("in_place", "root_motion") if key in score), "pelvis")
    for items in (direction.waypoints, direction.poses, direction.pins, direction.hands):
        items.clear()
    for time, *point in reply.get("waypoints", ()):
        item = direction.waypoints.add()
        item.frame, item.target = frame(time), at(point, "Waypoint", "CONE")
    for time, transforms in zip(reply.get("pose_times", ()), reply.get("poses", ()), strict=True):
        add_pose(rig, frame(time), transforms)
    for pin in reply.get("pins", ()):
        item = direction.pins.add()
        item.pin, item.start, item.end = pin["pin"], frame(pin["start"]), frame(pin["end"])
        item.target = at(pin["point"][0][1:], "Pin", "SPHERE", still := len(pin["point"]) == 1)
        for time, *point in () if still else pin["point"]:
            item.target.location = rig.matrix_world @ Vector(point)
            item.target.keyframe_insert("location", frame=frame(time))
        for curve in actions.curves(item.target.animation_data.action) if item.target.animation_data else ():
            for key in curve.keyframe_points:
                key.interpolation = "LINEAR"
    for side, poses in score.get("hands", {}).items():
        for pose in poses:
            item = direction.hands.add()
            item.side, item.pose, item.start, item.end = side, pose["pose"], frame(pose["start"]), frame(pose["end"])
