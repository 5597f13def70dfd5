"""Animate a sentence through the add-on in headless Blender, and leave a .blend and a rendered clip."""

import argparse
from itertools import count
from pathlib import Path

import headless
import stage

FPS = 25  # a GIF counts time in hundredths of a second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentence", nargs="?", default="a person walks forward and turns left")
    parser.add_argument("--duration", type=float, help="seconds (what suits the action)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the results (%(default)s)")
    options = parser.parse_args()
    stems = (options.out.resolve() / f"demo-{number}" for number in count(1))
    stem = next(stem for stem in stems if not any(options.out.glob(f"{stem.name}.*")))

    with headless.blender() as bpy:
        scene = bpy.context.scene
        scene.render.fps, scene.frame_end = FPS, scene.frame_start
        stage.dress(bpy, (480, 360))
        try:
            rig = headless.add_character(bpy, options.sentence, seed=options.seed)
            if options.duration is not None:
                rig.kinescore.duration = options.duration
            bpy.ops.kinescore.generate()
        except (RuntimeError, ValueError) as error:
            raise SystemExit(str(error).strip()) from None
        stage.follow(bpy, [rig], (2.6, -3.8, 0.8))
        options.out.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=f"{stem}.blend", compress=True)
        stage.save_gif(bpy, stem.with_suffix(".gif"))
    print(f"{stem}.blend\n{stem}.gif")


if __name__ == "__main__":
    main()
