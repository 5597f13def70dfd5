"""Armatures of each family, built from nothing, for the tests and the benchmark."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from kinescore.motion.skeleton import DIGITS

Bones = dict[str, tuple[str, Any]]
"""By name, a bone's parent and its head: metres, Z up, and facing -Y."""
_SIDES = {"left": 1, "right": -1}
_SMPL = "{side}_hip {side}_knee {side}_ankle {side}_foot", "{side}_collar {side}_shoulder {side}_elbow {side}_wrist"
NAMES = {
    "smpl": ("pelvis spine1 spine2 spine3 neck head", *_SMPL, "{side}_hand"),
    "smplx": ("pelvis spine1 spine2 spine3 neck head", *_SMPL, "{side}_{digit}{n}"),
    "smpl_fbx": (
        "m_avg_Pelvis m_avg_Spine1 m_avg_Spine2 m_avg_Spine3 m_avg_Neck m_avg_Head",
        "m_avg_{S}_Hip m_avg_{S}_Knee m_avg_{S}_Ankle m_avg_{S}_Foot",
        "m_avg_{S}_Collar m_avg_{S}_Shoulder m_avg_{S}_Elbow m_avg_{S}_Wrist",
        "m_avg_{S}_Hand",
    ),
    "mixamo": (
        "mixamorig:Hips mixamorig:Spine mixamorig:Spine1 mixamorig:Spine2 mixamorig:Neck mixamorig:Head",
        "mixamorig:{Side}UpLeg mixamorig:{Side}Leg mixamorig:{Side}Foot mixamorig:{Side}ToeBase",
        "mixamorig:{Side}Shoulder mixamorig:{Side}Arm mixamorig:{Side}ForeArm mixamorig:{Side}Hand",
        "mixamorig:{Side}Hand{Digit}{n}",
    ),
    "unreal": (
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 neck_02 head",
        "thigh_{s} calf_{s} foot_{s} ball_{s}",
        "clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s}",
        "{digit}_0{n}_{s}",
    ),
    "vrm": (
        "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_Neck J_Bip_C_Head",
        "J_Bip_{S}_UpperLeg J_Bip_{S}_LowerLeg J_Bip_{S}_Foot",
        "J_Bip_{S}_Shoulder J_Bip_{S}_UpperArm J_Bip_{S}_LowerArm J_Bip_{S}_Hand",
        "J_Bip_{S}_{Little}{n}",
    ),
    "biped": (
        "Bip01_Pelvis Bip01_Spine Bip01_Spine1 Bip01_Spine2 Bip01_Neck Bip01_Head",
        "Bip01_{S}_Thigh Bip01_{S}_Calf Bip01_{S}_Foot Bip01_{S}_Toe0",
        "Bip01_{S}_Clavicle Bip01_{S}_UpperArm Bip01_{S}_Forearm Bip01_{S}_Hand",
        "Bip01_{S}_Finger{number}{after}",
    ),
}
KINDS = (*NAMES, "meshcapade", "nonsense", "rigify")


def _lines(family: str, droop: float) -> Iterator[tuple[str, list[str], list[Any]]]:
    """Lines of bones, each with the parent of its first."""
    trunk, leg, arm, finger = (names.split() for names in NAMES[family])
    necks = sum("neck" in name.lower() for name in trunk)
    heights = [0.98, *np.linspace(1.07, 1.33, len(trunk) - necks - 2), *np.linspace(1.5, 1.6, necks + 1)]
    yield "", trunk, [(0, 0.01, height) for height in heights]
    for side, sign in _SIDES.items():
        words = {"side": side, "Side": side.title(), "s": side[0], "S": side[0].upper()}
        mirror, out = np.array((sign, 1, 1)), np.array((np.cos(droop), 0, -np.sin(droop)))
        joints: Any = (0.09, 0, 0.92), (0.1, -0.02, 0.5), (0.11, 0.03, 0.08), (0.12, -0.1, 0.02)
        yield trunk[family == "biped"], [name.format(**words) for name in leg], list(joints * mirror)
        wrist = (shoulder := np.array((0.18, 0.02, 1.44))) + 0.53 * out
        names = [name.format(**words) for name in arm]
        joints = (0.03, 0, 1.45), shoulder, shoulder + 0.28 * out + (0, 0.02, 0), wrist
        yield trunk[-2 - necks + (family == "biped")], names, list(joints * mirror)
        if "{n" not in finger[0]:
            yield names[-1], [finger[0].format(**words)], [(wrist + 0.08 * out) * mirror]
            continue
        for digit, number, ahead in zip(DIGITS, "12430", (0.025, 0.005, -0.035, -0.015, 0.03), strict=True):
            words |= {"digit": digit, "Digit": digit.title(), "Little": digit.replace("pinky", "little").title()}
            thumb = digit == "thumb"
            heads = [
                wrist + (0.09 - 0.06 * thumb + 0.03 * n) * out - (0, ahead + 0.015 * n * thumb, 0) for n in range(3)
            ]
            spelt = [finger[0].format(**words, number=number, n=n + 1, after=n or "") for n in range(3)]
            yield names[-1], spelt, list(heads * mirror)


