"""Bake addon/mannequin.npz, the default character, from anny's body (MakeHuman's CC0 assets).

    pip install -e . anny==0.6.2
    python scripts/bake_mannequin.py

Everything here is in Blender's axes, which anny shares: metres, Z up, facing -Y, left towards +X.
The faces and materials are the same for every phenotype, so baked bodies can be blended.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from kinescore.motion.skeleton import HIPS, JOINT, NAMES, PARENTS, STANDARD, Array, pair

OUTPUT = Path(__file__).resolve().parents[1] / "addon" / "mannequin.npz"
NEUTRAL = {
    "gender": 0.55, "age": 2 / 3, "muscle": 0.6, "weight": 0.65, "height": 0.35, "proportions": 0, "cupsize": 0.3,
}  # fmt: skip
REST = STANDARD.rest[:, [0, 2, 1]] * (1, -1, 1)
X, Y, Z = np.eye(3)
SIDES = (("L", "left", 1), ("R", "right", -1))

# Edge loops of anny's mesh, each given by one of its edges, on the left where there are two.
COLLAR, CUFF = (760, 759), (10183, 10173)
MOUTH, EYE, EAR, TOES = (368, 363), (6876, 6872), (12323, 12313), (12760, 12761)

# The joint that takes the skin of anny's bones, by the start of their names. What is left is the face.
FOLD = {
    "pelvis": ("root", "pelvis", "spine", "breast"), "neck": ("neck01", "neck02"),
    "collar": ("clavicle", "shoulder"), "shoulder": ("upperarm",), "elbow": ("lowerarm",),
    "wrist": ("wrist", "metacarpal", "finger1"), "hand": ("finger",),
    "hip": ("upperleg",), "knee": ("lowerleg",), "ankle": ("foot", "toe"),
}  # fmt: skip
# From thumb to little finger: the lean towards the thumb's side, then each bone's curl, in degrees.
FINGERS = ((24, 30, 24, 30), (-4, 12, 34, 48), (0, 15, 40, 55), (4, 17, 44, 59), (10, 19, 45, 60))


@dataclass
class Body:
    """A closed mesh of quads with anny's rig."""

    vertices: Array
    faces: Array
    weights: Array
    """[vertices, bones]"""
    heads: dict[str, Array]
    tails: dict[str, Array]

    def skin(self, *prefixes: str) -> Array:
        """How much each vertex belongs to the bones whose names start so."""
        return self.weights[:, [name.startswith(prefixes) for name in self.heads]].sum(1)


def load_model() -> Any:
    import anny
    from anny.models.model_data import TopologyConfig

    quads = TopologyConfig("makehuman", triangulate_faces=False, eyes=False, tongue=False)
    return anny.Anny("makehuman", quads, phenotypes="all", phenotype_blendshapes="original", skinning_method="lbs")


def sample(model: Any, phenotype: dict[str, float]) -> Body:
    """A body in anny's A-pose, scaled to the standard skeleton's height at the shoulders."""
    output = model(phenotype_kwargs=phenotype)
    vertices, heads, tails = (output[f"rest_{key}"][0].numpy() for key in ("vertices", "bone_heads", "bone_tails"))
    floor = vertices[:, 2].min() * Z
    scale = REST[JOINT["left_shoulder"], 2] / (heads[model.bone_labels.index("upperarm01.L")] - floor)[2]
    vertices, heads, tails = ((points - floor) * scale for points in (vertices, heads, tails))
    weights = np.zeros((len(vertices), len(heads)))
    rows = np.arange(len(vertices))[:, None]
    np.add.at(weights, (rows, model.vertex_bone_indices.numpy()), model.vertex_bone_weights.numpy())
    named_heads, named_tails = (dict(zip(model.bone_labels, points, strict=True)) for points in (heads, tails))
    return Body(vertices, model.faces.numpy(), weights, named_heads, named_tails)


def unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def ramp(value: Array, zero: float, one: float) -> Array:
    """A smooth step from 0 to 1."""
    t = np.clip((value - zero) / (one - zero), 0, 1)
    return t * t * (3 - 2 * t)


def turn(source: Any, target: Any) -> Array:
    """The rotation of a direction onto another. Of two pairs, the first is met and the second sets the roll."""
    weights = [np.inf, 1] if np.ndim(source) == 2 else None
    return Rotation.align_vectors(target, source, weights)[0].as_matrix()


