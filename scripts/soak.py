"""Generate again and again on two characters, among cancels, undos, file loads and killed backends. Linux only."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import headless

MISHAPS = {"none": 70, "cancel": 10, "undo": 10, "load": 6, "kill": 4}


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def children() -> list[str]:
    return subprocess.run(["pgrep", "-P", str(os.getpid())], capture_output=True, text=True).stdout.split()


def seeds(addon: Any, rig: Any) -> list[int]:
    return [addon.shelf.seed_of(item.action) for item in rig.kinescore.takes]


def once(bpy: Any, addon: Any, number: int, mishap: str, path: str) -> None:
    """Each take has its number as its seed, so one in the wrong place would show."""
    names = random.sample(["Character", "Character.001"], 2)
    bpy.context.view_layer.objects.active = rig = bpy.data.objects[names[0]]
    rig.kinescore.text, rig.kinescore.seed = f"a person walks past {number} trees", number
    rig.kinescore.duration = random.choice((2, 4, 6))
    if len(rig.kinescore.takes) > 5:
        bpy.ops.kinescore.discard_others()
    before = [seeds(addon, bpy.data.objects[name]) for name in names]
    for _ in range(2 * (mishap == "undo")):
        bpy.ops.ed.undo_push(message="before")
    job, landed = addon.job.Job(bpy.context, "generate"), False
    if mishap == "kill":
        addon.backend.client().process.kill()
    elif mishap == "undo":
        bpy.ops.ed.undo()
    elif mishap == "load":
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
    if mishap in ("cancel", "load"):  # as Blender cancels a running operator when a file opens
        job.cancel()
    else:
        with suppress(*[addon.errors.UserError] * (mishap == "kill")):
            landed = bool(job.finish(bpy.context))
    after = [seeds(addon, bpy.data.objects[name]) for name in names]
    assert after == [before[0] + [number] * landed, before[1]], (number, mishap, before, after)
    assert len(bpy.data.actions) == len(after[0] + after[1]) and len(children()) <= 1, (number, mishap)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    count = parser.parse_args().count
    random.seed(0)
    mishaps = random.choices(list(MISHAPS), list(MISHAPS.values()), k=count)
    with tempfile.TemporaryDirectory() as folder, headless.blender() as bpy:
        addon = sys.modules[f"{headless.EXTENSION}.addon"]
        for _ in range(2):
            headless.add_character(bpy, "walk")
        for number, mishap in enumerate(mishaps, 1):
            once(bpy, addon, number, mishap if number % (count // 5 or 1) else "none", f"{folder}/shot.blend")
            if not number % (count // 5 or 1):
                ours, theirs = megabytes(os.getpid()), megabytes(addon.backend.client().process.pid)
                print(f"After {number}: Blender {ours:.0f} MB, the backend {theirs:.0f} MB", flush=True)
    assert not children(), "a backend outlived the add-on"
    print(dict(Counter(mishaps)))


if __name__ == "__main__":
    main()
