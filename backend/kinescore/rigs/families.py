"""The families of rigs that are known by their bones' names.

In a name, {side} is left or right, {s} its first letter, and | parts spellings, of which the first that a rig has wins.
Letter case, separators, a namespace and the prefixes below do not count.
"""

from dataclasses import dataclass, field

PREFIXES = r"mixamorig\d*|bip\d+|character\d+|[mf]avg|jbip|def"
_DIGITS = ("index", "middle", "pinky", "ring", "thumb")


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    leg: str = ""
    """Hip, knee, ankle and toes."""
    arm: str = ""
    """Collar, shoulder, elbow and wrist."""
    trunk: str = ""
    """Pelvis, neck and head. What is missing here or in `spine` is found by the tree."""
    spine: str = ""
    finger: str = ""
    """With {digit} and {n}."""
    digits: tuple[str, ...] = _DIGITS
    knuckles: tuple[str, ...] = ("1", "2", "3")
    others: dict[str, str] = field(default_factory=dict)
    """By SMPL's name."""

    controls: dict[str, str] = field(default_factory=dict)
    """By joint, the bones to key in place of the joint's own. Each moves as that joint does."""
    hinged: dict[str, str] = field(default_factory=dict)
    """By a limb's first joint, the controls that say which way its IK bends."""
    follows: dict[str, str] = field(default_factory=dict)
    """By joint, bones of the mechanism that move as it does."""
    zeroed: dict[str, str] = field(default_factory=dict)
    """By control, the other controls that must be at rest for it to say all."""
    rested: str = ""
    """Controls that a new take puts at rest."""


_RIGIFY = Family(
    "Rigify",
    leg="ORG-thigh.{s} ORG-shin.{s} ORG-foot.{s} ORG-toe.{s}",
    arm="ORG-shoulder.{s} ORG-upper_arm.{s} ORG-forearm.{s} ORG-hand.{s}",
    trunk="ORG-spine neck head",
    spine="ORG-spine.001 ORG-spine.002 ORG-spine.003",
    finger="{digit}.0{n}.{s}",
    digits=("f_index", "f_middle", "f_pinky", "f_ring", "thumb"),
    controls={
        "pelvis": "spine_fk",
        "spine1": "spine_fk.001 torso",
        "spine2": "spine_fk.002",
        "spine3": "spine_fk.003",
        "{side}_collar": "shoulder.{s}",
        "{side}_shoulder": "upper_arm_fk.{s}",
        "{side}_elbow": "forearm_fk.{s}",
        "{side}_wrist": "hand_fk.{s} hand_ik.{s}",
        "{side}_hip": "thigh_fk.{s}",
        "{side}_knee": "shin_fk.{s}",
        "{side}_ankle": "foot_fk.{s} foot_ik.{s}",
        "{side}_foot": "toe_fk.{s}|toe.{s} toe_ik.{s}",
    },
    hinged={
        "{side}_shoulder": "upper_arm_ik.{s} upper_arm_ik_target.{s}",
        "{side}_hip": "thigh_ik.{s} thigh_ik_target.{s}",
    },
    follows={
        "{side}_ankle": "MCH-thigh_ik_target.{s} MCH-toe_ik_parent.{s}",
        "{side}_wrist": "MCH-upper_arm_ik_target.{s}",
    },
    zeroed={"foot_ik.{s}": "foot_heel_ik.{s} foot_spin_ik.{s}"},
    rested="hips chest",
)

FAMILIES = (
    _RIGIFY,
    Family(
        "SMPL",
        leg="{side}_hip|{s}_Hip {side}_knee|{s}_Knee {side}_ankle|{s}_Ankle {side}_foot|{s}_Foot",
        arm="{side}_collar|{s}_Collar {side}_shoulder|{s}_Shoulder {side}_elbow|{s}_Elbow {side}_wrist|{s}_Wrist",
        trunk="pelvis neck head",
        spine="spine1 spine2 spine3",
        finger="{side}_{digit}{n}|{s}{digit}{n}",
        others={"{side}_hand": "{side}_hand|{s}_Hand"},
    ),
    Family(
        "Mixamo",
        leg="{side}UpLeg {side}Leg {side}Foot {side}ToeBase",
        arm="{side}Shoulder {side}Arm {side}ForeArm {side}Hand",
        trunk="Hips Neck Head",
        finger="{side}Hand{digit}{n}",
    ),
    Family(
        "Unreal",
        leg="thigh_{s} calf_{s} foot_{s} ball_{s}",
        arm="clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s}",
        trunk="pelvis neck_01 head",
        finger="{digit}_0{n}_{s}",
    ),
    Family(
        "VRM",
        leg="{s}_UpperLeg|{side}UpperLeg {s}_LowerLeg|{side}LowerLeg {s}_Foot|{side}Foot {s}_ToeBase|{side}Toes",
        arm="{s}_Shoulder|{side}Shoulder {s}_UpperArm|{side}UpperArm {s}_LowerArm|{side}LowerArm {s}_Hand|{side}Hand",
        trunk="C_Hips|hips C_Neck|neck C_Head|head",
        finger="{s}_{digit}{n}",
        digits=("index", "middle", "little", "ring", "thumb"),
    ),
    Family(
        "VRM",
        leg="{side}_leg {side}_knee {side}_ankle {side}_toe",
        arm="{side}_shoulder {side}_arm {side}_elbow {side}_wrist",
        trunk="Hips Neck Head",
    ),
    Family(
        "Biped",
        leg="{s}_Thigh {s}_Calf {s}_Foot {s}_Toe0",
        arm="{s}_Clavicle {s}_UpperArm {s}_Forearm {s}_Hand",
        trunk="Pelvis Neck Head",
        spine="Spine Spine1 Spine2 Spine3 Spine4",
        finger="{s}_Finger{digit}{n}",
        digits=("1", "2", "4", "3", "0"),
        knuckles=("", "1", "2"),
    ),
)


def _anywhere(*names: str) -> str:
    return "|".join(f"{{side}}{name}|{{s}}{name}|{name}{{s}}|{name}{{side}}" for name in names)


USUAL = Family(
    "usual names",
    leg=" ".join(
        (
            _anywhere("upleg", "upperleg", "thigh", "femur", "hip"),
            _anywhere("knee", "lowerleg", "lowleg", "shin", "calf", "tibia", "leg"),
            _anywhere("ankle", "foot"),
        )
    ),
    arm=" ".join(
        (
            "-",
            _anywhere("upperarm", "uparm", "arm", "shldr", "humerus", "shoulder"),
            _anywhere("elbow", "forearm", "lowerarm", "lowarm", "radius"),
            _anywhere("wrist", "hand"),
        )
    ),
    trunk="- - head",
)
UNKNOWN = Family("its structure")
