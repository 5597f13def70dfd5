"""The score as properties of an armature, and its JSON form. The backend checks it."""

import json
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from . import areas, backend, shelf, smpl_body
from .bone_map import MappedBone
from .direction_properties import FIXED, DirectionProperties, choices
from .errors import UserError
from .phase_properties import PhaseProperties

MAX_SEED = 2**31 - 1
TRACKS = ("action", "trajectory", "spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")
ATTRIBUTES = ("age", "gender", "height", "weight")


def adopt(block: Any, context: Any = None) -> None:
    """Once the artist touches a block that was made from the sentence, or its track, they are all the artist's."""
    blocks = block.id_data.kinescore.blocks
    areas.redraw()
    if any(other.planned and other.track == block.track for other in blocks):
        for other in blocks:
            other.planned = False


_EDITED: Any = FIXED | {"update": adopt}


class BlockProperties(bpy.types.PropertyGroup):
    track: EnumProperty(
        name="Track",
        description="What the prompt is about. Left is the character's left",
        items=choices(*TRACKS),
        **_EDITED,
    )
    start: FloatProperty(name="From", description="Seconds into the take", soft_min=0, step=10, precision=1, **_EDITED)
    end: FloatProperty(name="To", description="Seconds into the take", soft_min=0, step=10, precision=1, **_EDITED)
    text: StringProperty(name="Prompt", description="What this part does in that time, such as 'wave'", **_EDITED)
    mute: BoolProperty(name="Mute", description="Leave this prompt out of the next take", **_EDITED)
    planned: BoolProperty(description="Made from the sentence, and made anew with each take", **FIXED)


def _switch(name: str) -> Any:
    description = f"Set the {name} yourself. Otherwise the prompt's words decide, or else what is usual"
    return BoolProperty(name=f"Set {name.title()}", description=description, **FIXED)


def _optional(name: str, **settings: Any) -> Any:
    """A number behind a switch. A script that sets the number means it to count, so that turns the switch on."""
    return FloatProperty(
        name=name.title(), update=lambda self, context: setattr(self, f"use_{name}", True), **settings, **FIXED
    )


