"""Labelling a corpus, and training, fine-tuning, exporting and evaluating a model."""

import argparse

from kinescore.errors import KinescoreError

ROWS = {"cpu": 48, "cuda": 512}


def annotate_corpus(options: argparse.Namespace) -> None:
    if bool(options.endpoint) != bool(options.llm):
        raise KinescoreError("--endpoint and --llm go together")
    from kinescore.labels.agent import Agent
    from kinescore.labels.annotate import annotate

    problems = annotate(options.corpus, Agent(options.endpoint, options.llm) if options.llm else None, options.jobs)
    if problems:
        raise KinescoreError("\n  ".join([f"all but {len(problems)} of the clips are labelled:", *problems]))
    print(f"Each clip has its .labels.json beside it. Train with: kinescore train {options.corpus}")


def train_model(options: argparse.Namespace) -> None:
    if options.codec_steps and not options.generator_steps:
        raise KinescoreError("a new codec needs a new generator; to keep both, give --codec-steps 0 too")
    if options.codec_steps and (options.source or options.warm):
        raise KinescoreError("--from and --warm build on a model's own codec; give --codec-steps 0")
    usual = -(-options.generator_steps // 4) * (options.method == "flow")
    distil, phase = (usual if steps is None else steps for steps in (options.distil_steps, options.phase_steps))
    if (distil and options.method != "flow") or (phase and options.method == "masked"):
        raise KinescoreError("only the flow method can be distilled, and the masked method has no phase control")
    from kinescore.nets.devices import choose_device
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training import team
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
    with team.joined(choose_device(options.device)) as device:
        run = Run(options.work or options.out / "work", device, options.compile, options.rows or ROWS[device.type])
        train(options.corpus, options.out, plan, run, TextEncoder(options.text_encoder))
    print(f"The model is in {options.out}. Use it with: kinescore generate --model {options.out}")


def finetune_model(options: argparse.Namespace) -> None:
    from kinescore.formats import suffix_of
    from kinescore.nets.adapter import Adapter
    from kinescore.nets.devices import choose_device
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training.adapting import finetune
    from kinescore.training.loop import Run

    suffix_of(out := options.output, (".safetensors",))
    before = Adapter.load(out).repertoire if out.exists() else None  # so no other kind of file is replaced
    run = Run(options.work or out.with_suffix(".work"), choose_device(options.device))
    if before is not None and not run.folder.is_dir():
        raise KinescoreError(f"{out} is an adapter already, with no {run.folder} to resume from; choose another name")
    model, encoder = options.model or SHIPPED_MODEL, TextEncoder(options.text_encoder)
    known = finetune(options.corpus, out, model, options.prompt, options.steps, run, encoder).repertoire
    print(f"{out} knows: {'; '.join(known.names[known.parts == 'action'][:20])}")
    print(f"Choose it in the panel, or use it with: kinescore generate --adapter {out}")


def export_model(options: argparse.Namespace) -> None:
    from kinescore.nets.modelfile import EXPORTED, SHIPPED_MODEL

    if options.out.is_dir() and any(options.out.iterdir()) and not (options.out / EXPORTED).exists():
        raise KinescoreError(f"{options.out} holds other files than an exported model; name a new folder")
    try:
        from kinescore.nets.export import export
    except ModuleNotFoundError as error:
        raise KinescoreError(f"exporting needs {error.name}: install with pip install '.[export]'") from None
    export(options.model or SHIPPED_MODEL, options.out, options.text_encoder)
    print(options.out)


def evaluate_model(options: argparse.Namespace) -> None:
    from kinescore.evaluation.protocol import ABLATIONS, Protocol, markdown
    from kinescore.nets.devices import choose_device
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.nets.runtime import Networks
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training.loop import Run

    networks = Networks(options.model or SHIPPED_MODEL, options.device)
    run = Run(options.work, choose_device(options.device))
    protocol = Protocol(options.corpus, run, TextEncoder(options.text_encoder), options.evaluator_steps)
    print(markdown(protocol.table(networks, list(ABLATIONS)[-1 if options.no_ablation else 0 :])))
