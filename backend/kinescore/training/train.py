"""From a corpus to a model: the codec, the generator, its distillation, and its phase control."""

import hashlib
import tempfile
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import safetensors.numpy
import torch

from kinescore.errors import KinescoreError
from kinescore.files import digest, write_bytes
from kinescore.nets import store
from kinescore.nets.codec import Codec, CodecSize
from kinescore.nets.generator import Generator, GeneratorSize
from kinescore.pipeline import repertoire
from kinescore.pipeline.text import TextEncoder
from kinescore.processes import workers
from kinescore.training import corpus, staging, team
from kinescore.training.catalogue import catalogue
from kinescore.training.codec_task import CodecTask, Decoupling
from kinescore.training.corpus import Clip
from kinescore.training.distilling import DistilTask
from kinescore.training.examples import Examples
from kinescore.training.feeding import Feed
from kinescore.training.gathering import gather
from kinescore.training.generator_task import GeneratorTask
from kinescore.training.loop import Run
from kinescore.training.objectives import RECIPES
from kinescore.training.phase_tasks import train_phase
from kinescore.training.scenes import Scene


@dataclass(frozen=True)
class Plan:
    """The steps of each stage. One with none is taken from the `source` model, until a stage has been trained."""

    codec: int
    generator: int
    distil: int
    phase: int
    source: Path
    method: str = "flow"
    warm: bool = False
    """Whether the generator starts from the source's, rather than from nothing."""
    size: GeneratorSize = field(default_factory=GeneratorSize)


def train(corpus_folder: Path, out: Path, plan: Plan, run: Run, encoder: TextEncoder) -> None:
    """Write a model into `out`, and its checkpoints and caches into the run's folder. The same call resumes."""
    with workers() as pool, tempfile.TemporaryDirectory() as draft:
        with team.writer_first():
            splits, corpus_hash = corpus.load(corpus_folder, run.folder)
            _claim(out, run.folder, splits["train"], plan.method)
        _Training(plan, run, encoder, splits, corpus_hash, pool, Path(draft)).into(out)


def _claim(out: Path, work: Path, clips: list[Clip], method: str) -> None:
    """A run is resumed only on the corpus that it began on, and never replaces another corpus's or method's model."""
    ours = hashlib.sha256(str([(c.labels, len(c)) for c in clips]).encode()).hexdigest().encode()
    folders = {out: ("--out", [*out.glob("*.safetensors"), *out.glob("work/*.checkpoint.safetensors")])}
    if work != out / "work":
        folders[work] = "--work", [*work.glob("generator*.checkpoint.safetensors"), *work.glob("codec.checkpoint*")]
    for folder, (flag, begun) in folders.items():
        if begun and not ((note := folder / "corpus.sha256").exists() and note.read_bytes() == ours):
            raise KinescoreError(f"{folder} holds a model of other clips or labels; name another folder with {flag}")
    if (out / store.GENERATOR).exists() and store.load_generator(out / store.GENERATOR, torch.device("cpu"))[
        1
    ].method != method:
        raise KinescoreError(f"{out} holds a model of another method than {method}; name another folder with --out")
    for folder in folders:
        write_bytes(folder / "corpus.sha256", ours)


