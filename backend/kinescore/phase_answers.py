"""What the backend does when an Action's phase is read or edited."""

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kinescore import knobs
from kinescore.answers import motion_of, rig_of
from kinescore.direction import Direction
from kinescore.motion import channels, travel
from kinescore.motion.channels import LOCATION, ROTATION
from kinescore.phase.editing import Editor
from kinescore.phase.rhythm import keys, rhythmic_in_both
from kinescore.wire import Message

if TYPE_CHECKING:
    from kinescore.api import Kinescore


@lru_cache(2)
def _slot(*_: object) -> list[Editor]:
    """A drag sends the same motion many times a second, and it is read only once."""
    return []


def answer(model: "Kinescore", request: Message) -> Message:
    """Without `phase`, the motion's own curves. With it, the transforms that the knobs give."""
    rig, base, fps, score = rig_of(request), request["base"], request["fps"], request.get("score", {})
    if not (slot := _slot(model, rig, hashlib.sha1(base).digest(), fps, repr(score))):
        slot.append(model.editor(motion_of(request, rig, "base", fps), Direction.parse(score)))
    (editor,) = slot
    if "phase" not in request:
        parts, seconds = editor.reading.parts, (len(base) - 1) / fps
        names = list(knobs.AT_REST)
        if "driver" in request:
            driver = model.editor(motion_of(request, rig, "driver", fps)).reading.parts
            parts, names = (
                {part: driver[part] for part in rhythmic_in_both(parts, driver)},
                names[: 2 - editor.direction.loop],
            )
        return {"curves": {part: {k: keys(own, k, seconds) for k in names} for part, own in parts.items()}}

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
        rig.pose_root(transforms, *travel.root_bone(motion, editor.direction.start.position[1]))
    rig.pose(transforms, motion)
    for bone, joints in rig.links.joints.items():
        if (changed := moved[:, joints].any(1)).any():
            transforms[:, bone, ROTATION] = channels.near(
                transforms[:, bone, ROTATION], base[:, bone, ROTATION], rig.modes[bone]
            )
        transforms[~changed, bone] = base[~changed, bone]
    return {"transforms": transforms, "notes": notes + editor.notes(turned)}
