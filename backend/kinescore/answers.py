"""What the backend does for each request that needs an armature."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore import checks
from kinescore.body.manner import Manner
from kinescore.body.person import Person
from kinescore.errors import KinescoreError
from kinescore.keying import keys
from kinescore.motion import channels, features, fingers
from kinescore.motion.floor import level
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import continuous_quaternions
from kinescore.motion.skeleton import NAMES, STANDARD, Array
from kinescore.pipeline import marks, prompts
from kinescore.pipeline.marks import Marks
from kinescore.pipeline.take import Performance, Take
from kinescore.rigs.rig import Rig
from kinescore.score import Score
from kinescore.wire import ARMATURE, Message

if TYPE_CHECKING:
    from kinescore.api import Kinescore


def rig_of(request: Message) -> Rig:
    about = json.dumps({key: value for key, value in request.items() if key in ARMATURE and key != "rest"})
    return _rig(about, request["rest"].tobytes())


@lru_cache(8)
def _rig(about: str, rest: bytes) -> Rig:
    return Rig.described(json.loads(about) | {"rest": np.frombuffer(rest, np.float32).reshape(-1, 4, 4)})


def motion_of(request: Message, rig: Rig, key: str, fps: float) -> Motion:
    """Some transforms of the request's, with how Blender shows them, if it has said."""
    return rig.read(request[key].reshape(-1, len(rig.modes), 10), fps, request.get(f"{key} seen"))


def answer(model: "Kinescore", request: Message, progress: Callable[[float], None]) -> Message:
    """A take as bone transforms of the request's armature, with all that the add-on keeps of it."""
    rig, restyled = rig_of(request), request["op"] == "restyle"
    standing, fps = request.get("standing", channels.at_rest(rig.modes)), request["score"].get("fps", Score.fps)
    poses = dict(zip(times := request.get("pose_times", ()), request.get("poses", ()), strict=True))
    if len(poses) < len(times):
        raise KinescoreError("two key poses are on the same frame")
    clips = {clip["source"]: f"clip {n}" for n, clip in enumerate(request["score"].get("clips", ()))}
    sources = {name: motion_of(request, rig, key, fps) for name, key in clips.items()}
    asked = request["score"] if restyled else placed(request, rig, list(sources.values()))
    _, person = prompts.cast(Score.parse(asked, {"text": asked.get("text", "").strip() or "anything"}))
    if request.get("reshape"):
        rig = rig.shaped_like(person.skeleton)
    if restyled:
        take = model.restyle(
            _stored(request, fps), person, keep_timing=bool(request.get("keep_timing")), body=rig.skeleton
        )
    else:
        take = model.generate(asked, sources=sources, body=rig.skeleton, progress=progress)
    assert take.score is not None
    original, kept = take.original, [request[clips[clip.source]] for clip in take.marks.direction.clips]
    bones, transforms, keyed = keys(take, rig, standing, poses, kept)
    rotations = continuous_quaternions(original.motion.rotations).reshape(len(original.motion), -1)
    return {
        "bones": [request["bones"][bone] for bone in bones],
        "transforms": transforms,
        "keyed": keyed.tolist(),
        "blend": list(person.blend.items()),
        "device": model.device,
        "take": {
            "score": take.score.to_dict(),
            "model": take.model,
            "attributes": take.person.attributes.to_dict(),
            "from_words": take.person.from_words,
            "unfamiliar": take.unfamiliar,
            "original": {"fps": original.motion.fps, "seconds": original.seconds, "manner": original.manner._asdict()},
        },
        "original": np.hstack([original.motion.root, rotations]),
    }


def placed(request: Message, rig: Rig, clips: list[Motion]) -> dict[str, Any]:
    """The request's score, with what came in the armature's own terms: its start, waypoints, pins and key poses."""
    score = dict(request["score"])
    if "standing" in request and not score.get("start"):
        standing = clips[0] if clips else motion_of(request, rig, "standing", 1)
        (x, _, z), facing = standing.root[0].round(5).tolist(), np.degrees(features.heading(standing[:1])[0])
        score["start"] = {"position": [x, level(standing), z], "facing": round(float(facing), 3)}

    def timed(rows: list[list[float]]) -> Array:
        table = np.reshape(rows, (-1, 4))
        return np.hstack([table[:, :1], rig.to_score(table[:, 1:])]).round(6)

    if request.get("waypoints"):
        score["path"] = timed(request["waypoints"])[:, [0, 1, 3]].tolist()
    pins = [pin | {"point": timed(pin["point"]).tolist()} for pin in request.get("pins", ())]
    if times := request.get("pose_times"):
        poses = motion_of(request, rig, "poses", 1)
        pins += [marks.pose_of(poses, index, time) for index, time in enumerate(times)]
    if pins:
        score["poses"] = pins
    return score


def on_armature(request: Message, score: Score) -> Message:
    """The other way: a score's waypoints, pins and key poses in the armature's own terms."""
    rig, direction = rig_of(request), score.direction

    def timed(rows: list[tuple[float, ...]]) -> list[list[float]]:
        table = np.reshape(rows, (-1, 4))
        return np.hstack([table[:, :1], rig.from_score(table[:, 1:])]).tolist()

    transforms = np.tile(channels.at_rest(rig.modes), (len(direction.poses), 1, 1))
    if direction.poses:
        root, rotations = (
            np.array(each) for each in zip(*((p.root, marks.rotations_of(p)) for p in direction.poses), strict=True)
        )
        rig.pose(transforms, Motion(rig.skeleton, root, rotations, 1))
        rig.pose_fingers(transforms, fingers.posed({}, len(transforms), 1, False))
    return {
        "waypoints": timed([(time, x, direction.start.position[1], z) for time, x, z in direction.path]),
        "pins": [pin._asdict() | {"point": timed(pin.point)} for pin in direction.pins],
        "pose_times": [pose.time for pose in direction.poses],
        "poses": transforms,
    }


def _stored(request: Message, fps: float) -> Take:
    try:
        stored, table = request["take"]["original"], request["original"].astype(float).reshape(-1, 3 + 4 * len(NAMES))
        rate = checks.number("its rate", stored["fps"], 5, 100)
        rotations = Rotation.from_quat(np.asarray_chkfinite(table)[:, 3:].reshape(-1, 4), scalar_first=True)
        motion = Motion(STANDARD, table[:, :3], rotations.as_matrix().reshape(len(table), -1, 3, 3), rate)
        seconds = checks.number("its length", stored["seconds"], 0, len(motion) / rate)
        manner = Manner(**{key: checks.number(key, value, -100, 100) for key, value in stored["manner"].items()})
        score = Score.parse(request["take"]["score"])
    except (KinescoreError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise KinescoreError(f"the take's stored motion is damaged: {error}") from None
    original = Performance(motion, manner, seconds)
    free = Marks.of(replace(score.direction, path=[], poses=[], pins=[], clips=[], redo=None), seconds, fps, STANDARD)
    return Take(original, original, Person(), free, "", score)
