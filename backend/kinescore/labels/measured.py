"""Labels measured from the motion itself: travel, posture, gait and each limb."""

import numpy as np
from scipy.ndimage import binary_opening

from kinescore.motion.features import heading
from kinescore.motion.floor import foot_clearance
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import Y, about, inverse, norm, rotate
from kinescore.motion.skeleton import JOINT, Array, pair
from kinescore.score import Block

SHORTEST = 0.3  # seconds
AT_REST = {"hang down", "look ahead", "upright", "stand", "step"}
"""The labels of a part that does nothing of its own."""


def label(motion: Motion) -> dict[str, list[Block]]:
    """Timed labels for the seven parts, of a motion on the standard body. Unclear stretches get none."""
    yaw = heading(motion)
    facing = inverse(about(Y, yaw))
    points = rotate(facing[:, None], motion.positions - motion.root[:, None] * (1, 0, 1))
    upright = (motion.world[:, JOINT["spine2"], 1, 1] > 0.75) & (motion.root[:, 1] > 0.4)
    rules = {"trajectory": _trajectory(motion, yaw, facing), "spine": _spine(motion, points), "head": _head(motion)}
    for side in ("left", "right"):
        rules[f"{side}_arm"] = {text: on & upright for text, on in _arm(points, side, motion.fps).items()}
        rules[f"{side}_leg"] = _leg(motion, points, side)
    return {track: _blocks(conditions, motion.fps) for track, conditions in rules.items()}


def actions(motion: Motion) -> list[Block]:
    """Timed labels of the whole body's posture and gait, for a motion on the floor."""
    yaw, fps = heading(motion), motion.fps
    way = _trajectory(motion, yaw, inverse(about(Y, yaw)))
    pelvis, head = motion.root[:, 1], motion.positions[:, JOINT["head"], 1]
    knees, ankles, wrists = (motion.positions[:, pair(kind), 1] for kind in ("knee", "ankle", "wrist"))
    speed = norm(smooth(np.gradient(motion.root[:, ::2], axis=0) * fps, 0.35 * fps))
    rising = smooth(np.gradient(pelvis) * fps, 0.15 * fps)
    flight = (foot_clearance(motion).min(1) > 0.09) & (pelvis > 1.03)
    feet_ahead = np.einsum("ti,ti->t", motion.positions[:, pair("ankle")].mean(1) - motion.root, about(Y, yaw)[:, :, 2])
    tall, low = pelvis > 0.8, pelvis < 0.76
    seated = low & (pelvis > 0.38) & (feet_ahead > 0.2) & (ankles.max(1) < 0.6) & (head - pelvis > 0.4)
    beside_a_seat = smooth(seated, 0.4 * fps) > 0.02
    return _blocks(
        {
            "lie on the floor": (head < 0.45) & (pelvis < 0.35),
            "crawl": (head < 0.8) & low & (speed > 0.15),
            "sit down": beside_a_seat & (rising < -0.08),
            "stand up": beside_a_seat & (rising > 0.08),
            "sit": seated,
            "sit on the floor": pelvis < 0.28,
            "kneel": knees.min(1) < 0.13,
            "crouch": pelvis < 0.66,
            "jump": (smooth(flight, 0.2 * fps) > 0.05) & (speed < 1.9),
            "run": tall & (speed > 1.9),
            "walk curving to the left": tall & way["curve left"],
            "walk curving to the right": tall & way["curve right"],
            "turn left": tall & way["turn left"],
            "turn right": tall & way["turn right"],
            "walk forward": tall & way["move forward slowly"],
            "walk backward": tall & way["move backward"],
            "sidestep left": tall & way["move left"],
            "sidestep right": tall & way["move right"],
            "stand": tall & way["stay in place"] & (wrists.max(1) < pelvis + 0.15),
        },
        fps,
    )


def _blocks(conditions: dict[str, Array], fps: float) -> list[Block]:
    """Where conditions overlap, the first has the frame."""
    free, blocks = np.True_, []
    for text, holds in conditions.items():
        holds = binary_opening(holds & free, np.ones(round(SHORTEST * fps)))
        spans = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2) / fps
        blocks += [Block(start, end, text) for start, end in spans.tolist()]
        free = free & ~holds
    return sorted(blocks)


