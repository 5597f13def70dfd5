"""A floor, a light and a camera for looking at takes, and rendering them quickly."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter1d

_TILES = 60  # metres each way


def dress(bpy: Any, size: tuple[int, int]) -> None:
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=_TILES, y_subdivisions=_TILES, size=_TILES)
    floor = bpy.context.object
    floor.name = "Floor"
    for grey in (0.62, 0.54):
        floor.data.materials.append(bpy.data.materials.new("Floor"))
        floor.data.materials[-1].diffuse_color = grey, grey, grey * 1.03, 1
    floor.data.polygons.foreach_set("material_index", (np.indices((_TILES, _TILES)).sum(0) % 2).ravel().tolist())
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.2, 0.6))
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    scene.world = bpy.data.worlds.new("World")
    scene.world.color = 0.75, 0.77, 0.8
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.dither_intensity, scene.display.render_aa = 0, "5"
    scene.display.light_direction = 0.3, 0.85, 0.45  # this one has Y up
    shading = scene.display.shading
    shading.show_shadows, shading.shadow_intensity, shading.studio_light = True, 0.3, "paint.sl"


def follow(bpy: Any, rigs: list[Any], offset: tuple[float, float, float], lens: float = 50) -> None:
    """Key the camera to keep the rigs in view, from an offset to the middle of them."""
    scene, camera = bpy.context.scene, bpy.context.scene.camera
    frames, path = range(scene.frame_start, scene.frame_end + 1), []
    for frame in frames:
        scene.frame_set(frame)
        path.append(np.mean([rig.matrix_world @ rig.pose.bones["pelvis"].head for rig in rigs], 0))
    x, y, z = offset
    camera.data.lens, camera.rotation_euler = lens, (np.arctan2(np.hypot(x, y), z), 0, np.arctan2(x, -y))
    middles = gaussian_filter1d(path, 0.4 * scene.render.fps, axis=0, mode="nearest") * (1, 1, 0) + (0, 0, 0.95)
    for frame, middle in zip(frames, middles, strict=True):
        camera.location = middle + offset
        camera.keyframe_insert("location", frame=frame)
    scene.frame_set(scene.frame_start)


def render(bpy: Any, frames: Iterable[int]) -> list[Image.Image]:
    pictures = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frame.png")
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            bpy.ops.render.render()
            bpy.data.images["Render Result"].save_render(str(path))
            with Image.open(path) as picture:
                pictures.append(picture.convert("RGB"))
    return pictures


def save_gif(bpy: Any, path: Path) -> None:
    """Render the scene's frame range."""
    scene = bpy.context.scene
    pictures = render(bpy, range(scene.frame_start, scene.frame_end + 1))
    palette = pictures[0].quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=1000 / scene.render.fps, loop=0)
