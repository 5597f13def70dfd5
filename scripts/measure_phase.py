"""Phase control on the test split: asked against measured, what the ControlNet adds, and the paper's ablations."""

import argparse
import shutil
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from PIL import Image, ImageDraw

from kinescore import knobs
from kinescore.evaluation import metrics
from kinescore.evaluation.protocol import Protocol, markdown
from kinescore.evaluation.segments import LEVELS, Segment
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.floor import contacts, soles
from kinescore.motion.footlock import plant
from kinescore.motion.kinematics import Motion, smooth
from kinescore.motion.rotations import norm, to_rotvec
from kinescore.motion.skeleton import ANKLES, JOINT, NAMES, PARENTS, PARTS, Array, without_side
from kinescore.nets import store
from kinescore.nets.devices import choose_device
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.phase import PhaseSize
from kinescore.nets.runtime import Networks
from kinescore.phase import answering
from kinescore.phase.editing import Editor
from kinescore.phase.rhythm import STEP
from kinescore.pipeline.text import TextEncoder
from kinescore.score import Block
from kinescore.training.examples import Examples
from kinescore.training.loop import Run
from kinescore.training.phase_tasks import train_phase

ASKED = {"amplitude": (0.5, 0.75, 1.25, 1.5), "frequency": (0.6, 0.8, 1.2, 1.4), "shift": (-0.2, -0.1, 0.1, 0.2)}
CLIPS, FRAMES = 10, 100  # for each part
_ARMS, _LEGS = ("left_arm", "right_arm"), ("left_leg", "right_leg")
LARGE = [dict.fromkeys(parts, {"amplitude": gain}) for parts in (_ARMS, _LEGS, _ARMS + _LEGS) for gain in (0.4, 1.7)]
LARGE += [dict.fromkeys(_ARMS + _LEGS, knob) for knob in ({"frequency": 0.6}, {"frequency": 1.5}, {"shift": 0.3})]
_MASSES = {"hip": 0, "knee": 10, "ankle": 4.65, "foot": 1.45, "elbow": 2.8, "wrist": 1.6, "hand": 0.6, "head": 8.1}
_MASSES |= {"spine1": 14, "spine2": 14, "spine3": 4, "collar": 6, "shoulder": 3, "neck": 0, "pelvis": 0}
MASS = np.array([_MASSES[without_side(name)] for name in NAMES]) / 100
"""Of the bone that ends at each joint."""
Results = dict[tuple[str, str, float], list[float]]
Turn = Callable[[Editor, str, str, float], tuple[Motion, Motion]]


def swing(motion: Motion, part: str) -> Array:
    angles = to_rotvec(motion.rotations[:, [JOINT[name] for name in PARTS[part]]]).reshape(len(motion), -1)
    return (angles - smooth(angles, FPS))[6:-6]


def measured(before: Motion, after: Motion, part: str, knob: str) -> float:
    """From the joints' angles alone, not by the extractor."""
    old, new = swing(before, part), swing(after, part)
    if knob == "amplitude":
        return float(np.sqrt(new.var(0).sum() / old.var(0).sum()))
    main = np.linalg.svd(old, full_matrices=False)[2][0]
    first, second = (np.fft.rfft(each @ main * np.hanning(len(each)), 4096) for each in (old, new))
    peak, hertz = np.abs(first).argmax(), np.fft.rfftfreq(4096, 1 / FPS)
    if knob == "frequency":
        return float(np.abs(second[: int(1.7 * peak) + 1]).argmax() / max(peak, 1))
    return float(np.angle(first[peak] / second[peak]) / (2 * np.pi * max(hertz[peak], 0.1)))


