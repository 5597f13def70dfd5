"""Time generating through the Python API, the command line and the panel. Run it on an idle machine."""

import itertools
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import headless
from kinescore import Kinescore

DURATIONS = (2, 6, 60, 600)
PATH = [[2, 0, 2.4], [5, 3, 4]]
PARTS = {"head": "look left", "left_arm": "wave", "right_leg": "kick"}
TRACKS = {track: [{"start": 2, "end": 5, "text": text}] for track, text in PARTS.items()}
_PROMPTS = (f"a person walks past {count} trees" for count in itertools.count())  # none is ever cached


def timed(name: str, action: Callable[[], object], repeats: int = 21) -> None:
    side_by_side({name: action}, repeats)


def side_by_side(actions: dict[str, Callable[[], object]], repeats: int) -> None:
    """They take turns, so that a drift in the machine's speed falls on all alike."""
    rounds = [[timeit.timeit(action, number=1) for action in actions.values()] for _ in range(repeats)]
    for name, seconds in zip(actions, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {1000 * statistics.median(seconds):.0f} ms |", flush=True)


def api() -> None:
    model = Kinescore()
    take = model.generate("warm up", duration=6)

    def clip(**score: Any) -> Callable[[], object]:
        return lambda: model.generate(next(_PROMPTS), **score).motion

    print(f"| On {model.device} | Median |")
    ages = {f"API, 6 s, age {age}": clip(duration=6, attributes={"age": age}) for age in (7, 30, 87)}
    side_by_side({"API, 6 s": clip(duration=6), **ages}, 31)
    timed("API, 2 s", clip(duration=2))
    side_by_side({f"API, {duration} s": clip(duration=duration) for duration in (60, 600)}, 3)
    timed("API, 6 s, three part tracks", clip(duration=6, tracks=TRACKS))
    timed("API, restyle 6 s", lambda: model.restyle(take, {"age": 87}).motion)
    timed("API, 6 s on a path", clip(duration=6, path=PATH))
    timed("API, 6 s with two key poses", clip(duration=6, poses=[take.pose(1), take.pose(5)]))
    timed("API, a 6 s loop", clip(duration=6, loop=True))
    timed("API, redo 2 s of 6", lambda: model.redo(take, 2, 4, text=next(_PROMPTS)))
    steps = "{}, then sit down and wave"
    timed("API, 6 s, three steps", lambda: model.generate(steps.format(next(_PROMPTS)), duration=6).motion)
    with mock.patch("kinescore.nets.runtime.quick_in_bfloat16", return_value=False):
        model = Kinescore()
    timed("API, 6 s, in float32 as on a CPU without bfloat16", clip(duration=6))


def command_line() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(name: str, clips: int, duration: int) -> None:
            flags = [f"--duration={duration}", f"--out={folder}"]
            command = [sys.executable, "-m", "kinescore", "generate", *itertools.islice(_PROMPTS, clips), *flags]
            timed(f"Command line, {name}", lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 3)

        run("one 6 s clip, start-up included", 1, 6)
        run("one 60 s clip", 1, 60)
        run("100 clips of 6 s", 100, 6)


def panel() -> None:
    with headless.blender() as bpy:
        addon = sys.modules[f"{headless.EXTENSION}.addon"]
        timed("Panel, Add Character", lambda: headless.add_character(bpy, "walk"), 1)
        rig = bpy.context.object

        def click() -> None:
            rig.kinescore.text = next(_PROMPTS)
            bpy.ops.kinescore.generate()

        def slide(knobs: Any, gains: Iterator[float]) -> None:
            knobs.amplitude = next(gains)
            bpy.context.view_layer.update()

        timed("Panel, first Generate, backend start included", click, 1)
        for duration in DURATIONS:
            rig.kinescore.duration = duration
            timed(f"Panel, Generate {duration} s", click, 21 if duration < 60 else 3)
        rig.kinescore.duration = 6
        click()
        for part in ("right_arm", "left_leg"):
            knobs, gains = getattr(rig.kinescore.phase, part), itertools.cycle((0.7, 1.2))
            timed(f"Panel, a phase slider of {part}, to the posed rig", partial(slide, knobs, gains))
        client = addon.backend.client()
        request = {"op": "generate", "score": {"text": "walk", "duration": 50, "fps": 60}}
        reply = client.submit(request | addon.describing.describe(rig)).result()
        timed("Baking 3,000 frames", lambda: addon.takes.bake(rig, reply, 1), 9)
        if sys.platform == "linux":
            peak = Path(f"/proc/{client.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            print(f"| Backend's peak memory | {int(peak) / 1024:.0f} MB |")


if __name__ == "__main__":
    api()
    command_line()
    panel()