def bones(family: str, droop: float = 0, root: bool = False, twists: bool = False) -> Bones:
    """`droop` is how many radians the arms rest below a T-pose. Twist bones lie within the limbs' own lines."""
    found: Bones = {"root": ("", np.zeros(3))} if root else {}
    for parent, names, heads in _lines(family, droop):
        parent = parent or "root" * root
        for name, head in zip(names, heads, strict=False):
            if twists and parent in found and np.linalg.norm(head - found[parent][1]) > 0.22 and abs(head[0]) > 0.05:
                found[twist := f"{parent}_twist"] = parent, (head + found[parent][1]) / 2
                parent = twist
            found[name], parent = (parent, np.array(head, float)), name
    return found


def build(bpy: Any, given: Bones, y_up: bool = False, unit: float = 1, upright: bool = False, seed: int = 0) -> Any:
    """The active object. `upright` bones all point up; others point at their first child, and have random rolls."""
    rig, chance = bpy.data.objects.new("Hero", bpy.data.armatures.new("Hero")), random.Random(seed)
    bpy.context.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    axes = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)] if y_up else np.eye(3)) / unit
    for name, (parent, head) in given.items():
        child = None if upright else next((other for above, other in given.values() if above == name), None)
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = axes @ head, axes @ (np.add(head, (0, 0, 0.04)) if child is None else child)
        bone.parent, bone.roll = rig.data.edit_bones.get(parent), chance.uniform(-3, 3) * (not upright)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.scale, rig.rotation_euler.x = (unit,) * 3, np.pi / 2 * y_up
    rig.select_set(True)
    return rig


def garble(rig: Any, seed: int = 0) -> dict[str, str]:
    """Rename every bone to nonsense. Returns the new names by the old."""
    chance = random.Random(seed)
    names = {name: "".join(chance.choices("bdgkpqvxz", k=9)) for name in rig.data.bones.keys()}  # noqa: SIM118
    for old, new in names.items():
        rig.data.bones[old].name = new
    return names


def rigify(bpy: Any, metarig: str = "basic_human") -> Any:
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    source = bpy.context.object
    bpy.ops.pose.rigify_generate()
    source.hide_set(True)
    return source.data.rigify_target_rig


def add(bpy: Any, kind: str) -> Any:
    """One of KINDS, as such rigs come."""
    if kind == "rigify":
        return rigify(bpy, "human")
    if kind == "meshcapade":
        return build(bpy, bones("smplx", root=True), y_up=True, unit=0.01, upright=True)
    if kind == "nonsense":
        garble(rig := build(bpy, bones("unreal", 0.7, root=True, twists=True)))
        return rig
    settings: dict[str, Any] = {"upright": kind.startswith("smpl"), "y_up": kind in ("mixamo", "smpl_fbx")}
    droop, unit = 0.8 * (kind in ("unreal", "biped")), 0.01 if kind in ("mixamo", "biped") else 1
    rig = build(bpy, bones(kind, droop, root=kind in ("unreal", "smplx", "smpl_fbx")), unit=unit, **settings)
    for bone, mode in zip(rig.pose.bones if kind == "biped" else (), ("XYZ", "ZXY", "YZX") * 99, strict=False):
        bone.rotation_mode = mode
    return rig