def enclosed(faces: Array, edge: tuple[int, int]) -> tuple[Array, Array]:
    """The edge loop through an edge, wound like the faces on its smaller side, and a mask of those faces."""
    owner = {(q[i - 2], q[i - 1]): (face, q[i]) for face, q in enumerate(faces.tolist()) for i in range(4)}
    loop = list(edge)
    while loop[-1] != loop[0]:
        loop.append(owner[owner[loop[-2], loop[-1]][1], loop[-1]][1])
    links = np.array([(owner[a, b][0], owner[b, a][0]) for a, b in owner if a not in loop or b not in loop])
    labels = connected_components(sparse.coo_array((np.ones(len(links)), tuple(links.T))))[1]
    inside = labels == np.bincount(labels).argmin()
    return np.array(loop[:-1] if inside[owner[edge][0]] else loop[:0:-1]), inside


def both_sides(body: Body, edge: tuple[int, int]) -> list[tuple[int, int]]:
    """An edge and its mirror image."""
    a, b = (int(np.linalg.norm(body.vertices - body.vertices[i] * (-1, 1, 1), axis=1).argmin()) for i in edge)
    return [edge, (a, b)]


def cap(body: Body, edge: tuple[int, int], bulge: Array, rings: int) -> None:
    """Replace what an edge loop encloses by a dome. The old vertices stay, unused, so that indices hold."""
    loop, inside = enclosed(body.faces, edge)
    rim, centre = body.vertices[loop], body.vertices[loop].mean(0)
    angles = np.arange(1, rings + 1)[:, None, None] / (rings + 1) * np.pi / 2
    dome = centre + (rim - centre) * np.cos(angles) ** 0.7 + bulge * np.sin(angles)
    grid = np.vstack([loop, len(body.vertices) + np.arange(rings * len(loop)).reshape(rings, -1)])
    after, last = np.roll(grid, -1, axis=1), grid[-1]
    walls = np.stack([grid[:-1], after[:-1], after[1:], grid[1:]], -1).reshape(-1, 4)
    fan = np.stack([last, np.roll(last, -1), np.roll(last, -2), np.full_like(last, last[-1] + 1)], -1)[::2]
    body.faces = np.vstack([body.faces[~inside], walls, fan])
    body.vertices = np.vstack([body.vertices, *dome, centre + bulge])
    body.weights = np.vstack([body.weights, np.tile(body.weights[loop].mean(0), (rings * len(loop) + 1, 1))])


def laplacian(vertices: Array, faces: Array) -> tuple[Any, Array]:
    """The cotangent Laplacian and the area around each vertex, averaged over both diagonals of the quads."""
    a, b, c = np.vstack([np.roll(faces, shift, axis=1)[:, :3] for shift in range(4)]).T
    a, b, c = np.r_[a, b, c], np.r_[b, c, a], np.r_[c, a, b]
    u, v = vertices[b] - vertices[a], vertices[c] - vertices[a]
    twice_area = np.linalg.norm(np.cross(u, v), axis=1) + 1e-12
    links = sparse.csr_array(((u * v).sum(1) / twice_area / 4, (b, c)), shape=(len(vertices),) * 2)
    links += links.T
    return sparse.diags_array(links.sum(1)) - links, np.bincount(a, twice_area / 12, len(vertices)) + 1e-9


def fair(vertices: Array, faces: Array, size: Array, passes: int) -> Array:
    """Remove detail below a size given for each vertex, as a thin plate would, without shrinking the whole."""
    vertices, free = vertices.copy(), size > 2e-4
    for _ in range(passes):
        stiffness, area = laplacian(vertices, faces)
        bending = (stiffness @ sparse.diags_array(1 / area) @ stiffness).tocsr()[free]
        system = bending[:, free] + sparse.diags_array(area[free] / size[free] ** 4)
        vertices[free] -= spsolve(system.tocsc(), bending @ vertices)
    return vertices


