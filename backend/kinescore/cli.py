"""The `kinescore` command: its flags, and its exit status."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from kinescore import __version__
from kinescore.body.attributes import RANGES
from kinescore.commands import batch, models, takes
from kinescore.commands.phase import phase as run_phase
from kinescore.errors import KinescoreError
from kinescore.nets.recipe import METHODS
from kinescore.score import DURATIONS

CODEC_STEPS, GENERATOR_STEPS, ADAPTER_STEPS = 6000, 16000, 1100


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # or torch's idle threads spin, and starve it on a busy machine
    try:
        options.run(options)
    except (KinescoreError, OSError) as error:
        print(f"kinescore: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kinescore: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kinescore", description="Text to human motion.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    generate = commands.add_parser("generate", help="make motion files from sentences or scores")
    generate.set_defaults(run=batch.generate)
    generate.add_argument(
        "inputs", nargs="+", metavar="SENTENCE_OR_SCORE", help="a quoted sentence, a .json file, or a folder of those"
    )
    generate.add_argument("--adapter", type=Path, metavar="FILE", help="one that kinescore finetune made")
    generate.add_argument("--jobs", type=_count, default=1, metavar="N", help="processes, for many inputs (1)")
    generate.add_argument("--together", type=_count, default=1, metavar="N", help="inputs to a batch, for a GPU (1)")
    generate.add_argument("--duration", type=float, help=f"seconds, up to {DURATIONS[1]} (what suits the action)")
    generate.add_argument("--seed", type=int, help="another seed gives another performance (0)")

    restyle = commands.add_parser("restyle", help="perform BVH files again as another person")
    restyle.set_defaults(run=takes.restyle)
    restyle.add_argument("inputs", nargs="+", type=Path, metavar="FILE.bvh")
    restyle.add_argument("--keep-timing", action="store_true", help="keep the length, and so the cadence")
    _add_attributes(restyle, "the performer in the files, if known", "from-")

    for command in (generate, restyle):
        command.add_argument("--fps", type=float, help="frames a second (30; restyle keeps the file's)")
        _add_attributes(command, "the character")
        target = command.add_mutually_exclusive_group()
        target.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .bvh or .npz file, for one input")
        target.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="a folder for one file an input")
        command.add_argument("--format", choices=("bvh", "npz"), help="of the files in --out (bvh)")
        command.add_argument("--force", action="store_true", help="replace files that Kinescore did not write, too")
        command.add_argument(
            "--preview",
            nargs="?",
            const="gif",
            metavar="gif|png|FILE",
            help="also write an animated GIF or a PNG contact sheet, beside each output or to FILE",
        )

    phase = commands.add_parser("phase", help="print, plot or edit the rhythm of each body part in a BVH file")
    phase.set_defaults(run=run_phase)
    phase.add_argument("input", type=Path, metavar="FILE.bvh")
    phase.add_argument("--plot", type=Path, metavar="FILE.png", help="draw the curves, before and after any edit")
    edits = phase.add_mutually_exclusive_group()
    edits.add_argument("--set", action="append", metavar="PART.KNOB=VALUE", help="as in left_arm.amplitude=1.5")
    edits.add_argument("--like", type=Path, metavar="OTHER.bvh", help="take on another file's rhythm")
    phase.add_argument("--loop", action="store_true", help="the file is a loop, and must stay one")
    phase.add_argument(
        "-o", "--output", type=Path, metavar="FILE.bvh", help="for the edited motion, on SMPL's 24 joints"
    )
    phase.add_argument("--force", action="store_true", help="replace files that Kinescore did not write, too")

    serve = commands.add_parser("serve", help="answer the Blender add-on over stdin and stdout")
    serve.set_defaults(run=takes.serve_blender)

    annotate = commands.add_parser("annotate", help="give a folder of BVH files timed labels to train on")
    annotate.set_defaults(run=models.annotate_corpus)
    annotate.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    annotate.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible API; its key is $KINESCORE_LLM_KEY")
    annotate.add_argument("--llm", metavar="NAME", help="the language model at that endpoint")
    annotate.add_argument("--jobs", type=_count, default=4, metavar="N", help="clips at a time (%(default)s)")

    train = commands.add_parser("train", help="train a model on a folder of labelled BVH files")
    train.set_defaults(run=models.train_model)
    train.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    train.add_argument("--out", type=Path, default=Path("runs/model"), metavar="DIR", help="(%(default)s)")
    train.add_argument("--codec-steps", type=_steps, default=CODEC_STEPS, metavar="N", help="(%(default)s)")
    train.add_argument("--generator-steps", type=_steps, default=GENERATOR_STEPS, metavar="N", help="(%(default)s)")
    train.add_argument("--distil-steps", type=_steps, metavar="N", help="(a quarter of the generator's)")
    train.add_argument("--phase-steps", type=_steps, metavar="N", help="(a quarter of the generator's)")
    train.add_argument(
        "--from", type=Path, dest="source", metavar="DIR", help="whose first stages to keep, if at 0 steps"
    )
    train.add_argument("--warm", action="store_true", help="start the generator from that model's")
    train.add_argument("--method", choices=METHODS, default=METHODS[0], help="of the generator (%(default)s)")
    train.add_argument(
        "--rows", type=_count, metavar="N", help="in a batch ({cpu}; {cuda} on a GPU)".format(**models.ROWS)
    )
    train.add_argument("--work", type=Path, metavar="DIR", help="for caches and checkpoints (OUT/work)")
    train.add_argument("--compile", action="store_true", help="train faster with torch.compile; needs a C++ compiler")

    finetune = commands.add_parser("finetune", help="teach the model your own BVH files, as a small adapter")
    finetune.set_defaults(run=models.finetune_model)
    finetune.add_argument("corpus", type=Path, metavar="FOLDER")
    finetune.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.safetensors")
    finetune.add_argument("--prompt", help="what all the files show (their labels, or else their names)")
    finetune.add_argument(
        "--steps", type=_count, default=ADAPTER_STEPS, metavar="N", help="in each of two stages (%(default)s)"
    )
    finetune.add_argument("--work", type=Path, metavar="DIR", help="for checkpoints (FILE.work)")

    export = commands.add_parser("export", help="turn a model into ONNX graphs, which need no torch")
    export.set_defaults(run=models.export_model)
    export.add_argument("--out", type=Path, required=True, metavar="DIR")

    evaluate = commands.add_parser("evaluate", help="measure a model on a corpus's test split")
    evaluate.set_defaults(run=models.evaluate_model)
    evaluate.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    evaluate.add_argument("--work", type=Path, default=Path("runs/model/work"), metavar="DIR", help="(%(default)s)")
    evaluate.add_argument("--evaluator-steps", type=_count, default=2000, metavar="N", help="(%(default)s)")
    evaluate.add_argument("--no-ablation", action="store_true", help="perform the labels only with all three levels")

    for command in (generate, restyle, phase, serve, finetune, export, evaluate):
        command.add_argument("--model", type=Path, metavar="DIR", help="a trained model (the shipped one)")
    for command in (generate, restyle, phase, serve, train, finetune, export, evaluate):
        command.add_argument("--text-encoder", type=Path, metavar="DIR", help="in place of the model hub's")
    for command in (generate, restyle, phase, serve, train, finetune, evaluate):
        command.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:NUMBER (%(default)s)")
    return parser


def _add_attributes(command: argparse.ArgumentParser, title: str, prefix: str = "") -> None:
    group = command.add_argument_group(title)
    group.add_argument(f"--{prefix}gender", type=_gender, help="female, male, or a blend from 0 (female) to 1 (male)")
    for name, (low, high, unit) in RANGES.items():
        group.add_argument(f"--{prefix}{name}", type=float, metavar=unit.upper(), help=f"{low} to {high}")


def _gender(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


_steps = partial(_count, least=0)
