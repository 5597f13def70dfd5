"""Between an armature's score and the command line's JSON."""

import json
import zlib
from pathlib import Path
from typing import Any

import bpy

from . import actions, armature, backend, describing, directing, phase, takes

EXAMPLES: dict[str, tuple[str, dict[str, Any]]] = json.loads(Path(__file__).with_name("examples.json").read_bytes())
"""By name, what each shows and its score."""


def load(context: Any, rig: Any, text: str) -> float:
    """Returns the frame rate that the score asks for."""
    request = {"op": "check", "json": text, "fps": armature.frame_rate(context.scene)}
    reply = backend.wait(backend.client().submit(request | describing.describe(rig)))
    directing.refuse_unloadable(score := reply["score"])
    rig.kinescore.fill(score)
    directing.fill(context, rig, reply)
    return float(score["fps"])


def written(context: Any, rig: Any) -> str:
    """With the phase edits of the current Action, and places counted from where the armature rests."""
    score = rig.kinescore.to_score(armature.frame_rate(context.scene))
    score["phase"] = json.loads(rig.kinescore.phase.loaded or "{}")
    if phase.state(action := actions.current(rig)):
        for part, own in phase.knobs(rig, action).items():
            steady = {
                knob: points[0][1] if len({v for _, v in points}) == 1 else points for knob, points in own.items()
            }
            score["phase"][part] = score["phase"].get(part, {}) | steady
    request = {"op": "check", "score": score, **describing.describe(rig)}
    request |= directing.request(context, rig, score, context.scene.frame_start, curved=True)
    del request["standing"]
    score.pop("start", None)
    return json.dumps(backend.wait(backend.client().submit(request))["score"], indent=1, ensure_ascii=False) + "\n"


def signature(context: Any, rig: Any) -> int:
    """It changes with all that a take is made from, and not as the timeline plays."""
    score, direction = rig.kinescore, rig.kinescore.direction
    items = [*direction.waypoints, *direction.poses, *direction.pins, *direction.hands]
    about = [score.to_score(armature.frame_rate(context.scene)), score.adapter, direction.loop, direction.travel]
    about += [[getattr(item, name) for name in type(item).__annotations__ if name != "target"] for item in items]
    things = [getattr(item, "target", None) for item in items] + [direction.curve]
    about += [_place(thing) for thing in ([rig, *things] if any(things) else ()) if thing]
    for spline in direction.curve.data.splines if direction.curve else ():
        about += [(point.co, point.handle_left, point.handle_right) for point in spline.bezier_points]
        about += [direction.speed, *(point.co for point in spline.points)]
    return zlib.crc32(repr(about).encode())


def _place(thing: Any) -> object:
    action = actions.current(thing) if thing.type != "ARMATURE" else None
    own = takes.checksum(action) if action else thing.matrix_basis[:]
    return own, thing.parent and _place(thing.parent)


def remembered(context: Any, rig: Any, score: dict[str, Any]) -> dict[str, Any]:
    """What a take keeps of the panel, beside the score as it was performed."""
    direction = rig.kinescore.direction
    poses, curve = [[pose.frame, pose.bones] for pose in direction.poses], direction.curve and direction.curve.name
    return {
        "score": score,
        "poses": poses,
        "curve": curve,
        "adapter": rig.kinescore.adapter,
        "signature": signature(context, rig),
    }


def reopen(context: Any, rig: Any, record: dict[str, Any]) -> None:
    """Waypoints and pins come back where they were then. A curve that is still in the file is used as it is now."""
    panel, direction = record.get("panel", {}), rig.kinescore.direction
    score = {key: value for key, value in record["score"].items() if key not in ("start", "clips", "redo")}
    if curve := bpy.data.objects.get(panel.get("curve") or ""):
        score.pop("path", None)
    own = panel.get("score", {})
    load(context, rig, json.dumps(score | (own if own.get("text") or own.get("tracks") else {})))
    direction.curve, rig.kinescore.adapter = curve, panel.get("adapter", "")
    if "poses" in panel:
        direction.poses.clear()
        for frame, bones in panel["poses"]:
            pose = direction.poses.add()
            pose.frame, pose.bones = frame, bones
    if own:
        rig.kinescore.show_plan(own, score, 0)
