"""Turn anny's body into a featureless mannequin in a bodysuit."""

import numpy as np

from kinescore.motion.skeleton import Array
from mannequin.mesh import X, Y, Z, enclosed, fair, ramp, turn, unit
from mannequin.source import Body

SIDES = (("L", "left", 1), ("R", "right", -1))
TRUNK = ("root", "pelvis", "spine", "breast")

# Edge loops of anny's mesh, each given by one of its edges, on the left where there are two.
COLLAR, CUFF = (760, 759), (10183, 10173)
MOUTH, EYE, EAR, TOES = (368, 363), (6876, 6872), (12323, 12313), (12760, 12761)

# From thumb to little finger: the lean towards the thumb's side, then each bone's curl, in degrees.
FINGERS = ((24, 30, 24, 30), (-4, 12, 34, 48), (0, 15, 40, 55), (4, 17, 44, 59), (10, 19, 45, 60))


def both_sides(body: Body, edge: tuple[int, int]) -> list[tuple[int, int]]:
    """An edge and its mirror image."""
    a, b = (int(np.linalg.norm(body.vertices - body.vertices[i] * (-1, 1, 1), axis=1).argmin()) for i in edge)
    return [edge, (a, b)]


def suit(body: Body) -> Array:
    """Which faces the bodysuit covers: all but the head and the hands."""
    return ~np.any([enclosed(body.faces, seam)[1] for seam in (COLLAR, *both_sides(body, CUFF))], axis=0)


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


def simplify(body: Body, looseness: float) -> None:
    """Close the eyes and mouth, take off the ears and toes, and smooth the anatomy away, more under a looser suit."""
    ears = [body.vertices[enclosed(body.faces, edge)[0]].mean(0) for edge in both_sides(body, EAR)]
    caps = [(MOUTH, -0.003 * Y, 4)]
    for (side, _, _), eye, ear, toes in zip(SIDES, *(both_sides(body, e) for e in (EYE, EAR, TOES)), strict=True):
        ball = body.vertices[enclosed(body.faces, toes)[0]].mean(0)
        caps += [(eye, -0.004 * Y, 3), (ear, 0 * X, 3), (toes, 1.05 * (body.tails[f"toe2-3.{side}"] - ball), 7)]
    for edge, bulge, rings in caps:
        cap(body, edge, bulge, rings)

    def near(point: Array, radius: float) -> Array:
        return ramp(np.linalg.norm(body.vertices - point, axis=1), radius, radius / 2)

    trunk, chest = body.skin(*TRUNK), [body.tails[f"breast.{side}"] for side in "LR"]
    groin = body.heads["upperleg02.L"] * (0, 1, 1) - 0.03 * Y
    sizes = [
        0.0043 * ramp(body.vertices[:, 2] - body.heads["neck01"][2], -0.02, 0.01),
        0.008 * body.skin("foot", "toe"),
        0.016 * looseness * trunk,
        0.022 * looseness * near(groin, 0.09),
        0.028 * looseness * near(groin + 0.13 * Y + 0.03 * Z, 0.12),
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
