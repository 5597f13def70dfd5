"""Printing, plotting and editing a file's phase."""

import argparse
import re
import sys
from pathlib import Path

from kinescore import checks, knobs
from kinescore.commands.takes import load
from kinescore.direction import Direction
from kinescore.errors import KinescoreError
from kinescore.files import write_bytes


def phase(options: argparse.Namespace) -> None:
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
    motions, model = [bvh.read(path, own_body=True) for path in sources], load(options)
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
