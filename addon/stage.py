"""A scene of its own to look at takes in: a floor, a light and a camera that follows."""

from typing import Any

import bpy
import numpy as np

from . import actions, armature, describing, takes

_TILES = 80  # each way
_LOOK = 6  # frames between the camera's keys


def _new(scene: Any, name: str, data: Any) -> Any:
    scene.collection.objects.link(made := bpy.data.objects.new(name, data))
    return made


def dress(scene: Any, size: tuple[int, int]) -> list[Any]:
    """Set a scene up for Workbench. Returns all that was made for it, the floor first."""
    corners = np.indices((_TILES + 1, _TILES + 1, 1)).reshape(3, -1).T - (_TILES / 2, _TILES / 2, 0)
    firsts = np.arange((_TILES + 1) ** 2).reshape(_TILES + 1, -1)[:-1, :-1].reshape(-1, 1)
    mesh: Any = bpy.data.meshes.new("Floor")
    mesh.from_pydata(corners.tolist(), [], (firsts + np.array((0, _TILES + 1, _TILES + 2, 1))).tolist())
    for grey in (0.62, 0.54):
        mesh.materials.append(bpy.data.materials.new("Floor"))
        mesh.materials[-1].diffuse_color = grey, grey, grey * 1.03, 1
    mesh.polygons.foreach_set("material_index", (np.indices((_TILES, _TILES)).sum(0) % 2).ravel().tolist())
    floor, sun = _new(scene, "Floor", mesh), _new(scene, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler, scene.camera = (0.7, 0.2, 0.6), _new(scene, "Camera", bpy.data.cameras.new("Camera"))
    scene.world = bpy.data.worlds.new("World")
    scene.world.color = 0.75, 0.77, 0.8
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.dither_intensity, scene.display.render_aa = 0, "5"
    scene.display.light_direction = 0.3, 0.85, 0.45  # this one has Y up
    shading = scene.display.shading
    shading.show_shadows, shading.shadow_intensity, shading.studio_light = True, 0.3, "paint.sl"
    return [floor, sun, scene.camera, mesh, sun.data, scene.camera.data, scene.world, *mesh.materials]


def joints(scene: Any, rig: Any, frames: list[int]) -> Any:
    """[frames, (left hip, right hip, left ankle, right ankle), 3], in the world."""
    mapped, found = describing.bone_map(rig), []
    names = [mapped.names[mapped.bones[f"{side}_{kind}"]] for kind in ("hip", "ankle") for side in ("left", "right")]
    for frame in frames:
        scene.frame_set(frame)
        shown = rig.evaluated_get(scene.view_layers[0].depsgraph)
        found.append([shown.matrix_world @ shown.pose.bones[name].head for name in names])
    return np.array(found)


def floor(scene: Any, rig: Any) -> float:
    """The height of the floor, if the character's feet are as far above it as they rest above its lowest point."""
    mapped, meshes = describing.bone_map(rig), armature.dressed(rig)
    ankle = (rig.matrix_world @ rig.data.bones[mapped.names[mapped.bones["left_ankle"]]].head_local).z
    lowest = min((mesh.matrix_world @ vertex.co).z for mesh in meshes for vertex in mesh.data.vertices)
    frames = np.linspace(scene.frame_start, scene.frame_end, 24).astype(int).tolist()
    return float(np.percentile(joints(scene, rig, frames)[:, 2:, 2].min(1), 20) - (ankle - lowest))


def follow(scene: Any, rigs: list[Any], offset: tuple[float, float, float], lens: float = 50) -> Any:
    """Key the camera to keep the rigs in view, from so many metres to the first's left, behind it and above it.

    Those are for a grown person, and scale with its legs. Returns the camera's Action.
    """
    frames = list(range(scene.frame_start, scene.frame_end + _LOOK, _LOOK))
    seen = np.array([joints(scene, rig, frames) for rig in rigs])
    size = np.linalg.norm(seen[..., 0, :] - seen[..., 2, :], axis=-1).max() / 0.8
    left = complex(*(seen[0, 0, 0] - seen[0, 0, 1])[:2])
    away = complex(*offset[:2]) * np.exp(1j * np.angle(left))
    x, y, z = size * np.array([away.real, away.imag, offset[2]])
    camera, weights = scene.camera, np.hanning(11) / np.hanning(11).sum()
    camera.data.lens, camera.rotation_euler = lens, (np.arctan2(np.hypot(x, y), z), 0, np.arctan2(x, -y))
    camera.data.clip_start, camera.data.clip_end = 0.1 * size, 200 * size
    way = [
        np.convolve(np.pad(axis, 5, "reflect", reflect_type="odd"), weights, "valid")
        for axis in seen[:, :, :2, :2].mean((0, 2)).T
    ]
    way.append(np.full(len(frames), np.percentile(seen[0, :, 2:, 2].min(1), 20) + 0.87 * size))
    action: Any = bpy.data.actions.new("Camera")
    camera.animation_data_create().action = action
    camera.animation_data.action_slot = slot = action.slots.new("OBJECT", camera.name)
    for index, (values, apart) in enumerate(zip(way, (x, y, z), strict=True)):
        curve = takes.empty_curve(actions.bag(action, slot), "location", index, "Camera")
        curve.keyframe_points.add(len(frames))
        curve.keyframe_points.foreach_set("co", np.column_stack([frames, values + apart]).ravel())
        curve.update()
    scene.frame_set(scene.frame_start)
    return action
