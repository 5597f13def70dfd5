"""Listing what the training clips show, as the model's repertoire."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from kinescore.labels import wording
from kinescore.motion import features
from kinescore.motion.features import FPS, HEIGHT
from kinescore.motion.rotations import norm, unit
from kinescore.motion.skeleton import ANKLES, JOINT, Array, pair, without_side
from kinescore.pipeline.repertoire import Repertoire
from kinescore.pipeline.text import TextEncoder, meaning
from kinescore.training.scenes import Scene

WORDINGS = 40  # of one label, at most
_CORE = [0, JOINT["neck"], *ANKLES]


def catalogue(scenes: list[Scene], encoder: TextEncoder) -> Repertoire:
    found = defaultdict(list)
    for scene in scenes:
        for part, label, frames in _performances(scene):
            points = features.points(frames)
            still = norm(np.ptp(points[:, _CORE], axis=0)).max() < 0.3 and norm(features.travel(frames)[1]).max() < 0.4
            raised = np.percentile(points[:, pair("wrist"), 1] - points[:, :1, 1], 75, axis=0) > 0.15
            for name in {label, wording.mirrored(label)}:
                found[part, name].append((len(frames) / FPS, frames[-1, HEIGHT] < 0.75, still, raised.sum()))
    keys, meanings = sorted(found), []
    for start in tqdm(range(0, len(keys), 200), "listing actions", unit="batch"):
        texts = [_wordings(*key) for key in keys[start : start + 200]]
        vectors = (meaning(tokens) for tokens in encoder([text for group in texts for text in group]))
        meanings += [unit(np.mean([next(vectors) for _ in group], 0)) for group in texts]
    seconds = np.array([np.percentile(np.array(found[key])[:, 0], 80) for key in keys])
    _, seated, still, arms = np.array([np.mean(found[key], 0) for key in keys]).T
    parts, names = np.array(keys).T
    return Repertoire(names, parts, np.array(meanings), seconds, seated > 0.5, still > 0.5, arms, _verbs(keys))


def _performances(scene: Scene) -> Iterator[tuple[str, str, Array]]:
    """The part, the label and the features of each labelled span."""
    yield from (("caption", focus.captions[0], scene.frames) for focus in scene.foci if focus.kind == "caption")
    for tracks in (scene.written, scene.measured):
        for track, blocks in tracks.items():
            for block in blocks:
                if not len(frames := scene.cut(block.start, block.end)):
                    continue
                for label in wording.basics_of(block.text) if track == "action" else ():
                    yield track, label, frames
                yield without_side(track), block.text, frames


def _wordings(part: str, label: str) -> list[str]:
    tracks = [f"{side}_{part}" for side in ("left", "right")] if part in ("arm", "leg") else [part]
    texts = wording.of_action(label) if part == "action" else [t for k in tracks for t in wording.on_track(k, label)]
    texts = list(dict.fromkeys(map(wording.without_subject, texts)))
    return texts[:: -(-len(texts) // WORDINGS)]


def _verbs(keys: list[tuple[str, str]]) -> frozenset[str]:
    """Words in -s that follow a subject, the first words of labels with no paraphrase, and the stems of both."""
    actions = [wording.of_action(label) for part, label in keys if part == "action"]
    said = (text for texts in actions for text in texts)
    verbs = {rest.split()[0] for text in said if (rest := wording.without_subject(text)) != text}
    verbs = {verb for verb in verbs if verb.endswith("s")}
    verbs |= {f"{word}s" for texts in actions if len(texts) == 1 for word in texts[0].split()[:1]}
    return frozenset(verbs | {re.sub(r"(?<=[hsxo])es$|s$", "", re.sub("ies$", "ys", verb)) for verb in verbs})
