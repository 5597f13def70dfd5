"""A skeleton for each body, and the skin weights that all of them share."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from kinescore.motion.skeleton import JOINT, NAMES, PARENTS, STANDARD, TOES, Array, Skeleton, pair
from mannequin.mesh import X, Y, Z, laplacian, ramp, to_blender
from mannequin.sculpt import TRUNK
from mannequin.source import Body

# The joint that takes the skin of anny's bones, by the start of their names. What is left is the face.
FOLD = {
    "pelvis": TRUNK, "neck": ("neck01", "neck02"),
    "collar": ("clavicle", "shoulder"), "shoulder": ("upperarm",), "elbow": ("lowerarm",),
    "wrist": ("wrist", "metacarpal", "finger1"), "hand": ("finger",),
    "hip": ("upperleg",), "knee": ("lowerleg",), "ankle": ("foot", "toe"),
}  # fmt: skip
# The bones of anny between whose heads a joint's offset is measured.
SEGMENTS = {
    "head": ("neck01", "head"), "knee": ("upperleg01.L", "lowerleg01.L"), "ankle": ("lowerleg01.L", "foot.L"),
    "foot": ("foot.L", "toe3-1.L"), "elbow": ("upperarm01.L", "lowerarm01.L"), "wrist": ("lowerarm01.L", "wrist.L"),
    "hand": ("wrist.L", "finger3-1.L"),
}  # fmt: skip


def measure(body: Body) -> Array:
    """[24, 3]: the length on a body that each component of each offset is proportional to."""
    hip, shoulder, neck = (body.heads[bone] for bone in ("upperleg01.L", "upperarm01.L", "neck01"))
    # anny divides the spine differently, so it is measured as a whole.
    trunk = neck[2] - hip[2]
    levels = STANDARD.rest[[JOINT["left_hip"], JOINT["neck"], JOINT["spine3"]], 1]
    chest = np.interp(levels[2], levels[:2], [hip[2], neck[2]])
    lengths = np.full((len(NAMES), 3), trunk)
    lengths[pair("hip"), 0] = hip[0]
    lengths[pair("collar") + pair("shoulder"), :2] = shoulder[0], shoulder[2] - chest
    for kind, (start, end) in SEGMENTS.items():
        lengths[JOINT[kind] if kind in JOINT else pair(kind)] = np.linalg.norm(body.heads[end] - body.heads[start])
    return lengths


def skeleton_for(body: Body, neutral: Body) -> Skeleton:
    """The skeleton that is to a body what the standard one is to the neutral body."""
    ratios, toe = measure(body) / measure(neutral), TOES[0]
    offsets = STANDARD.offsets * ratios
    offsets[0, 1] += STANDARD.rest[toe, 1] * ratios[toe, 1] - Skeleton(offsets).rest[toe, 1]
    return Skeleton(offsets)


def fold_weights(body: Body) -> Array:
    """[vertices, 24] skin weights, with the whole trunk on the pelvis and each whole foot on its ankle."""
    weights = np.zeros((len(body.vertices), len(NAMES)))
    for bone, column in zip(body.heads, body.weights.T, strict=True):
        kind = next((kind for kind, prefixes in FOLD.items() if bone.startswith(prefixes)), "head")
        weights[:, JOINT[kind] if kind in JOINT else pair(kind)[bone.endswith(".R")]] += column
    # The ribs stay with the trunk, or they would flare when the arms go up.
    drop = body.heads["upperarm01.L"][2] - body.vertices[:, 2]
    ribs = ramp(drop, 0.04, 0.18) * ramp(body.skin("upperarm", "lowerarm"), 0.6, 0.1)
    arms = pair("collar") + pair("shoulder")
    weights[:, JOINT["pelvis"]] += ribs * weights[:, arms].sum(1)
    weights[:, arms] *= 1 - ribs[:, None]
    stiffness, area = laplacian(body.vertices, body.faces)
    reach = 0.006 + 0.016 * body.skin("clavicle", "shoulder", "upperarm01", "pelvis", "upperleg01")
    softness = area / reach**2
    weights = spsolve((stiffness + sparse.diags_array(softness)).tocsc(), softness[:, None] * weights).clip(0)
    return weights / weights.sum(1, keepdims=True)


def share_weights(vertices: Array, weights: Array) -> tuple[Array, Array]:
    """Spread the trunk along the spine and the feet onto the toes. The four largest joints, and their bytes."""
    weights, rest = weights.copy(), to_blender(STANDARD.rest)
    handovers = [(JOINT[f"spine{index}"], Z, 0.1) for index in (1, 2, 3)] + [(toe, -Y, 0.03) for toe in pair("foot")]
    for joint, axis, width in handovers:
        weights[:, joint] = weights[:, PARENTS[joint]] * ramp((vertices - rest[joint]) @ axis, -width, width)
        weights[:, PARENTS[joint]] -= weights[:, joint]
    joints = np.argsort(-weights, axis=1)[:, :4]
    running = np.take_along_axis(weights, joints, axis=1).cumsum(1)
    shares = np.diff(np.rint(255 * running / running[:, -1:]), prepend=0)
    return np.where(shares > 0, joints, 0).astype(np.uint8), shares.astype(np.uint8)


def bone_tails(rest: Array) -> Array:
    """Each bone points at its main child; those without one get a short tip."""
    children = {parent: child for child, parent in enumerate(PARENTS)}
    children |= {JOINT["pelvis"]: JOINT["spine1"], JOINT["spine3"]: JOINT["neck"]}
    tails = rest[[children.get(joint, joint) for joint in range(len(NAMES))]]
    tails[JOINT["head"]] += 0.18 * Z
    tails[pair("hand")] += 0.08 * X, -0.08 * X
    tails[pair("foot")] -= 0.06 * Y
    return tails
