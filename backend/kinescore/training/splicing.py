"""Scenes that no clip shows: a part's prompt on top of a plain stand, walk or seat."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from kinescore.labels import measured, wording
from kinescore.motion import features
from kinescore.motion.features import AXES, FPS, MOVING
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, from_rotvec, inverse, norm, to_rotvec
from kinescore.motion.skeleton import JOINT, PARENTS, Array, other_side
from kinescore.score import Block
from kinescore.training.scenes import PLAIN_WALK, Focus, Scene, pace_weight, within

WHILE = (" and ", " while ", ", ")
_BASES = (re.compile("stand"), PLAIN_WALK, re.compile(r"sit( on an? [\w ]+)?"), re.compile(r"(run|jog|walk) .*"))
_BASE_SHARES = (0.42, 0.27, 0.2, 0.11)
_GRAFTS = {"head": ["neck", "head"], "spine": ["spine1", "spine2", "spine3"]} | {
    f"{side}_arm": [f"{side}_{kind}" for kind in ("collar", "shoulder", "elbow", "wrist")] for side in ("left", "right")
}
_LOOKING = [JOINT[name] for name in ("spine3", "neck", "head")]
_HELD = re.compile(r"look (left|right|up|down)|raise|reach forward|hold|point|hands? on|bend|lean|arms crossed")
EASE = 0.65  # seconds
_ON_THE_SPOT = {"kick", "lift the knee", "bend forward", "lean left", "lean right", "lean back"}
_ON_THE_WAY = {"curve left": "turn left", "curve right": "turn right"}
RESTAGED_WEIGHT = {"left_leg": 3.0, "right_leg": 3.0, "spine": 0.6, "trajectory": 1.0}


class Splice(NamedTuple):
    base: Scene
    """With one action, from end to end."""
    graft: Array
    """The donor's features, from `lead` seconds before its block."""
    lead: float
    block: Block
    """Where it goes on the base."""
    tracks: tuple[str, ...]
    random: np.random.Generator


def planned(scenes: list[Scene], count: int, random: np.random.Generator) -> Iterator[Splice]:
    """One clip's arm, head or spine on another's stand, walk or seat, so that part prompts learn to combine."""
    donors = list(_donors(scenes))
    stages = [[(s, a) for s in scenes for a in s.written["action"] if _is_stage(s, a, base)] for base in _BASES]
    shares = np.array([share * bool(found) for share, found in zip(_BASE_SHARES, stages, strict=True)])
    if not donors or not shares.any():
        return
    _, kinds, counts = np.unique([f"{len(t)} {b.text}" for _, t, b in donors], return_inverse=True, return_counts=True)
    chances = counts[kinds] ** -0.45 * [len(_sentences(t, b.text)) ** 0.3 for _, t, b in donors]  # what is often said
    weights = [np.array([(a.end - a.start - 1.5) * pace_weight(s, a) for s, a in found]) for found in stages]
    for index in random.choice(len(donors), count, p=chances / chances.sum()):
        base = random.choice(len(stages), p=shares / shares.sum())
        stage, action = stages[base][random.choice(len(stages[base]), p=weights[base] / weights[base].sum())]
        donor, tracks, block = donors[index]
        yield _plan(stage, action, donor, tracks, block, random)


def _is_stage(scene: Scene, action: Block, base: re.Pattern[str]) -> bool:
    if not base.fullmatch(action.text) or action.end - action.start < 2.5:
        return False
    doing = (block.text for track in _GRAFTS for block in within(scene.written.get(track, []), *action[:2]))
    return measured.AT_REST.issuperset(doing)


def _donors(scenes: list[Scene]) -> Iterator[tuple[Scene, tuple[str, ...], Block]]:
    """Part labels that can be said as a sentence, on bodies calm enough for the part to look right on another."""
    for scene in scenes:
        busy = np.abs(scene.frames[:, features.TURN]) * FPS > 1.5
        busy |= (scene.frames[:, features.HEIGHT] < 0.75) | (scene.frames[:, features.HEIGHT] > 1.05)
        bent = scene.frames[:, AXES].reshape(len(busy), -1, 3, 2)[:, MOVING.index(JOINT["spine2"]), 1, 1] < 0.88
        for labels in (scene.written, scene.measured):
            for track in _GRAFTS:
                for block in labels.get(track, []):
                    twins = [b for b in labels.get(other_side(track), []) if b.text == block.text]
                    both = track.endswith("arm") and bool(within(twins, *block[:2]))
                    tracks = ("left_arm", "right_arm") if both else (track,)
                    calm = not (busy | (bent & (track == "head")))[int(block.start * FPS) : int(block.end * FPS)].any()
                    wanted = block.text not in measured.AT_REST and block.end - block.start >= 0.7
                    if calm and wanted and _sentences(tracks, block.text) and not (both and track == "right_arm"):
                        yield scene, tracks, block


def _sentences(tracks: tuple[str, ...], label: str) -> list[str]:
    return wording.of_part("both_arms" if len(tracks) == 2 else tracks[0], label)