@dataclass(frozen=True)
class _Training:
    """Each stage leaves its files in `draft`, so that a model is replaced only by a whole one."""

    plan: Plan
    run: Run
    encoder: TextEncoder
    splits: dict[str, list[Clip]]
    corpus_hash: str
    pool: Executor
    draft: Path

    def into(self, out: Path) -> None:
        if self.plan.codec:
            self._train_codec()
        else:
            self._take(store.CODEC)
        if self.plan.generator:
            self._train_teacher()
        else:
            self._take(store.GENERATOR, repertoire.FILE)
            if (self.plan.source / store.TEACHER).exists():
                self._take(store.TEACHER)
            elif self.plan.distil:
                (self.draft / store.GENERATOR).replace(self.draft / store.TEACHER)
        if self.plan.distil:
            self._distil()
        elif self.plan.generator:
            (self.draft / store.TEACHER).replace(self.draft / store.GENERATOR)
        if self.plan.phase:
            train_phase(self.run, self.draft, [feed.examples for feed in self.feeds], self.plan.phase)
        elif not self.plan.generator and not self.plan.distil:
            self._take(*(name for name in (store.PHASE, store.CONTROLNET) if (self.plan.source / name).exists()))
        for name in {
            file.name for folder in (out, self.draft) * team.writes() for file in folder.glob("*.safetensors")
        }:
            if (self.draft / name).exists():
                write_bytes(out / name, (self.draft / name).read_bytes())
            elif name in store.FILES:
                (out / name).unlink()

    def _take(self, *names: str) -> None:
        for name in names:
            if not (file := self.plan.source / name).is_file():
                raise KinescoreError(f"{self.plan.source} has no {name} to start from")
            write_bytes(self.draft / name, file.read_bytes())

    def _train_codec(self) -> None:
        torch.manual_seed(0)
        task = CodecTask(self.run, self.splits, CodecSize(), Decoupling())
        steps = self.run.fit("codec", task, self.plan.codec)
        store.save(task.codec, self.draft / store.CODEC, steps=steps)

    def _train_teacher(self) -> None:
        method, size, books = self.plan.method, self.plan.size, self.codec.size
        torch.manual_seed(0)
        size = replace(size, levels=books.levels, codes=books.codes) if method == "masked" else size
        generator, begun = self._warm() if self.plan.warm else (Generator(size), f"-{size.layers}x{size.width}")
        generator.text_check.copy_(torch.from_numpy(self.encoder.signature()))
        task = GeneratorTask(self.run, generator, method, self.codec, self.feeds)
        steps = self.run.fit("generator", task, self.plan.generator, f"-{method}{begun}{self._after(store.CODEC)}")
        store.save_generator(generator, RECIPES[method], self.draft / store.TEACHER, steps)
        with team.writer_first():
            if not (listed := self.run.folder / self.corpus_hash).joinpath(repertoire.FILE).exists():
                catalogue(self.captured, self.encoder).save(listed)
        write_bytes(self.draft / repertoire.FILE, (listed / repertoire.FILE).read_bytes())

    def _warm(self) -> tuple[Generator, str]:
        path = self.plan.source / (store.TEACHER if (self.plan.source / store.TEACHER).exists() else store.GENERATOR)
        generator, recipe = store.load_generator(path, self.run.device)
        if recipe.method != self.plan.method:
            raise KinescoreError(f"the generator in {self.plan.source} is of the {recipe.method} method")
        return generator.requires_grad_(True), f"-{digest(path)}"

    def _distil(self) -> None:
        teacher, recipe = store.load_generator(self.draft / store.TEACHER, self.run.device)
        task = DistilTask(self.run, teacher, recipe, self.codec, self.feeds)
        steps = self.run.fit("distillation", task, self.plan.distil, self._after(store.TEACHER))
        store.save_generator(task.student, task.recipe, self.draft / store.GENERATOR, steps)

    def _after(self, name: str) -> str:
        """A network is of use only with the one that it learnt on, so each of those has its own checkpoints."""
        return f"-{digest(self.draft / name)}"

    @cached_property
    def codec(self) -> Codec:
        """As it is shipped, in float16."""
        return store.load(Codec, self.draft / store.CODEC, self.run.device)[0]

    @cached_property
    def captured(self) -> list[Scene]:
        return staging.captured(self.splits["train"], self.pool)

    @cached_property
    def feeds(self) -> list[Feed]:
        with team.writer_first():
            return [Feed(self._examples(split), self.run.device) for split in ("train", "val")]

    def _examples(self, split: str) -> Examples:
        cache = self.run.folder / f"examples-{split}-{self.corpus_hash}{self._after(store.CODEC)}.safetensors"
        if not cache.exists():
            real = self.captured if split == "train" else staging.captured(self.splits[split], self.pool)
            examples = gather(staging.staged(real, self.pool), self.codec, self.encoder, self.pool)
            write_bytes(cache, safetensors.numpy.save(vars(examples)))
        return Examples(**safetensors.numpy.load_file(cache))
