"""All the scenes that the generator learns from, made on every core."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from kinescore.training import pacing, scenes, splicing
from kinescore.training.corpus import Clip
from kinescore.training.scenes import Scene

VARIATIONS, SPLICES = 2, 4  # to a clip


def captured(clips: list[Clip], pool: Executor) -> list[Scene]:
    bare = [replace(clip, versions=clip.versions[:1]) for clip in clips]
    randoms = np.random.default_rng(0).spawn(len(clips))
    return list(tqdm(pool.map(scenes.captured, bare, randoms, chunksize=8), "measuring", len(clips), unit="clip"))


def staged(real: list[Scene], pool: Executor) -> list[Scene]:
    """The captured scenes, and those that are made from them."""
    random = np.random.default_rng(1)
    made = list(tqdm(pool.map(_made, real, random.spawn(len(real)), chunksize=8), "varying", len(real), unit="clip"))
    walks = [walk for paced, _ in made for walk in paced]
    plans = list(splicing.planned(real + walks, SPLICES * len(real), random))
    spliced = tqdm(pool.map(splicing.spliced, plans, chunksize=32), "splicing", len(plans), unit="clip")
    return [*real, *walks, *(scene for _, others in made for scene in others), *spliced]


def _made(scene: Scene, random: np.random.Generator) -> tuple[list[Scene], list[Scene]]:
    walks = list(pacing.paced(scene, random))
    varied = [scenes.varied(scene, random) for _ in range(VARIATIONS)]
    return walks, [*varied, *(staged for each in (scene, *walks) for staged in splicing.restaged(each, random))]