class ScoreProperties(bpy.types.PropertyGroup):
    text: StringProperty(
        name="Prompt",
        description="What the character does, in English, such as 'a person walks forward and turns left'",
        update=lambda self, context: backend.warm_up(),
        **FIXED,
    )
    use_duration: _switch("duration")
    # Soft limits only: Blender would clamp a script's value to a hard one in silence, where the backend refuses it.
    duration: _optional(
        "duration",
        description="The take's length, from 0.5 to 600 seconds",
        default=5,
        soft_min=0.5,
        soft_max=60,
        step=50,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
    )
    seed: IntProperty(name="Seed", description="Another seed gives another performance", soft_min=0, **FIXED)
    adapter: StringProperty(
        name="Adapter",
        description="A file from kinescore finetune, which adds your own capture to what the model knows",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    blocks: CollectionProperty(type=BlockProperties)
    direction: PointerProperty(type=DirectionProperties)
    phase: PointerProperty(type=PhaseProperties)
    bones: CollectionProperty(type=MappedBone)
    takes: CollectionProperty(type=shelf.ListedTake)
    playing: IntProperty(
        name="Take",
        description="Click a take to play it",
        get=lambda self: shelf.playing(self),
        set=lambda self, index: shelf.play(self, index),
        **FIXED,
    )
    variations: IntProperty(
        name="Variations", description="How many takes to make at a click", default=4, min=1, max=32, **FIXED
    )
    show_strips: BoolProperty(
        name="Strips", description="Show the timed prompts in the Timeline and the Dope Sheet", default=True, **FIXED
    )
    shape: FloatVectorProperty(
        name="Shape",
        description="Of an SMPL body, in standard deviations",
        size=smpl_body.SHAPES,
        min=-10,
        max=10,
        soft_min=-3,
        soft_max=3,
        update=smpl_body.slid,
        **FIXED,
    )

    use_age: _switch("age")
    use_gender: _switch("gender")
    use_height: _switch("height")
    use_weight: _switch("weight")
    age: _optional("age", description="Years, from 5 to 90", default=30, soft_min=5, soft_max=90, precision=0)
    gender: _optional("gender", description="From 0, female, to 1, male", default=0.5, soft_min=0, soft_max=1)
    height: _optional("height", description="Metres, from 0.9 to 2.3", default=1.7, soft_min=0.9, soft_max=2.3)
    weight: _optional("weight", description="Kilograms", default=68, soft_min=10, soft_max=150, precision=0)
    reshape: BoolProperty(
        name="Shape the Character",
        description="Give the mannequin the body of each new take. One that you have edited or animated is left alone",
        default=True,
        **FIXED,
    )
    keep_timing: BoolProperty(
        name="Keep Timing",
        description="When restyling, keep the take's length and cadence rather than take the new person's tempo",
        **FIXED,
    )

    def tracks(self, planned: bool) -> dict[str, list[dict[str, Any]]]:
        tracks: dict[str, list[dict[str, Any]]] = {}
        for block in (block for block in self.blocks if not block.mute and block.planned == planned):
            times = {"start": round(block.start, 5), "end": round(block.end, 5)}
            tracks.setdefault(block.track, []).append(times | {"text": block.text})
        return tracks

    def to_score(self, fps: float) -> dict[str, Any]:
        """Properties are single precision, so numbers are rounded back to what was typed."""
        return {
            "text": self.text,
            "duration": round(self.duration, 5) if self.use_duration else None,
            "fps": fps,
            "seed": self.seed,
            "tracks": self.tracks(planned=False),
            "attributes": {name: round(getattr(self, name), 5) for name in ATTRIBUTES if getattr(self, f"use_{name}")},
        }

    def saying(self, words: str) -> list[Any]:
        """The score itself and those of the artist's blocks, if their text holds these words."""
        holders = [self, *(block for block in self.blocks if not block.planned)]
        return [holder for holder in holders if words in " ".join(holder.text.split())]

    def fill(self, score: dict[str, Any]) -> None:
        """Take on a score that the backend has checked and completed."""
        if score["seed"] > MAX_SEED:
            raise UserError(f"the seed {score['seed']} is more than Blender can hold; the limit is {MAX_SEED}")
        self.text, self.seed = score["text"], score["seed"]
        self.phase.loaded = json.dumps(score["phase"]) if "phase" in score else ""
        self.blocks.clear()
        self._add_blocks(score["tracks"], planned=False)
        values = score["attributes"] | {"duration": score["duration"]}
        for name in ("duration", *ATTRIBUTES):
            setattr(self, f"use_{name}", False)
            if values.get(name) is not None:
                setattr(self, name, values[name])

    def show_plan(self, asked: dict[str, Any], performed: dict[str, Any], later: float) -> None:
        """Show what the backend added to a score: its steps and its duration. Its own blocks move `later`."""
        for index in reversed(range(len(self.blocks))):
            if self.blocks[index].planned:
                self.blocks.remove(index)
        for block in self.blocks if later else ():
            block.start, block.end = block.start + later, block.end + later
        self._add_blocks({k: v for k, v in performed["tracks"].items() if k not in asked["tracks"]}, planned=True)
        if not self.use_duration:
            self.duration = performed["duration"]
            self.use_duration = False
        elif later:
            self.duration += later

    def _add_blocks(self, tracks: dict[str, list[dict[str, Any]]], planned: bool) -> None:
        before = len(self.blocks)
        for track, blocks in tracks.items():
            for given in blocks:
                block = self.blocks.add()
                block.track, block.start, block.end, block.text = track, given["start"], given["end"], given["text"]
        for block in self.blocks[before:]:
            block.planned = planned


CLASSES = (BlockProperties, ScoreProperties)
