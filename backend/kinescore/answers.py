"""What the backend does for each request that needs the model."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from kinescore import checks
from kinescore.api import Kinescore
from kinescore.body.manner import Manner
from kinescore.body.person import Person
from kinescore.errors import KinescoreError
from kinescore.motion.kinematics import Motion
from kinescore.motion.rig import Rig
from kinescore.motion.rotations import continuous_quaternions
from kinescore.motion.skeleton import NAMES, STANDARD
from kinescore.pipeline import prompts
from kinescore.pipeline.take import Performance, Take
from kinescore.score import Score
from kinescore.wire import Message


def answer(model: Kinescore, request: Message, cancelled: Callable[[], bool]) -> Message:
    """A take as bone transforms of the request's armature, with all that the add-on keeps of it."""
    rig = Rig.from_bones(request["bones"], request["parents"], request["rest"])
    if request["op"] == "generate":
        take = model.generate(request["score"], cancelled=cancelled)
    else:
        take = _restyle(model, request)
    person, original = take.person, take.original
    if request.get("reshape"):
        rig = rig.shaped_like(person.skeleton)
    location, quaternions = rig.pose(take.on(rig.skeleton))
    rotations = continuous_quaternions(original.motion.rotations).reshape(len(original.motion), -1)
    assert take.score is not None
    return {
        "bones": NAMES,
        "location": location,
        "quaternions": quaternions,
        "blend": list(person.blend.items()),
        "device": model.device,
        "take": {
            "score": take.score.to_dict(),
            "model": take.model,
            "attributes": person.attributes.to_dict(),
            "from_words": person.from_words,
            "unfamiliar": take.unfamiliar,
            "original": {"fps": original.motion.fps, "seconds": original.seconds, "manner": original.manner._asdict()},
        },
        "original": np.hstack([original.motion.root, rotations]),
    }


def _restyle(model: Kinescore, request: Message) -> Take:
    """The stored take by the person whom the request's score describes."""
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
    asked = Score.parse(request["score"], {"text": request["score"].get("text", "").strip() or "no words needed"})
    _, person = prompts.cast(asked)
    original = Performance(motion, manner, seconds)
    take = Take(original, original, Person(), asked.fps, "", score)
    return model.restyle(take, person, keep_timing=bool(request.get("keep_timing")))
