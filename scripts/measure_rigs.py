"""Animate one armature of each family, and any character files, and measure each against the backend's own motion."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

import characters
import headless
import stage
from kinescore import Kinescore
from kinescore.answers import rig_of
from kinescore.motion.floor import contacts
from kinescore.motion.rotations import norm, swing
from kinescore.motion.skeleton import JOINT, NAMES, PARENTS, TOES

SCORE: dict[str, Any] = {"text": "a person walks forward, then waves with the right hand", "duration": 6, "seed": 1}
_ENDS = [JOINT[f"{side}_{kind}"] for side in ("left", "right") for kind in ("knee", "ankle", "elbow", "wrist")]


def imported(bpy: Any, path: Path) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path))
        else:
            bpy.ops.import_scene.gltf(filepath=shutil.copy(path, f"{folder}/character.glb"), disable_bone_shape=True)
    bpy.context.view_layer.objects.active = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    return bpy.context.object


def played(bpy: Any, armature: Any, frames: int) -> Any:
    """[T, 24, 3] as Blender shows the mapped bones, in the score's space. Joints with no bone are NaN."""
    rig = rig_of(sys.modules[f"{headless.EXTENSION}.addon"].describing.describe(armature))
    names, points = {JOINT[j]: rig.map.names[b] for j, b in rig.map.bones.items() if j in JOINT}, []
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        points.append(
            [armature.pose.bones[names[j]].head[:] if j in names else [np.nan] * 3 for j in range(len(NAMES))]
        )
    return rig.to_score(np.array(points))


def row(bpy: Any, model: Kinescore, name: str, armature: Any) -> None:
    for key, value in SCORE.items():
        setattr(armature.kinescore, key, value)
    bpy.ops.kinescore.generate()
    rig = rig_of(sys.modules[f"{headless.EXTENSION}.addon"].describing.describe(armature))
    take = model.generate(json.loads(armature.animation_data.action["kinescore_take"])["score"], body=rig.skeleton)
    motion, source = take.motion, take.performance.motion.resampled(take.fps, len(take.motion))
    shown, upper = played(bpy, armature, len(motion)), np.take(PARENTS, _ENDS)
    before, wanted, found = (
        p[:, _ENDS] - p[:, upper] for p in (source.on(rig.skeleton).positions, source.positions, shown)
    )
    directions = np.degrees(norm(swing(before, wanted)).max())
    keys = np.degrees(norm(swing(found, motion.positions[:, _ENDS] - motion.positions[:, upper])).max())
    toes = np.where(np.isnan(shown), motion.positions, shown)[:, TOES, ::2]
    skate = 100 * (norm(np.diff(toes, axis=0)) * motion.fps)[contacts(motion)[..., 1]].mean()
    figures = directions + keys, 1000 * np.nanmax(norm(shown - motion.positions)), skate
    print("", name, rig.map.family.name, len(rig.map.bones), *(f"{f:.2f}" for f in figures), "", sep=" | ", flush=True)


def strip(bpy: Any, name: str, armature: Any) -> Image.Image:
    for material in bpy.data.materials:
        material.diffuse_color = 0.8, 0.7, 0.6, 1
    stage.dress(bpy, (220, 260))
    bpy.context.scene.frame_end = 6 * bpy.context.scene.render.fps
    stage.follow(bpy, [armature], (1.6, -3, 0.4))
    pictures = stage.render(bpy, np.linspace(12, bpy.context.scene.frame_end - 12, 6).astype(int).tolist())
    sheet = Image.fromarray(np.hstack([np.asarray(picture) for picture in pictures]))
    ImageDraw.Draw(sheet).text((6, 4), name, "black")
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help=".glb, .vrm or .fbx")
    parser.add_argument("--picture", type=Path, help="for a contact sheet of the files' characters")
    options, model, strips = parser.parse_args(), Kinescore(), []
    print("| Rig | Mapped by | Bones | Limb directions, degrees | Joints, mm | Skate, cm/s |")
    with headless.blender() as bpy:
        for kind in characters.KINDS:
            bpy.ops.wm.read_homefile(use_empty=True)
            row(bpy, model, kind, characters.add(bpy, kind))
        for path, garbled in ((path, garbled) for path in options.files for garbled in (False, True)):
            bpy.ops.wm.read_homefile(use_empty=True)
            armature = imported(bpy, path)
            if garbled:
                characters.garble(armature)
            row(bpy, model, path.name + ", renamed" * garbled, armature)
            if options.picture and not garbled:
                strips.append(np.asarray(strip(bpy, path.name, armature)))
    if strips:
        Image.fromarray(np.vstack(strips)).save(options.picture, quality=85)


if __name__ == "__main__":
    main()
