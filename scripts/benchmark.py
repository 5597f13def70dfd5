"""Time the peers' shapes, and every feature through the Python API, the command line and the panel.

Run it on an idle machine. The panel is timed on the extension's own zip, which it builds.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import build_extension
import characters
import headless
import peers
from kinescore import Kinescore, Take, knobs
from kinescore.nets.export import export
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.shapes import SLOTS
from kinescore.pipeline.sampling import Brief, sample

DURATIONS = (2, 6, 60, 600)
PARTS = {"head": "look left", "left_arm": "wave", "right_leg": "kick"}
_PROMPTS = (f"a person walks past {count} trees" for count in itertools.count())  # none is ever cached
Action = Callable[[], object]


def median(action: Action, seconds: float = 0.5) -> float:
    """In milliseconds. What is quick is warmed up, and repeated."""
    if (first := timeit.timeit(action, number=1)) > 2 * seconds:
        return 1000 * first
    return 1000 * statistics.median(timeit.repeat(action, number=1, repeat=min(max(int(seconds / first), 3), 31)))


def row(name: str, *cells: object) -> None:
    print("", name, *(f"{c:,.{int(c < 10)}f}" if isinstance(c, float) else c for c in cells), "", sep=" | ", flush=True)


def table(title: str, by_duration: Iterator[dict[str, float]]) -> None:
    print()
    row(f"{title}, ms", *(f"{duration} s" for duration in DURATIONS))
    columns = list(by_duration)
    for name in dict.fromkeys(name for column in columns for name in column):
        row(name, *(column.get(name, "") for column in columns))


def features(seconds: int, take: Take) -> dict[str, dict[str, Any]]:
    """Each as keys of a score."""
    span, far = {"start": seconds / 3, "end": seconds * 5 / 6}, take.motion.root[round(seconds / 2 * take.fps)]
    return {
        "A sentence": {},
        "Three part tracks, age 87": {
            "tracks": {t: [span | {"text": w}] for t, w in PARTS.items()},
            "attributes": {"age": 87},
        },
        "A path": {"path": [[seconds * share, seconds * share**2 / 3, seconds * share] for share in (0.4, 0.9)]},
        "A key pose": {"poses": [take.pose(seconds / 2)]},
        "A pin": {
            "poses": [
                {"pin": "left_hand", "start": seconds / 2, "end": seconds / 2 + 0.2, "point": (far + 0.2).tolist()}
            ]
        },
        "A loop": {"loop": True},
        "A phase knob": {"phase": {"left_leg": {"amplitude": 1.2}}},
    }


def api(model: Kinescore, seconds: int) -> dict[str, float]:
    take = model.generate(next(_PROMPTS), duration=seconds)
    half = model.generate(next(_PROMPTS), duration=seconds * 0.4)

    def clip(score: dict[str, Any]) -> object:
        return model.generate(next(_PROMPTS), duration=seconds, **score).motion

    actions: dict[str, Action] = {name: partial(clip, score) for name, score in features(seconds, take).items()}
    actions["Redo a third"] = lambda: model.redo(take, seconds / 3, seconds * 2 / 3, text=next(_PROMPTS))
    actions["Extend"] = lambda: model.extend(half, next(_PROMPTS), after=seconds * 0.6)
    actions["Bridge"] = lambda: model.bridge(half, half, next(_PROMPTS), seconds=seconds * 0.2)
    actions["Restyle"] = lambda: model.restyle(take, {"age": 87}, keep_timing=True).motion
    return {name: median(action) for name, action in actions.items()}


def against_peers(models: dict[str, Kinescore]) -> None:
    def clip(model: Kinescore) -> object:
        return model.generate(next(_PROMPTS), duration=6).motion

    ours = {name: median(partial(clip, model), 2) for name, model in models.items()}
    row("A 6 s clip from a new prompt", "ms", *(f"times {name}'s" for name in ours))
    for name, time_ in ours.items():
        row(f"Kinescore, {name}", time_)
    for name, stacks in peers.SHAPES.items():
        theirs = median(peers.runner(stacks), 2)
        row(f"The shape of {name}", theirs, *(theirs / each for each in ours.values()))
    for name, model in models.items():
        editor, wider = (
            model.editor(model.generate("walk", duration=6).motion),
            knobs.parse({"left_arm": {"amplitude": 1.5}}),
        )
        direct, full = (median(partial(editor.edit, wider, answered)) for answered in (False, True))
        row(f"The ControlNet's part in an edit, {name}", full - direct)
        brief = Brief([], np.zeros((len(phase := editor.reading.phase), SLOTS), int))
        free, steered = (median(partial(sample, editor.networks, replace(brief, phase=p), 0), 1) for p in (None, phase))
        row(f"What it adds to a generation, {name}", steered - free)


def command_line(folder: Path, model: Kinescore, seconds: int) -> dict[str, float]:
    def run(*arguments: object) -> float:
        command = [sys.executable, "-m", "kinescore", *map(str, arguments)]
        return median(partial(subprocess.run, command, check=True, capture_output=True, cwd=folder), 0)

    scores = features(seconds, model.generate("walk", duration=seconds))
    every = scores["Three part tracks, age 87"] | scores["A path"] | {"phase": {"left_arm": {"amplitude": 1.2}}}
    (folder / "a.json").write_text(json.dumps({"text": "walk", "duration": seconds} | every))
    found = {"A sentence": run("generate", "walk", f"--duration={seconds}", "-o", "a.bvh")}
    found["The same, exported"] = run("generate", "walk", f"--duration={seconds}", "-o", "a.bvh", "--model=exported")
    found["Tracks, age, a path and phase"] = run("generate", "a.json", "-o", "b.bvh")
    found["Restyle"] = run("restyle", "a.bvh", "--age=87", "--keep-timing", "-o", "b.bvh")
    found["Edit phase"] = run("phase", "a.bvh", "--set=left_arm.amplitude=1.5", "-o", "b.bvh")
    if seconds == 6:
        (folder / "scores").mkdir()
        for number in range(1000):
            (folder / f"scores/{number}.json").write_text(json.dumps({"text": next(_PROMPTS), "duration": 6}))
        found["1,000 scores"], found["The same again"] = (run("generate", "scores", "--out=takes") for _ in range(2))
        found["1,000 scores, with --jobs 2"] = run("generate", "scores", "--out=others", "--jobs=2")
    return found


def panel(bpy: Any, seconds: int) -> dict[str, float]:
    bpy.ops.wm.read_homefile(use_empty=True)
    rig, addon = headless.add_character(bpy, "walk", duration=seconds), sys.modules[f"{headless.EXTENSION}.addon"]
    score, gains, operators = rig.kinescore, itertools.cycle((0.7, 1.2)), bpy.ops.kinescore

    def click() -> None:
        bpy.context.object.kinescore.text = next(_PROMPTS)
        operators.generate()

    def slide(part: str, full: bool) -> None:
        action = addon.phase.begin(rig, 24)
        score.phase.set(
            [next(gains) if key == (part, "amplitude") else float(key[1] != "shift") for key in addon.phase.NAMES]
        )
        addon.phase.note(action, sliders=score.phase.numbers())
        asked = addon.phase.request(rig, action, full)
        addon.phase.apply(rig, action, *asked, addon.backend.client().submit(asked[0]).result())
        bpy.context.view_layer.update()

    def drag() -> None:
        score.direction.waypoints[0].target.location.x = next(gains)
        while addon.live.tick() == addon.live.POLL_SECONDS:
            time.sleep(addon.live.POLL_SECONDS)

    found = {"Generate, to baked keys": median(click)}
    found["Drawing every section"] = median(partial(headless.draw_panels, bpy))
    score.direction.redo_start, score.direction.redo_end = 8 * seconds, 16 * seconds
    found["Restyle"], found["Redo a third"] = median(operators.restyle), median(operators.redo)
    for part, full in itertools.product(("right_arm", "left_leg"), (False, True)):
        found[f"A slider of the {part.replace('_', ' ')}, {'in full' if full else 'live'}"] = median(
            partial(slide, part, full)
        )
    score.phase.set()
    found["Reduce Keys"] = median(operators.reduce_keys, 0)
    bpy.context.scene.frame_set(12 * seconds)
    bpy.context.scene.cursor.location.y = -seconds / 2
    operators.add_waypoint()
    found["Live, an update after a waypoint moves"] = median(drag)
    if seconds <= 60:
        bpy.ops.wm.read_homefile(use_empty=True)
        characters.rigify(bpy, "human").kinescore.duration = seconds
        found["Generate on Rigify"] = median(click)
    status = Path(f"/proc/{addon.backend.client().process.pid}/status")
    peak = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan"
    return found | {"The backend's peak memory so far, MB": float(peak) / 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sections = ["peers", "api", "command", "panel"]
    parser.add_argument("--only", action="append", choices=sections)
    wanted = parser.parse_args().only or sections
    with tempfile.TemporaryDirectory() as scratch:
        export(SHIPPED_MODEL, exported := Path(scratch, "exported"))
        models = {"ONNX Runtime": Kinescore(exported), f"torch on {(plain := Kinescore()).device}": plain}
        if "peers" in wanted:
            against_peers(models)
        if "api" in wanted:
            table("Python, in torch", (api(plain, seconds) for seconds in DURATIONS))
        if "command" in wanted:
            table("The command line", (command_line(Path(scratch), plain, seconds) for seconds in DURATIONS))
        if "panel" in wanted:
            if sys.platform == "linux":
                os.environ["KINESCORE_ZIP"] = str(build_extension.build(Path(scratch), "linux-x64", exported, ["3.11"]))
            with headless.blender() as bpy:
                headless.add_character(bpy, "walk")
                row("The first Generate, with the backend yet to start", median(bpy.ops.kinescore.generate, 0))
                table("The panel", (panel(bpy, seconds) for seconds in DURATIONS))


if __name__ == "__main__":
    main()
