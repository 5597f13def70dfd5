"""The generator's raw material: labelled stretches of motion, and what to crop from them."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from kinescore.body.manner import Manner
from kinescore.labels import measured, wording
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.skeleton import Array, other_side
from kinescore.score import Block
from kinescore.training.corpus import Clip
from kinescore.training.warp import warp

Tracks = dict[str, list[Block]]
MARGIN = 0.6  # seconds of a neighbouring action that a crop may take in
THEN = (", then ", " and ", " and then ", " then ")
SPEEDS = (0.88, 1.13)
NUDGES = (0.92, 0.9, 0.75, -3, -0.015, -3), (1.08, 1.1, 1.25, 3, 0.015, 3)  # the least and the most of a Manner's warps
PLAIN_WALK = re.compile(r"walk( forward| straight( ahead)?)?")
_PACES = {
    PLAIN_WALK: (110.0, 1.42),
    re.compile(r"walk (forward )?(fast|quickly|briskly)"): (128.0, 1.55),
    re.compile(r"walk (in a circle|curving|in a curve)(( to the)? (left|right))?"): (106.0, 1.2),
}
_IDLE = re.compile(
    r"(stand|sit|lie|kneel)( (on|at|in|with|holding|still|face|crouched)\b.*)?|stay .*|hold an? .*(stance|pose)"
    r"|stand up straight|straighten up|lower the arms( and stand)?"
)


@dataclass(frozen=True)
class Focus:
    """Something worth a crop: its span, how far a crop may spread around it, and the captions that fit."""

    kind: str
    span: tuple[float, float]
    room: tuple[float, float]
    captions: list[str]
    tracks: tuple[str, ...] = ()
    """The tracks that it is about, which are never masked when there is no caption to say it."""
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Scene:
    frames: Array
    manner: Array
    written: Tracks
    measured: Tracks
    foci: list[Focus] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return len(self.frames) / FPS

    def cut(self, start: float, end: float) -> Array:
        return self.frames[round(start * FPS) : round(end * FPS)]

    def mirrored(self) -> "Scene":
        written, found = (
            {other_side(t): [b._replace(text=wording.mirrored(b.text)) for b in blocks] for t, blocks in tracks.items()}
            for tracks in (self.written, self.measured)
        )
        foci = [
            replace(f, captions=[wording.mirrored(c) for c in f.captions], tracks=tuple(map(other_side, f.tracks)))
            for f in self.foci
        ]
        return Scene(features.mirrored(self.frames), self.manner, written, found, foci)


def within(blocks: list[Block], start: float, end: float) -> list[Block]:
    """The blocks that fall in a span, timed from its start."""
    cut = (Block(max(b.start, start) - start, min(b.end, end) - start, b.text) for b in blocks)
    return sorted(block for block in cut if block.end - block.start > 0.2)


def names_of(label: str) -> list[tuple[str, str]]:
    """What an action can be asked for by, each with its kind of focus."""
    return [("action", label), *(("basic", basic) for basic in wording.basics_of(label))]


def captured(clip: Clip, random: np.random.Generator) -> Scene:
    frames, start = clip.versions[0].astype(np.float32), clip.start / FPS
    written = {track: within(blocks, start, start + len(clip) / FPS) for track, blocks in clip.labels.tracks.items()}
    scene = Scene(frames, clip.manners[0], written, measured.label(features.to_motion(frames)))
    whole, actions = (0, scene.seconds), written["action"]
    scene.foci.append(Focus("any", whole, whole, [], weight=scene.seconds))
    if clip.labels.captions and len(actions) * 2 > len(clip.labels.tracks["action"]) - 1:
        weight = min([1, *(pace_weight(scene, action) for action in actions)])
        scene.foci.append(Focus("caption", whole, whole, wording.of_captions(clip.labels.captions), weight=weight))
    for index, action in enumerate(actions):
        room = _room(scene, actions, index, index)
        for kind, text in names_of(action.text):
            weight = pace_weight(scene, action._replace(text=text))
            scene.foci.append(Focus(kind, action[:2], room, wording.of_action(text), ("action",), weight))
    for index, (first, second) in enumerate(pairwise(actions)):
        if not _IDLE.fullmatch(first.text) and not _IDLE.fullmatch(second.text) and first.text != second.text:
            steps = wording.on_track("action", first.text), wording.on_track("action", second.text)
            span = max(first.start, first.end - 2.5), min(second.end, second.start + 2.5)
            captions = [wording.joined(*steps, THEN, random)]
            scene.foci.append(Focus("steps", span, _room(scene, actions, index, index + 1), captions, ("action",)))
    return scene


def varied(scene: Scene, random: np.random.Generator) -> Scene:
    """The scene at another speed and stride. As artists time it, an action's block runs on over the rest after it."""
    speed, motion = random.uniform(*SPEEDS), features.to_motion(scene.frames)
    motion = warp(motion, Manner(0.5, *random.uniform(*NUDGES)))
    frames = features.from_motion(replace(motion, fps=FPS * speed).resampled(FPS))
    actions = list(scene.written["action"])
    for index, (action, rest) in enumerate(pairwise(scene.written["action"])):
        if _IDLE.fullmatch(rest.text) and not _IDLE.fullmatch(action.text) and action.end - action.start < 2.5:
            end = min(rest.end, rest.start + 2)
            actions[index : index + 2] = action._replace(end=end), rest._replace(start=end)
    written, found = (
        {track: [Block(b.start / speed, b.end / speed, b.text) for b in blocks] for track, blocks in tracks.items()}
        for tracks in (scene.written | {"action": actions}, scene.measured)
    )
    foci = [
        replace(f, span=(f.span[0] / speed, f.span[1] / speed), room=(f.room[0] / speed, f.room[1] / speed))
        for f in scene.foci
    ]
    return Scene(frames, scene.manner, written, found, foci)


def _room(scene: Scene, actions: list[Block], first: int, last: int) -> tuple[float, float]:
    """A crop may take in any idling beside an action, so that a short action can fill a long take."""
    start, end = actions[first].start - MARGIN, actions[last].end + MARGIN
    if _IDLE.fullmatch(actions[first].text):
        return actions[first][:2]
    if first and _IDLE.fullmatch(actions[first - 1].text):
        start = max(actions[first - 1].start, start - 1)
    if last + 1 < len(actions) and _IDLE.fullmatch(actions[last + 1].text):
        end = actions[last + 1].end
    return max(start, 0), min(end, scene.seconds)


def pace_of(label: str) -> tuple[float, float] | None:
    """The steps a minute and the stride that a label means, if it is of an ordinary walk."""
    return next((pace for pattern, pace in _PACES.items() if pattern.fullmatch(label)), None)


def pace_weight(scene: Scene, action: Block) -> float:
    """An ordinary walk is learnt from the performances that are nearest to its pace."""
    if not (pace := pace_of(action.text)):
        return 1.0
    steps = scene.frames[int(action.start * FPS) : int(action.end * FPS), features.STEP]
    speed = np.median(np.hypot(*steps.T)) * FPS
    return float(0.02 + 4 * np.exp(-(((speed - np.prod(pace) / 120) / 0.15) ** 2)))