def simplify(body: Body) -> None:
    """Close the eyes and mouth, take off the ears and toes, and smooth the anatomy away."""
    ears = [body.vertices[enclosed(body.faces, edge)[0]].mean(0) for edge in both_sides(body, EAR)]
    caps = [(MOUTH, -0.003 * Y, 4)]
    for (side, _, _), eye, ear, toes in zip(SIDES, *(both_sides(body, e) for e in (EYE, EAR, TOES)), strict=True):
        ball = body.vertices[enclosed(body.faces, toes)[0]].mean(0)
        caps += [(eye, -0.004 * Y, 3), (ear, 0 * X, 3), (toes, 1.05 * (body.tails[f"toe2-3.{side}"] - ball), 7)]
    for edge, bulge, rings in caps:
        cap(body, edge, bulge, rings)

    def near(point: Array, radius: float) -> Array:
        return ramp(np.linalg.norm(body.vertices - point, axis=1), radius, radius / 2)

    trunk, chest = body.skin(*FOLD["pelvis"]), [body.tails[f"breast.{side}"] for side in "LR"]
    groin = body.heads["upperleg02.L"] * (0, 1, 1) - 0.03 * Y
    sizes = [
        0.0043 * ramp(body.vertices[:, 2] - body.heads["neck01"][2], -0.02, 0.01),
        0.008 * body.skin("foot", "toe"),
        0.016 * trunk,
        0.022 * near(groin, 0.09),
        0.028 * near(groin + 0.13 * Y + 0.03 * Z, 0.12),
        *(0.03 * near(point, 0.11) for point in chest),
        *(0.022 * near(point, 0.055) for point in ears),
        0.002 * body.skin("finger"),
    ]
    body.vertices = fair(body.vertices, body.faces, np.max(sizes, axis=0), passes=4)


def hand_axes(body: Body, side: str) -> tuple[Array, Array]:
    """The directions along a hand, and across it towards the thumb."""
    knuckles = np.array([body.heads[f"finger{finger}-1.{side}"] for finger in (2, 3, 4, 5)])
    along, across = unit(knuckles[:3].mean(0) - body.heads[f"wrist.{side}"]), knuckles[0] - knuckles[3]
    return along, unit(across - along * (across @ along))


def relax_fingers(body: Body) -> None:
    """Bring the fingers together in a slight curl."""
    moves = np.zeros_like(body.vertices)
    for side, _, sign in SIDES:
        along, across = hand_axes(body, side)
        palm = sign * np.cross(along, across)
        for finger, (lean, *curls) in enumerate(np.radians(FINGERS), 1):
            head, rotation = body.heads[f"finger{finger}-1.{side}"], np.eye(3)
            for index, curl in enumerate(curls, 1):
                bone = f"finger{finger}-{index}.{side}"
                span = body.tails[bone] - body.heads[bone]
                aim = along * np.cos(curl) + palm * np.sin(curl) + across * np.tan(lean)
                rotation = turn(rotation @ span, aim) @ rotation
                posed = head + (body.vertices - body.heads[bone]) @ rotation.T
                moves += body.skin(bone)[:, None] * (posed - body.vertices)
                head = head + rotation @ span
    body.vertices += moves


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


def t_pose(body: Body, weights: Array) -> Array:
    """The vertices on the standard skeleton.

    Skinning is inverted rather than applied: the result is the T-pose that turns back into the modelled
    shoulders when the arms are lowered, instead of losing volume once on the way up and again on the way down.
    """
    points, heads = body.vertices, body.heads
    # MakeHuman's hip pivots lie outside and behind the hip sockets.
    hips = {side: heads[f"upperleg01.{side}"] * (0.78, 1, 1) - 0.02 * Y for side in "LR"}
    source = np.array([hips["L"], heads["upperarm01.L"], heads["neck01"]])
    shifts = (REST[[HIPS[0], JOINT["left_shoulder"], JOINT["neck"]]] + np.outer([0, 0, 0.025], Z) - source) * (0, 1, 1)
    trunk = points + np.stack([np.interp(points[:, 2], source[:, 2], shift) for shift in shifts.T], 1)
    placed, rotations = np.tile(trunk, (len(NAMES), 1, 1)), np.tile(np.eye(3), (len(NAMES), 1, 1))
    for side, prefix, sign in SIDES:
        shoulder, elbow, wrist, knee, ankle = (
            heads[f"{bone}.{side}"] for bone in ("upperarm01", "lowerarm01", "wrist", "lowerleg01", "foot")
        )
        along, across = hand_axes(body, side)
        limbs = (
            ("shoulder", shoulder, elbow, -Y), ("elbow", elbow, wrist, across),
            ("hip", hips[side], knee, -Y), ("knee", knee, ankle, -Y),
        )  # fmt: skip
        for kind, start, end, front in limbs:
            joint = JOINT[f"{prefix}_{kind}"]
            span, target = end - start, REST[PARENTS.index(joint)] - REST[joint]
            stretch = np.eye(3) + (np.linalg.norm(target) / np.linalg.norm(span) - 1) * np.outer(unit(span), unit(span))
            rotations[joint] = turn([span, front], [target, -Y])
            placed[joint] = REST[joint] + (points - start) @ (rotations[joint] @ stretch).T
        hand = [JOINT[f"{prefix}_wrist"], JOINT[f"{prefix}_hand"]]
        rotations[hand] = turn([along, across], [sign * X, -Y])
        placed[hand] = REST[hand[0]] + (points - wrist) @ rotations[hand[0]].T
        joint, ball = JOINT[f"{prefix}_ankle"], 0.9 * (heads[f"toe3-1.{side}"] - ankle) * (1, 1, 0)
        target = (REST[PARENTS.index(joint)] - REST[joint]) * (1, 1, 0)
        scale = 1, np.linalg.norm(target) / np.linalg.norm(ball), REST[joint, 2] / ankle[2]
        placed[joint] = REST[joint] + (points - ankle) * scale @ turn(ball, target).T
    blended = np.einsum("vj,jab->vba", weights, rotations)
    lowered = np.einsum("vj,jab,jva->vb", weights, rotations, placed)
    posed = np.linalg.solve(blended, lowered[..., None])[..., 0]
    # Closing the legs must not push the thighs into each other.
    gap = 0.012 * np.tanh(points[:, 0] / 0.016)
    posed[:, 0] = np.where(posed[:, 0] * gap < gap**2, gap, posed[:, 0])
    return posed


