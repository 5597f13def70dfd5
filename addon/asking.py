"""What each of the panel's buttons asks of the backend."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

from ..backend.kinescore.wire import Message
from . import actions, armature, character, describing, directing, phase, seeing, smpl_body, takes
from .errors import UserError


@dataclass
class Asked:
    request: Message
    first_frame: int
    note: str = ""
    source: int = 0
    """The session_uid of the Action whose other curves the take keeps, if there is one."""
    later: float = 0.0
    """Seconds by which the score's timed prompts have moved."""


def ask(context: Any, rig: Any, op: str) -> Asked:
    describing.check(rig)
    smpl_body.fit(rig)
    if op != "restyle" and rig.kinescore.direction.travel == "root_motion" and character.is_mannequin(rig):
        character.add_root(rig)
    score = rig.kinescore.to_score(armature.frame_rate(context.scene))
    request = {"op": "generate", **describing.describe(rig), "score": score, "progress": True}
    if op == "restyle":
        stored, action = takes.stored(rig), actions.current(rig)
        request |= stored | {"op": op, "keep_timing": rig.kinescore.keep_timing, "reshape": character.may_reshape(rig)}
        edited = f"Your edits stay in {action.name}, and are not in the restyled take."
        return Asked(
            request | {"standing": actions.live(rig)},
            round(action.curve_frame_range[0]),
            "" if takes.is_untouched(action) or phase.state(action) else edited,
        )
    if op == "generate":
        asked = Asked(request | {"reshape": character.may_reshape(rig)}, context.scene.frame_start)
        score["phase"] = json.loads(rig.kinescore.phase.loaded or "{}")
    else:
        asked = _changing(rig, op, request)
    asked.request |= directing.request(context, rig, score, asked.first_frame, curved := op in ("generate", "redo"))
    if rig.kinescore.direction.curve and not curved:
        asked.note = "A curve is for a whole take, so the new frames do not follow it; waypoints would lead them."
    return asked


def _all_of(action: Any) -> tuple[float, float]:
    """Its keys, even where a manual frame range leaves some out."""
    ends = [*action.frame_range, *action.curve_frame_range]
    return min(ends), max(ends)


def _changing(rig: Any, op: str, request: Message) -> Asked:
    """The current Action becomes a clip of the score."""
    direction, score, action = rig.kinescore.direction, request["score"], actions.current(rig)
    if action is None:
        raise UserError(f"{rig.name} has no Action to {op}: generate a take first")
    frames, fps = actions.checked_range(action, *_all_of(action)), score["fps"]
    request |= seeing.sampled(rig, "clip 0", action, frames)
    before, after = (round(seconds * fps) * (op == "extend") for seconds in (direction.before, direction.after))
    if min(before, after) < 0 or (op == "extend" and not before + after):
        raise UserError("say how many seconds to add, before the Action or after it")
    score |= {
        "clips": [{"source": action.name, "start": before / fps}],
        "duration": (before + len(frames) + after) / fps,
    }
    for block in (block for blocks in score["tracks"].values() for block in blocks):
        block["start"], block["end"] = block["start"] + before / fps, block["end"] + before / fps
    if op == "redo":
        first, last = max(direction.redo_start, frames[0]), min(direction.redo_end, frames[-1])
        if last < first:
            raise UserError(
                f"there is nothing to redo in that range: {action.name} runs from frame {frames[0]} to {frames[-1]}"
            )
        span = {"start": (first - frames[0]) / fps, "end": (last + 1 - frames[0]) / fps}
        score["redo"] = span | {"parts": sorted(direction.redo_parts)}
        if (planned := (takes.record(action) or {}).get("score")) and planned["text"].split() == score["text"].split():
            fits = abs(planned["duration"] - score["duration"]) < 1 / fps  # then its steps keep their times
            score["duration"] = planned["duration"] if fits else score["duration"]
            score["tracks"] = (rig.kinescore.tracks(planned=True) if fits else {}) | score["tracks"]
        score["seed"] += zlib.crc32(request["clip 0"].tobytes())  # so that each press gives another performance
    if op == "bridge":
        if direction.second is None:
            raise UserError("choose the Action to lead into")
        others = actions.checked_range(direction.second, *direction.second.frame_range)
        request |= seeing.sampled(rig, "clip 1", direction.second, others)
        second = {"source": direction.second.name, "start": len(frames) / fps + direction.gap, "align": direction.align}
        score |= {"clips": [*score["clips"], second], "duration": None}
    return Asked(request, frames[0] - before, source=action.session_uid, later=before / fps)