def _trajectory(motion: Motion, yaw: Array, facing: Array) -> dict[str, Array]:
    left, _, ahead = smooth(rotate(facing, np.gradient(motion.root, axis=0)) * motion.fps, 0.35 * motion.fps).T
    turn = np.degrees(smooth(np.gradient(yaw) * motion.fps, 0.35 * motion.fps))
    forward, still = ahead > np.maximum(0.25, np.abs(left)), np.hypot(left, ahead) < 0.3
    return {
        "curve left": forward & (turn > 25),
        "curve right": forward & (turn < -25),
        "turn left": still & (turn > 40),
        "turn right": still & (turn < -40),
        "move forward fast": forward & (ahead > 1.7),
        "move forward": forward & (ahead > 0.85),
        "move forward slowly": forward,
        "move backward": -ahead > np.maximum(0.25, np.abs(left)),
        "move left": left > 0.2,
        "move right": left < -0.2,
        "stay in place": (np.hypot(left, ahead) < 0.12) & (np.abs(turn) < 20),
    }


def _spine(motion: Motion, points: Array) -> dict[str, Array]:
    left, up, ahead = (points[:, JOINT["neck"]] - points[:, 0]).T
    bend, lean = np.degrees(np.arctan2(ahead, up)), np.degrees(np.arctan2(left, np.hypot(up, ahead)))
    chest = inverse(motion.world[:, 0]) @ motion.world[:, JOINT["spine3"]]
    twist, raised = np.degrees(np.arctan2(chest[:, 0, 2], chest[:, 2, 2])), motion.root[:, 1] > 0.45
    return {
        "bend forward": raised & (bend > 38) & (bend < 130),
        "lean back": raised & (bend < -20) & (bend > -80),
        "lean left": raised & (lean > 17),
        "lean right": raised & (lean < -17),
        "twist left": raised & (twist > 25),
        "twist right": raised & (twist < -25),
        "upright": (np.abs(bend) < 12) & (np.abs(lean) < 8),
    }


def _head(motion: Motion) -> dict[str, Array]:
    gaze = motion.world[:, JOINT["head"], :, 2]
    left, up, _ = rotate(inverse(motion.world[:, JOINT["spine3"]]), gaze).T
    return {
        "look left": left > 0.5,
        "look right": left < -0.5,
        "look up": (gaze[:, 1] > 0.42) & (up > 0.25),
        "look down": (gaze[:, 1] < -0.5) & (up < -0.35),
        "look ahead": (np.abs(left) < 0.2) & (np.abs(gaze[:, 1]) < 0.25),
    }


def _arm(points: Array, side: str, fps: float) -> dict[str, Array]:
    wrist = points[:, JOINT[f"{side}_wrist"]]
    out, up, ahead = ((wrist - points[:, JOINT[f"{side}_shoulder"]]) * (1 if side == "left" else -1, 1, 1)).T
    crossings = np.abs(np.diff(np.sign(out - smooth(out, 0.25 * fps)), prepend=0)) / 2
    sway = np.sqrt(smooth((out - smooth(out, 0.25 * fps)) ** 2, 0.3 * fps))
    raised = smooth(up > -0.1, 0.25 * fps) > 0.8
    return {
        "wave": raised & (smooth(crossings, 0.4 * fps) * fps > 2.4) & (sway > 0.035) & (out > -0.05),
        "raise overhead": up > 0.32,
        "raise to the face": norm(wrist - points[:, JOINT["head"]]) < 0.24,
        "reach forward": (ahead > 0.4) & (np.abs(up) < 0.22),
        "hold out sideways": (out > 0.43) & (np.abs(up) < 0.22),
        "hang down": up < -0.4,
    }


def _leg(motion: Motion, points: Array, side: str) -> dict[str, Array]:
    hip, knee, ankle = (points[:, JOINT[f"{side}_{kind}"]] for kind in ("hip", "knee", "ankle"))
    other = points[:, JOINT["right_ankle" if side == "left" else "left_ankle"], 1]
    speed = norm(np.gradient(motion.positions[:, JOINT[f"{side}_ankle"]], axis=0)) * motion.fps
    on_other = (other < 0.2) & (motion.root[:, 1] > 0.75)
    struck = on_other & (ankle[:, 1] > 0.5) & (norm(ankle - hip) > 0.68) & (ankle[:, 2] > 0)
    kicking = (smooth(struck, 0.15 * motion.fps) > 0.05) & (smooth(speed, 0.2 * motion.fps) > 1.6)
    pace = smooth(speed, 0.4 * motion.fps)
    return {
        "kick": kicking,
        "lift the knee": on_other & (hip[:, 1] - knee[:, 1] < 0.17) & (norm(ankle - hip) < 0.66),
        "bend the knee": (ankle[:, 1] < 0.2) & (norm(ankle - hip) < 0.55) & (motion.root[:, 1] > 0.25),
        "step": (pace > 0.4) & (motion.root[:, 1] > 0.8),
        "stand": (pace < 0.08) & (motion.root[:, 1] > 0.85) & (ankle[:, 1] < 0.15),
    }
