"""From a corpus to a model: the codec, then the generator."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from tqdm import tqdm

from kinescore.errors import KinescoreError
from kinescore.files import digest, write_bytes
from kinescore.nets import store
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.generator import Generator, GeneratorSize
from kinescore.nets.runtime import choose_device
from kinescore.pipeline.text import TextEncoder
from kinescore.training import corpus, pacing, scenes, splicing
from kinescore.training.catalogue import catalogue
from kinescore.training.codec_task import CodecTask, Decoupling
from kinescore.training.corpus import Clip
from kinescore.training.examples import Examples
from kinescore.training.gathering import gather
from kinescore.training.generator_task import GeneratorTask
from kinescore.training.loop import Run

SPLICES_PER_CLIP = 2


def train(
    corpus_folder: Path,
    out: Path,
    codec_steps: int,
    generator_steps: int,
    device: str = "auto",
    text_encoder: Path | None = None,
    compiled: bool = False,
) -> None:
    """Write a model into `out`, and its checkpoints and caches into `out/work`. The same call resumes."""
    run = Run(out / "work", choose_device(device), compiled)
    encoder = TextEncoder(text_encoder)
    splits, corpus_hash = corpus.load(corpus_folder, run.folder)
    _claim(out, splits["train"])

    torch.manual_seed(0)
    codec_task = CodecTask(run, splits, CodecSize(), Decoupling())
    steps = run.fit("codec", codec_task, codec_steps)
    store.save(codec_task.codec, run.folder, steps=steps)
    codec, _ = store.load(Codec, run.folder, run.device)  # as it is shipped, in float16
    codec_hash = digest(store.path_of(Codec, run.folder))

    train_set, held_out = (
        _examples(run.folder / f"{split}-{corpus_hash}-{codec_hash}.safetensors", splits[split], codec, encoder)
        for split in ("train", "val")
    )
    torch.manual_seed(0)
    generator = Generator(GeneratorSize())
    generator.text_check.copy_(torch.from_numpy(encoder.signature()))
    task = GeneratorTask(run, generator, codec, train_set, held_out)
    # A generator is of use only with the codec that it learnt on, so each codec has a checkpoint of its own.
    generator_steps = run.fit("generator", task, generator_steps, f"-{codec_hash}")
    catalogue(_captured(splits["train"], np.random.default_rng(0)), encoder).save(out)
    store.save(codec, out, steps=steps)
    store.save(generator, out, steps=generator_steps, codec=codec_hash)


def _claim(out: Path, clips: list[Clip]) -> None:
    """A run is resumed only on the corpus that it began on, and never replaces another corpus's model."""
    note, ours = out / "corpus.sha256", hashlib.sha256(str([(c.labels, len(c)) for c in clips]).encode()).hexdigest()
    begun = any(out.glob("*.safetensors")) or any(out.glob("work/*.checkpoint.safetensors"))
    if begun and not (note.exists() and note.read_bytes() == ours.encode()):
        raise KinescoreError(f"{out} holds a model of other clips or labels; name another folder with --out")
    write_bytes(note, ours.encode())


def _captured(clips: list[Clip], random: np.random.Generator) -> list[scenes.Scene]:
    return [scenes.captured(clip, random) for clip in tqdm(clips, "measuring", unit="clip")]


def _examples(cache: Path, clips: list[Clip], codec: Codec, encoder: TextEncoder) -> Examples:
    if not cache.exists():
        random = np.random.default_rng(0)
        real = _captured(clips, random)
        count = SPLICES_PER_CLIP * len(clips)
        every = [*real, *(scenes.varied(scene, random) for scene in tqdm(real, "varying", unit="clip"))]
        walks = list(pacing.paced(real, random))
        every += tqdm(splicing.spliced(real + walks, count, random), "splicing", count, unit="clip")
        every += [*walks, *splicing.restaged(real + walks, random)]
        examples = gather([*every, *(scene.mirrored() for scene in every)], codec, encoder)
        write_bytes(cache, safetensors.numpy.save(vars(examples)))
    return Examples(**safetensors.numpy.load_file(cache))
