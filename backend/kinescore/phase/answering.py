"""The ControlNet's part in an edit: how the trunk answers limbs that move otherwise."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kinescore.body.manner import Manner, scaled
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import from_rotvec, to_rotvec
from kinescore.motion.skeleton import JOINT, PARTS, Array
from kinescore.nets import controls
from kinescore.nets.shapes import SLOTS, STRIDE
from kinescore.phase.rhythm import Reading, extended, features_of
from kinescore.pipeline.sampling import Brief, sample

if TYPE_CHECKING:
    from kinescore.nets.runtime import Networks

_TRUNK = [JOINT[name] for name in PARTS["trunk"]]
LARGE = 0.15  # radians of change in the limbs, at which the trunk's answer is heard in full
PRIOR = 1e-5  # square radians: a sway this small says little about a performer


def generated(networks: "Networks", phase: Array, frames: Array | None = None) -> Motion:
    """What the steered generator makes of a phase, with no words, travelling as these features do."""
    told = controls.free(len(phase))
    if frames is not None:
        told[:, controls.STEPS] = controls.of(frames, 0.25)[STRIDE // 2 :: STRIDE, controls.STEPS]
    latents = sample(networks, Brief([], np.zeros((len(phase), SLOTS), np.int64), told, phase=phase), 0)
    return features.to_motion(networks.decode(latents[None], scaled(Manner())[None])[0])


def answered(networks: "Networks", source: Reading, edited: Motion) -> Motion:
    """The generator is run on the limbs' old phase and on their new, with the trunk free. The difference is added.

    About each axis it is scaled by how far this performer's trunk follows what the generator expects of it.
    """
    frames = features_of(edited)
    old, new = _expected(networks, source), _swing(networks, networks.phase(frames[None])[0], frames)
    own = _sway(features.to_motion(source.frames))
    heard = np.clip(((own * old).sum(0) + PRIOR * len(old)) / ((old * old).sum(0) + PRIOR * len(old)), 0, 2.5)
    changed = smooth(np.abs(frames - source.frames)[:, features.AXES].max(1), 0.3 * FPS)
    turns = (new - old) * heard * np.clip(changed / LARGE, 0, 1)[:, None, None]
    at = np.minimum(np.arange(len(edited)) * FPS / edited.fps, len(turns) - 1)
    rotations = edited.rotations.copy()
    rotations[:, _TRUNK] @= from_rotvec(extended(np.arange(len(turns)), smooth(turns, 0.5))(at))
    return replace(edited, rotations=rotations)


def _sway(motion: Motion) -> Array:
    turns = to_rotvec(motion.rotations[:, _TRUNK])
    return turns - smooth(turns, 0.6 * FPS)


def _swing(networks: "Networks", phase: Array, frames: Array) -> Array:
    limbs = phase.copy()
    limbs[:, list(PARTS).index("trunk")] = np.nan
    return _sway(generated(networks, limbs, frames))


@lru_cache(2)
def _expected(networks: "Networks", source: Reading) -> Array:
    return _swing(networks, source.phase, source.frames)
