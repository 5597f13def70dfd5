"""Bake the default characters from anny's body (MakeHuman's CC0 assets).

    pip install -e . anny==0.6.2
    python scripts/bake_mannequin.py

addon/mannequin.npz holds 43 bodies in Blender's axes, with vertices in units of 0.1 mm. The first is the neutral
body on the standard skeleton. The rest are the grid of ages, genders and builds in C order, each of height 1.
They share faces, materials and skin weights, so they can be blended.

kinescore/body/proportions.npz holds the grid's ages, and each body's skeleton and volume at height 1.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from kinescore.motion.skeleton import NAMES, PARENTS, STANDARD
from mannequin.figure import figure
from mannequin.fit import fit
from mannequin.mesh import to_blender, volume
from mannequin.rig import bone_tails, fold_weights, share_weights, skeleton_for
from mannequin.sculpt import relax_fingers, simplify, suit
from mannequin.source import AGES, BUILDS, GENDERS, NEUTRAL, Body, describe, load_model, sample

ROOT = Path(__file__).resolve().parents[1]
MANNEQUIN, PROPORTIONS = ROOT / "addon/mannequin.npz", ROOT / "backend/kinescore/body/proportions.npz"
UNIT = 1e-4


def sculpted(model: Any, shape: dict[str, float], looseness: float) -> Body:
    body = sample(model, shape)
    simplify(body, looseness)
    relax_fingers(body)
    return body


def bake(model: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays of mannequin.npz and of proportions.npz."""
    neutral = sculpted(model, NEUTRAL, 1)
    used, corners = np.unique(neutral.faces, return_inverse=True)
    faces, weights = corners.reshape(-1, 4), fold_weights(neutral)
    meshes, skeletons, heights = [fit(neutral, weights, STANDARD)], [STANDARD], [1.0]
    for years, gender, build in product(AGES, GENDERS, BUILDS):
        person = describe(model, years, gender, build)
        body = sculpted(model, person.phenotype, person.looseness)
        skeleton = skeleton_for(body, neutral)
        mesh, skeleton = figure(fit(body, weights, skeleton), faces, weights[used], skeleton, person)
        meshes.append(mesh)
        skeletons.append(skeleton)
        heights.append(mesh[:, 2].max())
    scales, grid = 1 / np.array(heights)[:, None, None], (len(AGES), len(GENDERS), len(BUILDS))
    heads = to_blender(np.array([skeleton.rest for skeleton in skeletons]))
    offsets = scales * [skeleton.offsets for skeleton in skeletons]
    joints, shares = share_weights(meshes[0], weights[used])
    mannequin = {
        "names": np.array(NAMES),
        "parents": np.array(PARENTS, np.int32),
        "heads": (scales * heads).astype(np.float32),
        "tails": (scales * [bone_tails(rest) for rest in heads]).astype(np.float32),
        # With the bodies varying fastest, neighbouring values are alike and compress better.
        "vertices": np.rint(scales * meshes / UNIT).astype(np.int16, order="F"),
        "faces": faces.astype(np.int32),
        "materials": suit(neutral).astype(np.uint8),
        "joints": joints,
        "weights": shares,
    }
    proportions = {
        "ages": np.array(AGES, np.float32),
        "offsets": offsets[1:].reshape(*grid, -1, 3).astype(np.float32),
        "volumes": np.array([volume(mesh, faces) for mesh in meshes[1:]], np.float32).reshape(grid),
    }
    return mannequin, proportions


if __name__ == "__main__":
    for path, arrays in zip((MANNEQUIN, PROPORTIONS), bake(load_model()), strict=True):
        np.savez_compressed(path, **arrays)