def _plan(
    stage: Scene, action: Block, donor: Scene, tracks: tuple[str, ...], block: Block, random: np.random.Generator
) -> Splice:
    seconds = min(action.end - action.start, random.uniform(4, 8))
    start = action.start + random.random() * (action.end - action.start - seconds)
    base = Scene(stage.cut(start, start + seconds), stage.manner, {"action": [Block(0, seconds, action.text)]}, {})
    lead, length = min(0.5, block.start), min(block.end - block.start, 4, seconds - 0.7)
    graft = donor.cut(block.start - lead, min(block.start + length + 0.5, donor.seconds))[: len(base.frames)]
    if _HELD.match(block.text) and random.random() < 0.6:  # artists hold a pose for longer than performers do
        more = int(np.clip((random.uniform(2, 4.5) - length) * FPS, 0, len(base.frames) - len(graft)))
        graft, length = _lingering(graft, lead + length / 2, length / 2, more), length + more / FPS
    first = int(random.integers(len(base.frames) - len(graft) + 1)) / FPS + lead
    return Splice(base, graft, lead, Block(first, first + length, block.text), tracks, random.spawn(1)[0])


def _lingering(frames: Array, middle: float, seconds: float, more: int) -> Array:
    """With more frames, gained by slowing down for some seconds around a moment."""
    own = np.arange(len(frames))
    later = own + more * np.interp(own / FPS, (middle - seconds / 2, middle + seconds / 2), (0, 1))
    at = smooth(np.interp(np.arange(len(frames) + more), later, own), 1.5)
    return make_interp_spline(own, frames, 1)(at).astype(np.float32)


def spliced(plan: Splice) -> Scene:
    base, (action,), (start, end, label) = features.to_motion(plan.base.frames), plan.base.written["action"], plan.block
    # The graft eases in over the donor's own lead-in, and holds its end poses while it fades.
    times = np.arange(len(base)) / FPS
    share = np.interp(times, (start - EASE, start, end, end + EASE), (0, 1, 1, 0))
    share = share**2 * (3 - 2 * share)
    graft = features.to_motion(
        plan.graft[np.clip(((times - start + plan.lead) * FPS).round().astype(int), 0, len(plan.graft) - 1)]
    )
    joints = [JOINT[name] for track in plan.tracks for name in _GRAFTS[track]]
    own, rotations = base.rotations[:, joints], base.rotations.copy()
    rotations[:, joints] = own @ from_rotvec(
        to_rotvec(inverse(own) @ graft.rotations[:, joints]) * share[:, None, None]
    )
    motion = replace(base, rotations=rotations)
    if plan.tracks == ("head",):
        motion = _gazing_as(graft, motion, share)

    whole, written = action[:2], {"action": [action]} | {track: [plan.block] for track in plan.tracks}
    said, plain = _sentences(plan.tracks, label), wording.of_action(action.text)
    if action.text != "stand":
        said = [wording.joined(plain, said, WHILE, plan.random)]
    foci = [Focus("graft", whole, whole, plain, plan.tracks), Focus("gesture", (start, end), whole, said, plan.tracks)]
    return Scene(features.from_motion(motion), plan.base.manner, written, measured.label(motion), foci)


def _gazing_as(donor: Motion, motion: Motion, share: Array) -> Motion:
    """Part of a look comes from the chest. What the neck alone leaves out is shared by chest, neck and head."""
    facing = about(Y, features.heading(motion) - features.heading(donor))
    missing = to_rotvec(facing @ donor.world[:, _LOOKING[-1]] @ inverse(motion.world[:, _LOOKING[-1]]))
    parents, rotations = motion.world[:, np.take(PARENTS, _LOOKING)], motion.rotations.copy()
    third = from_rotvec(missing * share[:, None] / len(_LOOKING))[:, None]
    rotations[:, _LOOKING] = inverse(parents) @ third @ motion.world[:, _LOOKING]
    return replace(motion, rotations=rotations)


def restaged(scene: Scene, random: np.random.Generator) -> Iterator[Scene]:
    """A kick, a bow or a turn moves the whole body and cannot be grafted. Real ones are given a plain caption."""
    for track in ("left_leg", "right_leg", "spine", "trajectory"):
        for block in scene.measured[track]:
            start, end = max(block.start - 2.5, 0), min(block.start + 4.5, block.end + 2, scene.seconds)
            if block.text not in _ON_THE_SPOT | set(_ON_THE_WAY) or block.start < 0.5 or end - start < 2:
                continue
            frames = scene.cut(start, end)
            doing = {action.text for action in within(scene.written["action"], start, end)}
            if block.text in _ON_THE_WAY:
                plain = all(re.fullmatch(r"stand|walk(,| forward| and| in a| curv| turn|$).*", t) for t in doing)
                base, text = "walk", random.choice([block.text, _ON_THE_WAY[block.text]])
            else:
                still = norm(np.ptp(features.travel(frames)[1], axis=0)) < 1
                calm = np.ptp(frames[:, features.TURN].cumsum()) < 2 and frames[:, features.HEIGHT].min() > 0.72
                plain, base, text = bool(still and calm), "stand", block.text
            if plain:
                found = {name: within(blocks, start, end) for name, blocks in scene.measured.items()}
                early, late = random.uniform(0, (0.6, 1.5)) * (base == "stand")
                alike = [b for b in found[track] if b.text == block.text]
                whole = (0, len(frames) / FPS)
                told = [Block(max(b.start - early, 0), b.end + late, text) for b in alike]
                focus = Focus("graft", whole, whole, wording.of_action(base), (track,), RESTAGED_WEIGHT[track])
                yield Scene(frames, scene.manner, {"action": [Block(*whole, base)], track: told}, found, [focus])
