"""Geometry on closed meshes of quads."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from kinescore.motion.skeleton import Array

X, Y, Z = np.eye(3)


def to_blender(points: Array) -> Array:
    """From the skeleton's axes."""
    return points[..., [0, 2, 1]] * (1, -1, 1)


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


def volume(vertices: Array, faces: Array) -> float:
    """What a mesh that stands on the floor encloses when scaled to a height of 1."""
    triangles = np.vstack([faces[:, :3], faces[:, [0, 2, 3]]])
    return float(np.linalg.det(vertices[triangles]).sum() / 6 / vertices[:, 2].max() ** 3)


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
