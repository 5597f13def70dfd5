"""Bodies from anny, and the phenotypes that give an age, a gender and a build."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from kinescore.motion.skeleton import JOINT, STANDARD, Array
from mannequin.mesh import Z, volume

NEUTRAL = {
    "gender": 0.55, "age": 2 / 3, "muscle": 0.6, "weight": 0.65, "height": 0.35, "proportions": 0, "cupsize": 0.3,
}  # fmt: skip

AGES = (5, 8, 12, 16, 25, 60, 90)
GENDERS = {"girls": 1, "boys": 0}
"""anny's name and value for female and male."""
BUILDS = ((0.7, 0.45), (1, 1), (1.7, 0.7))
"""Thin, typical and heavy: body mass and muscle as multiples of the typical."""
TYPICAL = {
    "bmi": (15.5, 15.5, 18, 21, 23, 25, 24),
    "muscle": (0.35, 0.25, 0.25, 0.35, 0.42, 0.3, 0.15),
    "cupsize": (0, 0, 0, 0.35, 0.85, 0.85, 0.8),
    "firmness": (0.5, 0.5, 0.5, 0.6, 0.7, 0.45, 0.25),
    "waist": (0.1, 0.1, 0.08, 0.02, 0, 0.07, 0.14),
    "frailty": (0, 0, 0, 0, 0, 0.3, 1),
}
"""For each of the ages."""
DENSITY = 1000
LIGHTEST, HEAVIEST = 0.08, 1.1
"""The range in which anny's weight looks natural. Girth makes up the rest of a build."""


@dataclass
class Person:
    """One body of the grid."""

    phenotype: dict[str, float]
    volume: float
    """At a height of 1."""
    waist: float
    """The share by which the waist is wider than anny's."""
    frailty: float
    """From 0 until middle age to 1 at the oldest."""
    looseness: float
    """How much more the suit hides than the neutral body's does."""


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
    return anny.Anny(
        "makehuman", quads, phenotypes="all", extrapolate_phenotypes=True, phenotype_blendshapes="original",
        skinning_method="lbs",
    )  # fmt: skip


def sample(model: Any, phenotype: dict[str, float]) -> Body:
    """A body in anny's A-pose, scaled to the standard skeleton's height at the shoulders."""
    output = model(phenotype_kwargs=phenotype)
    vertices, heads, tails = (output[f"rest_{key}"][0].numpy() for key in ("vertices", "bone_heads", "bone_tails"))
    floor = vertices[:, 2].min() * Z
    scale = STANDARD.rest[JOINT["left_shoulder"], 1] / (heads[model.bone_labels.index("upperarm01.L")] - floor)[2]
    vertices, heads, tails = ((points - floor) * scale for points in (vertices, heads, tails))
    weights = np.zeros((len(vertices), len(heads)))
    rows = np.arange(len(vertices))[:, None]
    np.add.at(weights, (rows, model.vertex_bone_indices.numpy()), model.vertex_bone_weights.numpy())
    named_heads, named_tails = (dict(zip(model.bone_labels, points, strict=True)) for points in (heads, tails))
    return Body(vertices, model.faces.numpy(), weights, named_heads, named_tails)


def ordinary(model: Any, years: int, gender: str) -> dict[str, float]:
    """The age, height and proportions that anny calibrated against the WHO's growth charts."""
    from anny.shape_distribution import SimpleShapeDistribution

    shapes = SimpleShapeDistribution(model)
    age = shapes.morphological_age_mapping.morphological_to_anny_age(torch.tensor([years], dtype=model.dtype))
    means = {
        key: float(getattr(shapes, f"{gender}_conditional_{key}_distribution").get_torch_distribution(age).mean)
        for key in ("height", "proportions")
    }
    return {"age": float(age), "gender": GENDERS[gender], **means}


def describe(model: Any, years: int, gender: str, build: tuple[float, float]) -> Person:
    """A person whose volume gives the build's BMI at an ordinary height."""
    typical = {key: float(np.interp(years, AGES, values)) for key, values in TYPICAL.items()}
    (mass, muscle), (bmi, waist, frailty) = build, (typical.pop(key) for key in ("bmi", "waist", "frailty"))
    shape = ordinary(model, years, gender) | typical
    shape["muscle"] *= muscle
    height = np.ptp(model(phenotype_kwargs=shape)["rest_vertices"][0, :, 2].numpy())
    target = mass * bmi / DENSITY / height
    weights = np.linspace(LIGHTEST, HEAVIEST, 7)
    bodies = (sample(model, shape | {"weight": weight}) for weight in weights)
    volumes = [volume(body.vertices, body.faces) for body in bodies]
    # Some of the volume is left to girth, so that a heavy body is also broader at the shoulders.
    shape["weight"] = float(np.interp(target * (0.82 if mass > 1 else 0.96), volumes, weights))
    # Men keep a straight waist when thin, and carry weight on the belly.
    waist += (gender == "boys") * 0.15 * abs(mass - 1)
    return Person(shape, target, waist, frailty, looseness=2 if years < 18 else max(1.4, mass))