def by_controlnet(editor: Editor, part: str, knob: str, value: float) -> tuple[Motion, Motion]:
    """The phase parameters themselves are changed, and the generator performs them."""
    reading, edited = editor.reading, editor.reading.phase.copy()
    own = edited[:, min(list(PARTS).index(part), edited.shape[1] - 1)]
    a, b, _ = np.split(own[:, :-1], 3, 1)
    cycles = (own[:, -1].cumsum() - own[: len(own) // 2, -1].sum()) * STEP
    turn = {"amplitude": 0 * cycles, "frequency": (value - 1) * cycles, "shift": -value * own[:, -1]}[knob]
    waves = (a - 1j * b) * np.exp(2j * np.pi * turn)[:, None] * (value if knob == "amplitude" else 1)
    a[:], b[:], own[:, -1] = waves.real, -waves.imag, own[:, -1] * (value if knob == "frequency" else 1)
    travel = None if part in _LEGS else reading.frames
    return tuple(answering.generated(editor.networks, phase, travel) for phase in (reading.phase, edited))  # type: ignore[return-value]


def as_shipped(editor: Editor, part: str, knob: str, value: float) -> tuple[Motion, Motion]:
    parts = _LEGS if part in _LEGS and knob != "amplitude" else (part,)
    return editor.motion, editor.edit(knobs.parse(dict.fromkeys(parts, {knob: value})))


def periodic(networks: Networks, scenes: list[Array], count: int) -> dict[str, list[Motion]]:
    """For each part, five seconds of the clips in which it swings most steadily."""
    long = (frames for frames in scenes if len(frames) >= FRAMES)
    editors = [
        Editor(networks, plant(features.to_motion(frames[(len(frames) - FRAMES) // 2 :][:FRAMES]))) for frames in long
    ]

    def steadiness(editor: Editor, part: str) -> float:
        own = editor.reading.parts[part]
        return float(own.steadiness.mean() * (np.median(own.amplitude) > (2 if part == "trunk" else 6)))

    return {part: [e.motion for e in sorted(editors, key=lambda e: -steadiness(e, part))[:count]] for part in PARTS}


def asked_against_measured(networks: Networks, clips: dict[str, list[Motion]], turn: Turn) -> tuple[Results, float]:
    """Also the mean degrees by which the other limbs change."""
    results, others = Results(), []
    for part, editor in ((each, Editor(networks, motion)) for each in clips for motion in clips[each]):
        for knob, value in ((knob, value) for knob, values in ASKED.items() for value in values):
            before, after = turn(editor, part, knob, value)
            results.setdefault((part, knob, value), []).append(measured(before, after, part, knob))
            if part in _ARMS:
                others += [norm(swing(after, p) - swing(before, p)).mean() for p in (*_ARMS, *_LEGS) if p != part]
    return results, float(np.degrees(np.mean(others)))


def errors(results: Results, others: float, by_part: bool) -> dict[str, float]:
    found: dict[str, list[float]] = {}
    for (part, knob, value), each in results.items():
        for name in (knob, f"{part} {knob}")[: 1 + by_part]:
            found.setdefault(f"{name}, % off", []).extend(100 * np.abs(np.divide(each, value) - 1))
    return {name: float(np.mean(each)) for name, each in found.items()} | {"Other limbs, degrees": others}


def plot(panels: dict[str, Results], path: Path) -> None:
    """Each part's medians. The grey line is what was asked."""
    side, colours = 300, dict(zip(PARTS, ("#d1495b", "#edae49", "#00798c", "#30638e", "#555555"), strict=True))
    picture = Image.new("RGB", (3 * side + 110, len(panels) * side), "white")
    draw = ImageDraw.Draw(picture)
    for (row, (title, results)), (column, (knob, values)) in product(
        enumerate(panels.items()), enumerate(ASKED.items())
    ):
        middle, reach = knobs.AT_REST[knob], 1.25 * (values[-1] - knobs.AT_REST[knob])

        def at(
            x: Any, y: Any, left: int = column * side, top: int = row * side, m: float = middle, r: float = reach
        ) -> Any:
            return left + 165 + 120 * (x - m) / r, top + 145 - 115 * (y - m) / r

        draw.text((column * side + 45, row * side + 8), f"{title}: {knob}, measured against asked", "black")
        draw.line([at(middle - reach, middle - reach), at(middle + reach, middle + reach)], "#cccccc", 5)
        for value in values:
            draw.text(at(value, middle - 1.08 * reach), f"{value:g}", "black", anchor="mt")
            draw.text(at(middle - 1.05 * reach, value), f"{value:g}", "black", anchor="rm")
        for part, colour in colours.items():
            draw.line(points := [at(value, np.median(results[part, knob, value])) for value in values], colour, 2)
            for point in points:
                draw.circle(point, 3, colour)
    for number, (part, colour) in enumerate(colours.items()):
        draw.text((3 * side + 20, 40 + 18 * number), part.replace("_", " "), colour)
    picture.save(path)


def balance(motion: Motion) -> tuple[float, float]:
    """The body's spin about the vertical, in square cm a second, and its centre's cm to the side of its feet."""
    points = (motion.positions + motion.positions[:, np.maximum(PARENTS, 0)]) / 2
    centre = np.einsum("j,tji->ti", MASS / MASS.sum(), points)
    arms = points - centre[:, None]
    spin = np.cross(arms, np.gradient(arms, axis=0) * motion.fps)[..., 1] @ MASS
    off = ((centre - motion.positions[:, ANKLES].mean(1)) * motion.world[:, 0, :, 0]).sum(1)
    return 1e4 * float((spin - smooth(spin, FPS)).std()), 100 * float(np.abs(off).mean())


def realism(protocol: Protocol, motions: list[Motion], real: list[Motion]) -> dict[str, float]:
    def vectors(each: list[Motion], level: str) -> Array:
        spans = [Segment(n, level, Block(start, start + 2, "")) for n in range(len(each)) for start in (0, 1.5, 3)]
        return protocol.evaluator.motions([features.from_motion(motion) for motion in each], spans)

    found = {
        f"FID, {level}": metrics.frechet(vectors(motions, level), vectors(real, level)) for level in ("action", "spine")
    }
    found["Spin, cm²/s"], found["Centre off the feet, cm"] = np.mean([balance(motion) for motion in motions], 0)
    rows = [np.hstack([swing(motion, part) for part in PARTS]) for motion in real]
    limbs, trunk = np.split(np.vstack(rows), [-9], 1)
    coupling = np.linalg.lstsq(limbs, trunk, rcond=None)[0]
    limbs, trunk = np.split(
        np.vstack([np.hstack([swing(motion, part) for part in PARTS]) for motion in motions]), [-9], 1
    )
    found["Trunk out of step, degrees"] = np.degrees(np.sqrt(np.square(trunk - limbs @ coupling).sum(1).mean()))
    slides = [(norm(np.diff(soles(m)[:, :, 1, ::2], axis=0)) * FPS)[contacts(m)[..., 1]] for m in motions]
    return found | {"Skate, cm/s": 100 * float(np.concatenate(slides).mean())}


def with_it_on(networks: Networks, protocol: Protocol) -> Iterator[tuple[str, dict[str, float]]]:
    """The test split's labels, performed and edited, and performed again from the phase of that performance."""
    takes, wider = (
        protocol.performed(networks, LEVELS, 0, "Takes"),
        knobs.parse(dict.fromkeys(_ARMS, {"amplitude": 1.5})),
    )
    editors = [Editor(networks, features.to_motion(take)) for take in takes]
    yield "Unedited", protocol.figures(takes)
    for name, answered in (("Arms 1.5, direct", False), ("Arms 1.5, with the ControlNet", True)):
        yield name, protocol.figures([features.from_motion(editor.edit(wider, answered)) for editor in editors])
    phases = [editor.reading.phase for editor in editors]
    yield "Words and phase", protocol.figures(protocol.performed(networks, LEVELS, 0, "Steered", phases))


def ablations(options: argparse.Namespace, run: Run) -> Iterator[tuple[str, Path]]:
    examples = [
        Examples(**safetensors.numpy.load_file(next(run.folder.glob(f"examples-{s}-*")))) for s in ("train", "val")
    ]
    variants = {
        "ControlNet": (options.model, None, 2),
        "Concatenation": (options.model, None, 0),
        "One whole-body phase": (options.model, PhaseSize(1, 20), 2),
        "On a small diffusion model": (run.folder / "small-diffusion", None, 2),
    }
    for number, (name, (source, size, layers)) in enumerate(variants.items()):
        (folder := run.folder / f"phase-{number}").mkdir(exist_ok=True)
        for file in (store.CODEC, store.GENERATOR):
            shutil.copy(source / file, folder)
        train_phase(Run(folder / "work", run.device, rows=24), folder, examples, options.ablate, size, layers)
        yield name, folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="as compare_generators.py left it")
    parser.add_argument("--plot", type=Path, default=Path("docs/images/knobs.png"))
    parser.add_argument("--ablate", type=int, metavar="STEPS", help="train and measure the ablations instead")
    options = parser.parse_args()
    run, networks = Run(options.work, choose_device("auto")), Networks(options.model, "auto")
    protocol = Protocol(options.corpus, run, TextEncoder(), 2000)
    clips = periodic(networks, protocol.real, CLIPS)
    if options.ablate:
        few = {part: clips[part][:4] for part in ("right_arm", "left_leg")}
        found = {
            name: asked_against_measured(Networks(at, "auto"), few, by_controlnet)
            for name, at in ablations(options, run)
        }
        print(markdown({name: errors(*each, by_part=False) for name, each in found.items()}))
        return
    found = {
        name: asked_against_measured(networks, clips, turn)
        for name, turn in (("ControlNet alone", by_controlnet), ("Shipped", as_shipped))
    }
    plot({name: results for name, (results, _) in found.items()}, options.plot)
    print(markdown({name: errors(*each, by_part=True) for name, each in found.items()}), flush=True)
    real = list({id(motion): motion for part in _ARMS + _LEGS for motion in clips[part]}.values())
    others = periodic(networks, [scene.frames for scene in protocol.training[::5]], 10 * CLIPS)
    usual = list({id(motion): motion for part in _ARMS + _LEGS for motion in others[part]}.values())
    table, editors = {"Capture": realism(protocol, real, usual)}, [Editor(networks, motion) for motion in real]
    for name, answered in (("Direct edit", False), ("With the ControlNet", True)):
        table[name] = realism(protocol, [e.edit(knobs.parse(edit), answered) for e in editors for edit in LARGE], usual)
    print(markdown(table), flush=True)
    print(markdown({name: {k: v for k, v in row.items() if "R@" in k} for name, row in with_it_on(networks, protocol)}))


if __name__ == "__main__":
    main()
