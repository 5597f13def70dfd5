"""The codec's error on the test split, and how much of age and gender a fresh classifier reads from its tokens."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import people
from classifier import accuracy
from kinescore.motion import features
from kinescore.motion.skeleton import Array
from kinescore.nets import store
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.devices import choose_device
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.shapes import STRIDE
from kinescore.training import corpus
from kinescore.training.codec_task import CodecTask, Decoupling, encode, joint_error
from kinescore.training.corpus import Clip
from kinescore.training.loop import Run
from kinescore.training.warp import warp

WINDOW = 10  # latents
Aged = list[tuple[Array, Array, int]]
ABLATIONS = {
    "both-losses": Decoupling(),
    "no-entropy": replace(Decoupling(), entropy=0),
    "no-bottleneck": replace(Decoupling(), bottleneck=0),
}


def aged(clips: list[Clip], random: np.random.Generator) -> Aged:
    """The start of each clip as a child, an adult and an elder: features, manner and age group."""
    rows = []
    for clip in (clip for clip in clips if len(clip) >= WINDOW * STRIDE):
        motion = features.to_motion(clip.versions[0, :160])
        for group in range(len(people.AGE_GROUPS)):
            manner = people.someone(group, random).manner._replace(gender=clip.manners[0, 0])
            rows.append((features.from_motion(warp(motion, manner)), np.array(manner), group))
    return rows


def report(name: str, codec: Codec | None, splits: dict[str, list[Clip]], ages: list[Aged]) -> None:
    """With no codec, the classifiers read the motion itself."""

    def read(frames: Array, manner: Array) -> Array:
        return frames[::STRIDE] if codec is None else codec.quantiser(encode(codec, frames, manner))[1].cpu().numpy()

    train, test = ([(read(frames, manner), group) for frames, manner, group in rows] for rows in ages)
    rows = people.with_gender(splits, lambda clip: read(clip.versions[0], clip.manners[0]))
    seen, unseen = ([row[:2] for row in rows if (row[2].labels.split == "train") == want] for want in (True, False))
    error = f"{1000 * joint_error(codec, splits['test']):.1f} mm" if codec else ""
    figures = accuracy(train, test, WINDOW), people.gender_by_performer(rows, WINDOW), accuracy(seen, unseen, WINDOW)
    print(f"| {name} | {error} |", *(f"{figure:.0f}% |" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="for caches and checkpoints")
    parser.add_argument("--ablate", type=int, metavar="STEPS", help="also train a codec without each loss")
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()
    run = Run(options.work, choose_device("auto"), options.compile)
    splits, _ = corpus.load(options.corpus, options.work)
    random = np.random.default_rng(0)
    ages = [aged(splits["train"][::4], random), aged(splits["test"], random)]
    print("| Read from | Joint error | Age group | Gender, new performers | Gender, same performers |")
    report("motion", None, splits, ages)
    report("tokens", store.load(Codec, options.model / store.CODEC, run.device)[0], splits, ages)
    for name, decoupling in ABLATIONS.items() if options.ablate else ():
        torch.manual_seed(0)
        task = CodecTask(run, splits, CodecSize(), decoupling)
        run.fit(name, task, options.ablate)
        report(name, task.codec, splits, ages)


if __name__ == "__main__":
    main()
