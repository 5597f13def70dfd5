"""The `kinescore` command. Input is checked before the slow imports, so a mistake is reported at once."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinescore import checks, knobs
from kinescore.body.attributes import GENDER_NAMES, RANGES, Attributes
from kinescore.direction import Direction
from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.nets.recipe import METHODS
from kinescore.score import DURATIONS, Score

if TYPE_CHECKING:
    from kinescore.api import Kinescore
    from kinescore.pipeline.take import Take

CODEC_STEPS, GENERATOR_STEPS = 6000, 16000
ROWS = {"cpu": 48, "cuda": 512}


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
    parser.add_argument("--version", action="version", version=version("kinescore"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    generate = commands.add_parser("generate", help="make motion files from sentences or scores")
    generate.set_defaults(run=_generate)
    generate.add_argument("inputs", nargs="+", metavar="SENTENCE_OR_SCORE", help="a quoted sentence or a .json file")
    generate.add_argument("--duration", type=float, help=f"seconds, up to {DURATIONS[1]} (what suits the action)")
    generate.add_argument("--seed", type=int, help="another seed gives another performance (0)")

    restyle = commands.add_parser("restyle", help="perform BVH files again as another person")
    restyle.set_defaults(run=_restyle)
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
    phase.set_defaults(run=_phase)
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
    serve.set_defaults(run=_serve)

    annotate = commands.add_parser("annotate", help="give a folder of BVH files timed labels to train on")
    annotate.set_defaults(run=_annotate)
    annotate.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    annotate.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible API; its key is $KINESCORE_LLM_KEY")
    annotate.add_argument("--llm", metavar="NAME", help="the language model at that endpoint")
    annotate.add_argument("--jobs", type=_count, default=4, metavar="N", help="clips at a time (%(default)s)")

    train = commands.add_parser("train", help="train a model on a folder of labelled BVH files")
    train.set_defaults(run=_train)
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
    train.add_argument("--rows", type=_count, metavar="N", help="in a batch ({cpu}; {cuda} on a GPU)".format(**ROWS))
    train.add_argument("--work", type=Path, metavar="DIR", help="for caches and checkpoints (OUT/work)")
    train.add_argument("--compile", action="store_true", help="train faster with torch.compile; needs a C++ compiler")

    evaluate = commands.add_parser("evaluate", help="measure a model on a corpus's test split")
    evaluate.set_defaults(run=_evaluate)
    evaluate.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    evaluate.add_argument("--work", type=Path, default=Path("runs/model/work"), metavar="DIR", help="(%(default)s)")
    evaluate.add_argument("--evaluator-steps", type=_count, default=2000, metavar="N", help="(%(default)s)")
    evaluate.add_argument("--no-ablation", action="store_true", help="perform the labels only with all three levels")

    for command in (generate, restyle, phase, serve, evaluate):
        command.add_argument("--model", type=Path, metavar="DIR", help="a trained model (the shipped one)")
    for command in (generate, restyle, phase, serve, train, evaluate):
        command.add_argument("--text-encoder", type=Path, metavar="DIR", help="in place of the model hub's")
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


def _attributes(options: argparse.Namespace, prefix: str = "") -> dict[str, Any]:
    return Attributes.parse({name: getattr(options, prefix + name) for name in (*RANGES, "gender")}).to_dict()


def _load(options: argparse.Namespace) -> "Kinescore":
    from kinescore.api import Kinescore

    return Kinescore(options.model, options.text_encoder, options.device)


def _generate(options: argparse.Namespace) -> None:
    changes = {key: getattr(options, key) for key in ("duration", "fps", "seed")} | {"attributes": _attributes(options)}
    sources = [Path(text) if _names_a_file(text) else text for text in options.inputs]
    scores = [Score.read(s, changes) if isinstance(s, Path) else Score.parse({"text": s}, changes) for s in sources]
    targets = _targets(options, sources, [Path(clip.source) for score in scores for clip in score.direction.clips])
    model = _load(options)
    from tqdm import tqdm

    from kinescore.pipeline.prompts import cast

    for source, score in zip(sources, scores, strict=True):  # so that a mistake in one leaves no half-made batch
        try:
            cast(model.plan(score))
        except KinescoreError as error:
            raise KinescoreError(f"{source}: {error}") from None
    for source, score, target in zip(sources, scores, targets, strict=True):
        with tqdm(total=1, delay=1, leave=False, disable=None, bar_format="{l_bar}{bar}") as bar:
            try:
                take = model.generate(score, progress=lambda done: bar.update(done - bar.n))
            except KinescoreError as error:
                raise KinescoreError(f"{source}: {error}") from None
        _write(take, *target, options.force)


def _names_a_file(text: str) -> bool:
    return bool(re.fullmatch(r".*\.(?i:json)|.*\w\.[A-Za-z]{2,5}|\S*(\.\w+|[/\\]\S*)", text))


def _restyle(options: argparse.Namespace) -> None:
    attributes, performer = _attributes(options), _attributes(options, "from_")
    if not attributes and not performer:
        raise KinescoreError("say who should perform it: give --age, --gender, --height or --weight")
    targets = _targets(options, options.inputs)
    model = _load(options)
    for source, target in zip(options.inputs, targets, strict=True):
        take = model.load(source, performer)
        _write(
            model.restyle(take, attributes, keep_timing=options.keep_timing, fps=options.fps), *target, options.force
        )


def _targets(
    options: argparse.Namespace, sources: Sequence[Path | str], clips: Sequence[Path] = ()
) -> list[tuple[Path, Path | None]]:
    """Each input's motion file and preview. Refuses any plan that would lose a file."""
    from kinescore import formats, preview

    named_preview = options.preview and f".{options.preview}" not in preview.SUFFIXES
    if len(sources) > 1 and (options.output or named_preview):
        raise KinescoreError(f"one file cannot hold {len(sources)} inputs: use --out DIR, or put a sentence in quotes")
    if options.output and options.format and options.output.suffix.lower() != f".{options.format}":
        raise KinescoreError(f"--format {options.format} does not match {options.output}")
    suffix = f".{options.format or 'bvh'}"
    taken = {source.resolve(): f"the input {source}" for source in (*sources, *clips) if isinstance(source, Path)}
    targets = []
    for source in sources:
        if options.output or isinstance(source, Path):
            path = options.output or options.out / f"{Path(source).stem}{suffix}"
        else:  # a name that we make up never replaces anything
            stem = "-".join(re.findall(r"\w+", source.lower()))[:60]
            paths = (options.out / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
            endings = (suffix, *preview.SUFFIXES)
            free = (path for path in paths if not any(path.with_suffix(ending).exists() for ending in endings))
            path = next(path for path in free if path.resolve() not in taken)
        if path.resolve() in taken:
            raise KinescoreError(f"{path}, the result of {source}, would replace {taken[path.resolve()]}")
        taken[path.resolve()] = f"the result of {source}"
        formats.check_target(path, options.force)
        picture = None
        if options.preview:
            picture = Path(options.preview) if named_preview else path.with_suffix(f".{options.preview}")
            formats.check_target(picture, options.force, preview.SUFFIXES)
        targets.append((path, picture))
    return targets


def _write(take: "Take", path: Path, picture: Path | None, force: bool) -> None:
    take.save(path, force)
    if take.person.from_words:
        said = {name: value for name, value in vars(take.person.attributes).items() if name in take.person.from_words}
        shown = (GENDER_NAMES[value] if name == "gender" else f"{name} {value:g}" for name, value in said.items())
        print(f"{path}: from the prompt: {', '.join(shown)}", file=sys.stderr)
    print(path)
    if picture:
        take.save_preview(picture, force)
        print(picture)


def _phase(options: argparse.Namespace) -> None:
    from kinescore import formats
    from kinescore.motion import bvh
    from kinescore.phase import report, rhythm

    asked: dict[str, dict[str, object]] = {}
    for setting in options.set or ():
        if not (found := re.fullmatch(r"\s*(\w+)\.(\w+)\s*=(.+)", setting)):
            raise KinescoreError(f"--set takes PART.KNOB=VALUE, as in left_arm.amplitude=1.5, not {setting}")
        asked.setdefault(found[1], {})[found[2]] = checks.parse_json(re.sub(r"(?<!\d)\.", "0.", found[3]))
    turned = knobs.parse(asked)
    if bool(options.output) != bool(options.set or options.like):
        raise KinescoreError("-o goes with an edit: --set or --like")
    for path, suffix in ((options.output, ".bvh"), (options.plot, ".png")):
        if path:
            formats.check_target(path, options.force, (suffix,))
    sources = [path for path in (options.input, options.like) if path]
    if options.output and options.output.resolve() in map(Path.resolve, sources):
        raise KinescoreError(f"{options.output} would replace the input")
    motions, model = [bvh.read(path, own_body=True) for path in sources], _load(options)
    editor, *others = (model.editor(motion, Direction(loop=options.loop)) for motion in motions)
    before, after = editor.reading.parts, None
    print(report.table(before))
    if options.output:
        turned = knobs.parse(rhythm.driven_by(before, others[0].reading.parts, options.loop)) if others else turned
        for note in editor.notes(turned):
            print(note, file=sys.stderr)
        write_bytes(options.output, bvh.encode(edited := editor.edit(turned)))
        after = model.editor(edited).reading.parts
        print(f"\n{options.output}, on SMPL's 24 joints, with no fingers or root bone\n{report.table(after)}")
    if options.plot:
        write_bytes(options.plot, report.plot(before, after))


def _serve(options: argparse.Namespace) -> None:
    from kinescore.serve import serve

    serve(partial(_load, options))


def _annotate(options: argparse.Namespace) -> None:
    if bool(options.endpoint) != bool(options.llm):
        raise KinescoreError("--endpoint and --llm go together")
    from kinescore.labels.agent import Agent
    from kinescore.labels.annotate import annotate

    problems = annotate(options.corpus, Agent(options.endpoint, options.llm) if options.llm else None, options.jobs)
    if problems:
        raise KinescoreError("\n  ".join([f"all but {len(problems)} of the clips are labelled:", *problems]))
    print(f"Each clip has its .labels.json beside it. Train with: kinescore train {options.corpus}")


def _train(options: argparse.Namespace) -> None:
    if options.codec_steps and not options.generator_steps:
        raise KinescoreError("a new codec needs a new generator; to keep both, give --codec-steps 0 too")
    if options.codec_steps and (options.source or options.warm):
        raise KinescoreError("--from and --warm build on a model's own codec; give --codec-steps 0")
    usual = -(-options.generator_steps // 4) * (options.method == "flow")
    distil, phase = (usual if steps is None else steps for steps in (options.distil_steps, options.phase_steps))
    if (distil and options.method != "flow") or (phase and options.method == "masked"):
        raise KinescoreError("only the flow method can be distilled, and the masked method has no phase control")
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.nets.runtime import choose_device
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training.loop import Run
    from kinescore.training.train import Plan, train

    source = options.source or (options.out if any(options.out.glob("*.safetensors")) else SHIPPED_MODEL)
    plan = Plan(
        options.codec_steps,
        options.generator_steps,
        distil,
        phase,
        source,
        options.method,
        options.warm,
    )
    device = choose_device(options.device)
    run = Run(options.work or options.out / "work", device, options.compile, options.rows or ROWS[device.type])
    train(options.corpus, options.out, plan, run, TextEncoder(options.text_encoder))
    print(f"The model is in {options.out}. Use it with: kinescore generate --model {options.out}")


def _evaluate(options: argparse.Namespace) -> None:
    from kinescore.evaluation.protocol import ABLATIONS, Protocol, markdown
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.nets.runtime import Networks, choose_device
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training.loop import Run

    networks = Networks(options.model or SHIPPED_MODEL, options.device)
    run = Run(options.work, choose_device(options.device))
    protocol = Protocol(options.corpus, run, TextEncoder(options.text_encoder), options.evaluator_steps)
    print(markdown(protocol.table(networks, list(ABLATIONS)[-1 if options.no_ablation else 0 :])))