def share_weights(vertices: Array, weights: Array) -> tuple[Array, Array]:
    """Spread the trunk along the spine and the feet onto the toes. The four largest joints, and their bytes."""
    weights = weights.copy()
    handovers = [(JOINT[f"spine{index}"], Z, 0.1) for index in (1, 2, 3)] + [(toe, -Y, 0.03) for toe in pair("foot")]
    for joint, axis, width in handovers:
        weights[:, joint] = weights[:, PARENTS[joint]] * ramp((vertices - REST[joint]) @ axis, -width, width)
        weights[:, PARENTS[joint]] -= weights[:, joint]
    joints = np.argsort(-weights, axis=1)[:, :4]
    running = np.take_along_axis(weights, joints, axis=1).cumsum(1)
    shares = np.diff(np.rint(255 * running / running[:, -1:]), prepend=0)
    return np.where(shares > 0, joints, 0).astype(np.uint8), shares.astype(np.uint8)


def bone_tails() -> Array:
    """Each bone points at its main child; those without one get a short tip."""
    children = {parent: child for child, parent in enumerate(PARENTS)}
    children |= {JOINT["pelvis"]: JOINT["spine1"], JOINT["spine3"]: JOINT["neck"]}
    tails = REST[[children.get(joint, joint) for joint in range(len(NAMES))]]
    tails[JOINT["head"]] += 0.18 * Z
    tails[pair("hand")] += 0.08 * X, -0.08 * X
    tails[pair("foot")] -= 0.06 * Y
    return tails


def bake(model: Any, phenotype: dict[str, float]) -> dict[str, Any]:
    """The arrays of mannequin.npz for one phenotype."""
    body = sample(model, phenotype)
    seams = [COLLAR, *both_sides(body, CUFF)]
    simplify(body)
    relax_fingers(body)
    shell = np.any([enclosed(body.faces, seam)[1] for seam in seams], axis=0)
    weights = fold_weights(body)
    used, faces = np.unique(body.faces, return_inverse=True)
    # Re-posing leaves creases where the upper arms and thighs meet their neighbours.
    limb = weights[:, pair("shoulder") + HIPS].sum(1)
    creases = 0.015 * ramp(limb * (1 - limb), 0, 0.1)
    vertices = fair(t_pose(body, weights), body.faces, creases, passes=2)[used]
    # Press the soles flat onto the floor.
    height = vertices[:, 2]
    height -= (height.min() + 0.004) * ramp(height, 0.07, 0.01)
    height[:] = height.clip(0)
    joints, shares = share_weights(vertices, weights[used])
    return {
        "names": np.array(NAMES),
        "parents": np.array(PARENTS, np.int32),
        "heads": REST.astype(np.float32),
        "tails": bone_tails().astype(np.float32),
        "vertices": vertices.astype(np.float32),
        "faces": faces.reshape(-1, 4).astype(np.int32),
        "materials": (~shell).astype(np.uint8),
        "joints": joints,
        "weights": shares,
    }


if __name__ == "__main__":
    np.savez_compressed(OUTPUT, **bake(load_model(), NEUTRAL))
