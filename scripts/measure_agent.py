"""How far a language model's part labels agree with the measured ones, on one action of each of 100 clips."""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from kinescore.labels import annotations, measured
from kinescore.labels.agent import PARTS, Agent, BadReply
from kinescore.labels.annotations import Annotation
from kinescore.motion import bvh
from kinescore.motion.features import FPS
from kinescore.motion.floor import ground
from kinescore.pipeline.text import TextEncoder, meaning
from kinescore.training.scenes import within

CLIPS = 100


def labelled(agent: Agent, row: Annotation, file: Path) -> list[tuple[str, str, str]]:
    """For the clip's longest action: each part, its longest measured label, and the model's, or "" for none."""
    action = max(row.tracks["action"], key=lambda block: block.end - block.start)
    try:
        inferred = agent.label(row.captions, [action])
    except BadReply:
        inferred = {}
    found = {
        part: within(blocks, *action[:2])
        for part, blocks in measured.label(ground(bvh.read(file).resampled(FPS))).items()
    }
    return [
        (
            part,
            max(blocks, key=lambda block: block.end - block.start).text,
            "".join(b.text for b in inferred.get(part, ())),
        )
        for part, blocks in found.items()
        if blocks
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--endpoint", required=True)
    parser.add_argument("--llm", required=True)
    options = parser.parse_args()
    agent, files, encoder = Agent(options.endpoint, options.llm), annotations.clip_files(options.corpus), TextEncoder()
    rows = [row for row in annotations.read(options.corpus) if row.tracks.get("action")]
    with ThreadPoolExecutor(4) as pool:
        clips = pool.map(lambda row: labelled(agent, row, files[row.id]), rows[:: max(len(rows) // CLIPS, 1)][:CLIPS])
        cases = [case for clip in clips for case in clip]
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for part, truth, _ in cases:
        seen[part][truth] += 1
    agreed, commonest = [], []
    for part in PARTS:
        names, answered = list(seen[part]), [(truth, said) for own, truth, said in cases if own == part and said]
        vectors = np.array(list(map(meaning, encoder(names))))
        agreed += [names[(vectors @ meaning(encoder([said])[0])).argmax()] == truth for truth, said in answered]
        commonest += [seen[part].most_common(1)[0][0] == truth for truth, _ in answered]
    print(f"Of {len(cases)} measured labels, {options.llm} gave a label for {len(agreed)}.")
    print(f"Agreement by nearest meaning: {np.mean(agreed):.0%}. Always the commonest: {np.mean(commonest):.0%}.")


if __name__ == "__main__":
    main()
