"""Labelling a corpus, training a model on it, and evaluating one."""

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


def evaluate_model(options: argparse.Namespace) -> None:
    from kinescore.evaluation.protocol import ABLATIONS, Protocol, markdown
    from kinescore.nets.modelfile import SHIPPED_MODEL
    from kinescore.nets.runtime import Networks, choose_device
    from kinescore.pipeline.text import TextEncoder
    from kinescore.training.loop import Run

    networks = Networks(options.model or SHIPPED_MODEL, options.device)
    run = Run(options.work, choose_device(options.device))
    protocol = Protocol(options.corpus, run, TextEncoder(options.text_encoder), options.evaluator_steps)
    print(markdown(protocol.table(networks, list(ABLATIONS)[-1 if options.no_ablation else 0 :])))
