"""The score as properties of an armature, and its JSON form. The backend checks it."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from . import backend
from .errors import UserError

MAX_SEED = 2**31 - 1
TRACKS = ("action", "trajectory", "spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")
ATTRIBUTES = ("age", "gender", "height", "weight")
_FIXED: Any = {"options": set()}  # a score is not animated


class BlockProperties(bpy.types.PropertyGroup):
    track: EnumProperty(
        name="Track",
        description="What the prompt is about. Left is the character's left",
        items=[(track, track.replace("_", " ").title(), "") for track in TRACKS],
        **_FIXED,
    )
    start: FloatProperty(name="From", description="Seconds into the take", min=0, step=10, precision=1, **_FIXED)
    end: FloatProperty(name="To", description="Seconds into the take", min=0, step=10, precision=1, **_FIXED)
    text: StringProperty(name="Prompt", description="What this part does in that time, such as 'wave'", **_FIXED)


def _switch(name: str) -> Any:
    description = f"Set the {name} yourself. Otherwise the prompt's words decide, or else what is usual"
    return BoolProperty(name=f"Set {name.title()}", description=description, **_FIXED)


class ScoreProperties(bpy.types.PropertyGroup):
    text: StringProperty(
        name="Prompt",
        description="What the character does, in English, such as 'a person walks forward and turns left'",
        update=lambda self, context: backend.warm_up(),
        **_FIXED,
    )
    # Soft limits only: Blender would clamp a script's value to a hard one in silence, where the backend refuses it.
    duration: FloatProperty(
        name="Duration",
        description="The take's length, from 0.5 to 60 seconds",
        default=5,
        soft_min=0.5,
        soft_max=60,
        step=50,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        **_FIXED,
    )
    seed: IntProperty(name="Seed", description="Another seed gives another performance", soft_min=0, **_FIXED)
    blocks: CollectionProperty(type=BlockProperties)

    use_age: _switch("age")
    use_gender: _switch("gender")
    use_height: _switch("height")
    use_weight: _switch("weight")
    age: FloatProperty(
        name="Age", description="Years, from 5 to 90", default=30, soft_min=5, soft_max=90, precision=0, **_FIXED
    )
    gender: FloatProperty(
        name="Gender", description="From 0, female, to 1, male", default=0.5, soft_min=0, soft_max=1, **_FIXED
    )
    height: FloatProperty(
        name="Height", description="Metres, from 0.9 to 2.3", default=1.7, soft_min=0.9, soft_max=2.3, **_FIXED
    )
    weight: FloatProperty(
        name="Weight", description="Kilograms", default=68, soft_min=10, soft_max=150, precision=0, **_FIXED
    )
    reshape: BoolProperty(
        name="Shape the Character",
        description="Give the mannequin the body of each new take. One that you have edited or animated is left alone",
        default=True,
        **_FIXED,
    )
    keep_timing: BoolProperty(
        name="Keep Timing",
        description="When restyling, keep the take's length and cadence rather than take the new person's tempo",
        **_FIXED,
    )

    def to_score(self, fps: float) -> dict[str, Any]:
        """Properties are single precision, so numbers are rounded back to what was typed."""
        tracks: dict[str, list[dict[str, Any]]] = {}
        for block in self.blocks:
            times = {"start": round(block.start, 5), "end": round(block.end, 5)}
            tracks.setdefault(block.track, []).append(times | {"text": block.text})
        return {
            "text": self.text,
            "duration": round(self.duration, 5),
            "fps": fps,
            "seed": self.seed,
            "tracks": tracks,
            "attributes": {name: round(getattr(self, name), 5) for name in ATTRIBUTES if getattr(self, f"use_{name}")},
        }

    def fill(self, score: dict[str, Any]) -> None:
        """Take on a score that the backend has checked and completed."""
        if score["seed"] > MAX_SEED:
            raise UserError(f"the seed {score['seed']} is more than Blender can hold; the limit is {MAX_SEED}")
        self.text, self.duration, self.seed = score["text"], score["duration"], score["seed"]
        self.blocks.clear()
        for track, blocks in score["tracks"].items():
            for given in blocks:
                block = self.blocks.add()
                block.track, block.start, block.end, block.text = track, given["start"], given["end"], given["text"]
        for name in ATTRIBUTES:
            setattr(self, f"use_{name}", name in score["attributes"])
            setattr(self, name, score["attributes"].get(name, getattr(self, name)))


CLASSES = (BlockProperties, ScoreProperties)
