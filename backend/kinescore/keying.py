"""A take as the keys of all of an armature's bones, with the artist's own numbers wherever they are kept."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from kinescore.errors import KinescoreError
from kinescore.motion import channels, easing, fingers
from kinescore.motion.channels import CHANNELS, LOCATION, ROTATION
from kinescore.motion.kinematics import Motion
from kinescore.motion.rig import Rig
from kinescore.motion.skeleton import JOINT, Array
from kinescore.pipeline.take import Take

EASE = 0.12  # seconds


def keys(
    take: Take, rig: Rig, standing: Array, poses: dict[float, Array], clips: list[Array]
) -> tuple[list[int], Array, Array]:
    """The bones to key, their transforms [T, bones, 10], and which of their three channels [bones, 3].

    `standing` [B, 10] is the pose of whatever the take leaves alone. Key poses and clips are of all bones too.
    """
    motion, direction, marks = take.motion, take.marks.direction, take.marks
    if direction.hands and not rig.fingers:
        raise KinescoreError("the score has hand poses, and the armature has no finger bones")
    joints = [bone for bone in rig.joints if bone >= 0]
    transforms = np.tile(standing, (len(motion), 1, 1))
    keyed = np.zeros((len(standing), len(CHANNELS)), bool)
    keyed[[*joints, *rig.above, *rig.fingers.values()], 1] = keyed[[joints[0], *rig.above], 0] = True
    if rig.fingers:
        rig.pose_fingers(transforms, take.fingers)
    if direction.root_motion:
        rig.pose_root(transforms, *take.root_bone)
    if not poses and not clips:
        rig.pose(transforms, motion)
        return _chosen(transforms, keyed)

    given = np.full_like(transforms, np.nan)
    for time, pose in poses.items():
        given[min(round(time * take.fps), len(motion) - 1)] = pose
    if direction.root_motion:  # the root bone goes its own way under a key pose
        given[:, rig.above] = np.nan
    hands = [JOINT[f"{side}_wrist"] for side in direction.hands]
    posed = {bone: fingers.WRISTS[index] for index, bone in rig.fingers.items() if fingers.WRISTS[index] in hands}
    kept, held = np.zeros(given.shape[:2], bool), marks.held[:: marks.finer]
    for clip, (_, start, align) in zip(clips, direction.clips, strict=True):
        frames = slice(first := round(start * take.fps), first + len(clip))
        kept[frames] = True  # bones that Kinescore does not move, such as a jaw, are never redone
        kept[frames, rig.above] = held[frames, :1]
        for joint, bone in enumerate(rig.joints):
            owned = [bone][: bone >= 0] + [b for b, wrist in posed.items() if wrist == joint]
            kept[frames, owned] = held[frames, joint, None]
        kept[frames, [joints[0], *rig.above]] &= not align
        given[frames][kept[frames]] = clip[kept[frames]]
        _check_root(rig, clip, take.motion[frames], direction.root_motion)
    for bone, mode in enumerate(rig.modes):
        at = np.flatnonzero(~np.isnan(given[:, bone, 0]))
        own = bone in posed or (direction.root_motion and bone in rig.above)
        if len(at):
            transforms[:, bone, ROTATION] = channels.near(transforms[:, bone, ROTATION], given[:, bone, ROTATION], mode)
            transforms[:, bone] = _joined(transforms[:, bone], given[:, bone], at, not own, EASE * take.fps)
    rig.pose(transforms, motion)
    for bone in joints:
        transforms[:, bone, ROTATION] = channels.near(
            transforms[:, bone, ROTATION], given[:, bone, ROTATION], rig.modes[bone]
        )
        if len(clips) > 1 and kept[frames, bone].all():  # the same poses, written so as to follow on
            given[frames, bone, ROTATION] = channels.near(
                given[frames, bone, ROTATION], transforms[frames, bone, ROTATION], rig.modes[bone]
            )
    transforms[kept] = given[kept]
    for index, channel in enumerate(CHANNELS):
        keyed[:, index] |= (np.abs(transforms - standing)[..., channel] > 1e-6).any((0, 2))
        if len(clips) == 1 and len(clips[0]) == len(motion):  # what a redo leaves alone keeps its own curves
            keyed[:, index] &= (transforms != clips[0])[..., channel].any((0, 2))
    return _chosen(transforms, keyed)


def _check_root(rig: Rig, clip: Array, motion: Motion, root_motion: bool) -> None:
    carried = np.ptp(clip[:, rig.above, LOCATION], axis=0).max(initial=0) * rig.metres / rig.skeleton.size
    if carried > 0.2 and not root_motion:
        raise KinescoreError("the Action travels on its root bone; set Travel to Root Bone")
    if root_motion and carried < 0.01 and np.ptp(motion.root[:, ::2], axis=0).max() > 0.5 * rig.skeleton.size:
        raise KinescoreError("the Action travels on its pelvis; set Travel to Pelvis")


def _joined(own: Array, given: Array, frames: Array, across: bool, reach: float) -> Array:
    """One bone's [T, 10], through the given frames. Between them it goes `across`, or else back to its own values."""
    given = given.copy()
    if across and len(frames) > 1:
        between = np.arange(frames[0], frames[-1] + 1)
        given[between] = PchipInterpolator(frames, given[frames])(between)
    return own + easing.eased(given - own, reach)


def _chosen(transforms: Array, keyed: Array) -> tuple[list[int], Array, Array]:
    bones = np.flatnonzero(keyed.any(1))
    return bones.tolist(), transforms[:, bones], keyed[bones]
