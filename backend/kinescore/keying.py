"""A take as the keys of all of an armature's bones, with the artist's own numbers wherever they are kept."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from kinescore.errors import KinescoreError
from kinescore.motion import channels, easing, fingers
from kinescore.motion.channels import CHANNELS, LOCATION, ROTATION
from kinescore.motion.kinematics import Motion
from kinescore.motion.skeleton import JOINT, Array
from kinescore.pipeline.take import Take
from kinescore.rigs.rig import Rig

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
    links, start = rig.links, standing.copy()
    own = [*links.joints, *rig.rested, *rig.fingers.values()]
    start[own, : ROTATION.stop] = channels.at_rest(rig.modes)[own, : ROTATION.stop]
    transforms, keyed = np.tile(start, (len(motion), 1, 1)), np.zeros((len(standing), len(CHANNELS)), bool)
    keyed[:, 0] = np.abs(start - standing)[:, LOCATION].max(1) > 1e-6
    keyed[[*links.turned, *rig.rested, *rig.above, *rig.fingers.values()], 1] = True
    keyed[[*links.located, *rig.map.rested, *rig.above], 0] = True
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
    posed = {bone: [wrist] for index, bone in rig.fingers.items() if (wrist := fingers.WRISTS[index]) in hands}
    kept, held = np.zeros(given.shape[:2], bool), marks.held[:: marks.finer]
    for clip, (_, seconds, align) in zip(clips, direction.clips, strict=True):
        frames = slice(first := round(seconds * take.fps), first + len(clip))
        kept[frames] = True  # bones that Kinescore does not move, such as a jaw, are never redone
        for bone, joints in (dict.fromkeys(rig.above, (0,)) | links.joints | posed).items():
            kept[frames, bone] = held[frames][:, joints].all(1) & (not align or 0 not in joints)
        given[frames][kept[frames]] = clip[kept[frames]]
        _check_root(rig, clip, take.motion[frames], direction.root_motion)
    for bone in np.flatnonzero((np.abs(given - transforms) > 0).any((0, 2))).tolist():
        at, mode = np.flatnonzero(~np.isnan(given[:, bone, 0])), rig.modes[bone]
        across = not (bone in posed or (direction.root_motion and bone in rig.above))
        transforms[:, bone, ROTATION] = channels.near(transforms[:, bone, ROTATION], given[:, bone, ROTATION], mode)
        transforms[:, bone] = _joined(transforms[:, bone], given[:, bone], at, across, EASE * take.fps)
    rig.pose(transforms, motion)
    for bone in links.turned:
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
    carried = np.ptp(clip[:, rig.above, LOCATION], axis=0).max(initial=0) * rig.armature.metres / rig.skeleton.size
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
