"""The generator's raw material: labelled stretches of motion, real and spliced, and what to crop from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from kinescore.labels import measured, wording
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import from_rotvec, inverse, to_rotvec
from kinescore.motion.skeleton import JOINT, Array, other_side
from kinescore.score import Block
from kinescore.training.corpus import Clip

Tracks = dict[str, list[Block]]
MARGIN = 0.6  # seconds of a neighbouring action that a crop may take in
THEN, WHILE = (", then ", " and ", " and then ", " then "), (" and ", " while ", ", ")
_IDLE = re.compile(r"(stand|stand still|stand up straight|straighten up|lower the arms( and stand)?|sit)")
_PLAIN_WALK = re.compile(r"walk( forward| straight( ahead)?)?")
_BASES = (re.compile("stand"), _PLAIN_WALK, re.compile(r"sit( on a \w+)?"), re.compile(r"(run|jog|walk) .*"))
_BASE_SHARES = (0.5, 0.25, 0.13, 0.12)
_AT_REST = {"hang down", "look ahead", "upright", "stand", "step"}
_GRAFTS = {"head": ["neck", "head"], "spine": ["spine1", "spine2", "spine3"]} | {
    f"{side}_arm": [f"{side}_{kind}" for kind in ("collar", "shoulder", "elbow", "wrist")] for side in ("left", "right")
}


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

    def motion(self, start: float, end: float) -> Motion:
        return features.to_motion(self.frames[round(start * FPS) : round(end * FPS)])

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


def _within(blocks: list[Block], start: float, end: float) -> list[Block]:
    """The blocks that fall in a span, timed from its start."""
    cut = (Block(max(b.start, start) - start, min(b.end, end) - start, b.text) for b in blocks)
    return sorted(block for block in cut if block.end - block.start > 0.2)


def captured(clip: Clip, random: np.random.Generator) -> Scene:
    frames, start = clip.versions[0].astype(np.float32), clip.start / FPS
    written = {track: _within(blocks, start, start + len(clip) / FPS) for track, blocks in clip.labels.tracks.items()}
    scene = Scene(frames, clip.manners[0], written, measured.label(features.to_motion(frames)))
    whole, actions = (0, scene.seconds), written["action"]
    paces = [_pace_weight(scene, action) for action in actions]
    scene.foci.append(Focus("any", whole, whole, [], weight=scene.seconds))
    if clip.labels.captions and len(actions) * 2 > len(clip.labels.tracks["action"]) - 1:
        scene.foci.append(Focus("caption", whole, whole, clip.labels.captions, weight=min([1, *paces])))
    for index, (action, pace) in enumerate(zip(actions, paces, strict=True)):
        room = _room(scene, actions, index, index)
        scene.foci.append(Focus("action", action[:2], room, wording.of_action(action.text), ("action",), pace))
    for index, (first, second) in enumerate(pairwise(actions)):
        if not _IDLE.fullmatch(first.text) and not _IDLE.fullmatch(second.text) and first.text != second.text:
            steps = wording.of_action(first.text), wording.of_action(second.text)
            span = max(first.start, first.end - 2.5), min(second.end, second.start + 2.5)
            captions = [wording.joined(*steps, THEN, random) for _ in range(2)]
            scene.foci.append(Focus("steps", span, _room(scene, actions, index, index + 1), captions, ("action",)))
    return scene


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


def _pace_weight(scene: Scene, action: Block) -> float:
    """People dawdle on a small capture stage. A plain "walk" is learnt from those nearest to an ordinary pace."""
    if not _PLAIN_WALK.fullmatch(action.text):
        return 1.0
    speed = np.median(scene.frames[int(action.start * FPS) : int(action.end * FPS), features.STEP][:, 1]) * FPS
    return float(0.03 + 14 * np.exp(-(((speed - 1.35) / 0.22) ** 2)))


def spliced(scenes: list[Scene], count: int, random: np.random.Generator) -> Iterator[Scene]:
    """One clip's arm, head or spine on another's stand, walk or seat, so that part prompts learn to combine."""
    donors = list(_donors(scenes))
    stages = [[(s, a) for s in scenes for a in s.written["action"] if _is_stage(s, a, base)] for base in _BASES]
    shares = np.array([share * bool(found) for share, found in zip(_BASE_SHARES, stages, strict=True)])
    if not donors or not shares.any():
        return
    _, kinds, counts = np.unique([f"{len(t)} {b.text}" for _, t, b in donors], return_inverse=True, return_counts=True)
    chances = counts[kinds] ** -0.35
    weights = [np.array([(a.end - a.start - 1.5) * _pace_weight(s, a) for s, a in found]) for found in stages]
    for index in random.choice(len(donors), count, p=chances / chances.sum()):
        base = random.choice(len(stages), p=shares / shares.sum())
        stage, action = stages[base][random.choice(len(stages[base]), p=weights[base] / weights[base].sum())]
        donor, tracks, block = donors[index]
        yield _splice(stage, action, donor, tracks, block, random)


def _is_stage(scene: Scene, action: Block, base: re.Pattern[str]) -> bool:
    if not base.fullmatch(action.text) or action.end - action.start < 2.5:
        return False
    return not any(_within(scene.written.get(track, []), *action[:2]) for track in _GRAFTS)


def _donors(scenes: list[Scene]) -> Iterator[tuple[Scene, tuple[str, ...], Block]]:
    """Part labels that can be said as a sentence, on bodies calm enough for the part to look right on another."""
    for scene in scenes:
        busy = np.abs(scene.frames[:, features.TURN]) * FPS > 1.5
        busy |= (scene.frames[:, features.HEIGHT] < 0.75) | (scene.frames[:, features.HEIGHT] > 1.05)
        for labels in (scene.written, scene.measured):
            for track in _GRAFTS:
                for block in labels.get(track, []):
                    twins = [b for b in labels.get(other_side(track), []) if b.text == block.text]
                    both = track.endswith("arm") and bool(_within(twins, *block[:2]))
                    tracks = ("left_arm", "right_arm") if both else (track,)
                    calm = not busy[int(block.start * FPS) : int(block.end * FPS)].any()
                    wanted = block.text not in _AT_REST and block.end - block.start >= 0.7
                    if calm and wanted and _sentences(tracks, block.text) and not (both and track == "right_arm"):
                        yield scene, tracks, block


def _sentences(tracks: tuple[str, ...], label: str) -> list[str]:
    return wording.of_part("both_arms" if len(tracks) == 2 else tracks[0], label)


def _splice(
    stage: Scene, action: Block, donor: Scene, tracks: tuple[str, ...], block: Block, random: np.random.Generator
) -> Scene:
    seconds = min(action.end - action.start, random.uniform(4, 7))
    start = action.start + random.random() * (action.end - action.start - seconds)
    base = stage.motion(start, start + seconds)
    lead, length = min(0.5, block.start), min(block.end - block.start, 4, seconds - 0.7)
    graft = donor.motion(block.start - lead, min(block.start + length + 0.5, donor.seconds))[: len(base)]
    first = int(random.integers(len(base) - len(graft) + 1))
    # The graft eases in over the donor's own lead-in, and holds its end poses while it fades.
    frame = np.arange(len(base)) - first
    share = np.interp(
        frame, (lead * FPS - 13, lead * FPS, (lead + length) * FPS, (lead + length) * FPS + 13), (0, 1, 1, 0)
    )
    share = share**2 * (3 - 2 * share)
    joints = [JOINT[name] for track in tracks for name in _GRAFTS[track]]
    own, other = base.rotations[:, joints], graft.rotations[np.clip(frame, 0, len(graft) - 1)][:, joints]
    rotations = base.rotations.copy()
    rotations[:, joints] = own @ from_rotvec(to_rotvec(inverse(own) @ other) * share[:, None, None])
    motion = replace(base, rotations=rotations)

    placed = Block(first / FPS + lead, first / FPS + lead + length, block.text)
    whole = (0, len(motion) / FPS)
    written = {"action": [Block(*whole, action.text)]} | {track: [placed] for track in tracks}
    said, plain = _sentences(tracks, block.text), wording.of_action(action.text)
    if action.text != "stand":
        said = [wording.joined(plain, said, WHILE, random)]
    foci = [Focus("graft", whole, whole, plain, tracks), Focus("gesture", placed[:2], whole, said, tracks)]
    return Scene(features.from_motion(motion), stage.manner, written, measured.label(motion), foci)
