"""Train a small generator by each of the three methods, on the same batches, and evaluate each on the test split."""

import argparse
import time
from pathlib import Path

from kinescore.evaluation.protocol import CAPTURE, Protocol, markdown
from kinescore.evaluation.segments import LEVELS
from kinescore.nets.devices import choose_device
from kinescore.nets.generator import GeneratorSize
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.recipe import METHODS
from kinescore.nets.runtime import Networks
from kinescore.pipeline.text import TextEncoder
from kinescore.training.loop import Run
from kinescore.training.train import Plan, train

SMALL = GeneratorSize(width=192, layers=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="for caches and checkpoints")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()
    run, encoder = Run(options.work, choose_device("auto"), options.compile), TextEncoder()
    for method in METHODS:
        plan = Plan(0, options.steps, 0, 0, SHIPPED_MODEL, method, size=SMALL)
        train(options.corpus, options.work / f"small-{method}", plan, run, encoder)
    protocol = Protocol(options.corpus, run, encoder, 2000)
    table = {CAPTURE: protocol.figures(protocol.real)}
    for method in METHODS:
        started = time.monotonic()
        takes = protocol.performed(Networks(options.work / f"small-{method}", "auto"), LEVELS, 0, method)
        table[method] = {"Seconds to perform the split": time.monotonic() - started} | protocol.figures(takes)
    print(markdown(table))


if __name__ == "__main__":
    main()
