"""Reading a scene back, for the add-on's tests."""

import numpy as np

from kinescore.motion.skeleton import NAMES


def joints(bpy, rig, frames):
    """[T, 24, 3] in the armature's space, with the backend's axes."""
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        points.append([rig.pose.bones[name].head[:] for name in NAMES])
    return np.array(points)[..., [0, 2, 1]] * (1, 1, -1)


def vertices(bpy, rig):
    mesh = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.co[:] for vertex in mesh.vertices])


def curves(action):
    return action.layers[0].strips[0].channelbags[0].fcurves


def snapshot(bpy):
    objects = {item.name: item.animation_data and item.animation_data.action for item in bpy.data.objects}
    bones = [bone.head_local[:] for data in bpy.data.armatures for bone in data.bones]
    return objects, bones, bpy.data.actions.keys(), bpy.context.scene.frame_end
