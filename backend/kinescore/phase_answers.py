"""What the backend does when an Action's phase is read or edited."""

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kinescore import knobs
from kinescore.answers import rig_of
from kinescore.direction import Direction
from kinescore.motion import channels, travel
from kinescore.motion.channels import LOCATION, ROTATION
from kinescore.motion.rig import Rig
from kinescore.motion.rotations import Y
from kinescore.phase import report
from kinescore.phase.editing import Editor
from kinescore.phase.rhythm import rhythmic_in_both
from kinescore.wire import Message

if TYPE_CHECKING:
    from kinescore.api import Kinescore


@lru_cache(2)
def _slot(_: bytes) -> list[tuple[Rig, Editor]]:
    """A drag sends the same motion many times a second, and it is read only once."""
    return []


def answer(model: "Kinescore", request: Message) -> Message:
    """Without `phase`, the motion's own curves. With it, the transforms that the knobs give."""
    base, fps, score = request["base"], request["fps"], request.get("score", {})
    about = repr((fps, score, request["modes"], request["metres"])).encode()
    if not (slot := _slot(hashlib.sha1(base.tobytes() + request["rest"].tobytes() + about).digest())):
        rig = rig_of(request)
        slot.append((rig, model.editor(rig.read(base, fps), Direction.parse(score))))
    rig, editor = slot[0]
    if "phase" not in request:
        parts, seconds = editor.reading.parts, (len(base) - 1) / fps
        names = list(knobs.AT_REST)
        if "driver" in request:
            driver = model.editor(rig.read(request["driver"], fps)).reading.parts
            parts, names = (
                {part: driver[part] for part in rhythmic_in_both(parts, driver)},
                names[: 2 - editor.direction.loop],
            )
        return {"curves": {part: {k: report.keys(own, k, seconds) for k in names} for part, own in parts.items()}}

    notes, (least, most) = [], knobs.RANGES["amplitude"]
    for part, own in request["phase"].items():  # a curve in degrees can ask for anything of a limb that hardly moves
        if any(not least <= gain <= most for _, gain in own.get("amplitude", ())):
            own["amplitude"] = [(time, min(max(gain, least), most)) for time, gain in own["amplitude"]]
            notes.append(f"the amplitude of {part} is held within {least} to {most} times its own")
    turned = knobs.parse(request["phase"])
    motion, transforms = editor.edit(turned, request.get("answered", True)), base.copy()
    moved = (motion.rotations != editor.motion.rotations).any((2, 3))
    moved[:, 0] |= (motion.root != editor.motion.root).any(1)
    if moved[:, 0].any() and rig.above and np.ptp(base[:, rig.above[-1], LOCATION], axis=0).any():
        places, facings = travel.root_bone(motion)
        rig.pose_root(transforms, places + editor.direction.start.position[1] * Y, facings)
    rig.pose(transforms, motion)
    for joint, bone in ((joint, bone) for joint, bone in enumerate(rig.joints) if bone >= 0):
        if moved[:, joint].any():
            transforms[:, bone, ROTATION] = channels.near(
                transforms[:, bone, ROTATION], base[:, bone, ROTATION], rig.modes[bone]
            )
        transforms[~moved[:, joint], bone] = base[~moved[:, joint], bone]
    return {"transforms": transforms, "notes": notes + editor.notes(turned)}
