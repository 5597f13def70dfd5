"""Exports, the preview film, and SMPL bodies."""

import pickle

import numpy as np
import pytest

import characters
from in_blender import snapshot
from kinescore.motion.skeleton import FINGERS, NAMES, PARENTS, STANDARD
from measure_rigs import played

IMPORTS = {
    "fbx": lambda bpy, path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    "glb": lambda bpy, path: bpy.ops.import_scene.gltf(filepath=path),
    "bvh": lambda bpy, path: bpy.ops.import_anim.bvh(filepath=path),
}


def places(bpy, rig, names, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([rig.matrix_world @ rig.pose.bones[name].head for name in names])
    return np.array(found)


@pytest.mark.parametrize("suffix", IMPORTS)
@pytest.mark.parametrize("kind", ["mannequin", "mixamo", "rigify"])
def test_an_export_comes_back_within_2_mm(bpy, addon, tmp_path, kind, suffix):
    adders = {"mannequin": lambda: addon.character.add(bpy.context), "rigify": lambda: characters.rigify(bpy)}
    rig = adders.get(kind, lambda: characters.add(bpy, kind))()
    rig.kinescore.text, rig.kinescore.duration = "jump", 1
    bpy.ops.kinescore.generate()
    rig.kinescore.text = "a person walks forward and turns left"
    bpy.ops.kinescore.generate()
    names = [bone.name for bone in rig.data.bones if bone.use_deform]
    wanted, before = places(bpy, rig, names, (1, 12, 24)), snapshot(bpy)
    bpy.ops.kinescore.export(filepath=(path := str(tmp_path / f"take.{suffix}")))
    assert snapshot(bpy) == before and bpy.context.selected_objects == [rig]
    bpy.ops.wm.read_homefile(use_empty=True)
    IMPORTS[suffix](bpy, path)
    (back,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    first, last = map(round, back.animation_data.action.frame_range)
    assert last - first == 23
    assert np.linalg.norm(places(bpy, back, names, (first, first + 11, last)) - wanted, axis=-1).max() < 0.002


def test_a_preview_is_a_new_film_and_leaves_the_file_as_it_was(bpy, rig, tmp_path):
    rig.kinescore.duration = 0.5
    bpy.ops.kinescore.generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    (tmp_path / "Character-preview-1.mp4").write_text("mine")
    before = set(bpy.data.user_map())
    bpy.ops.kinescore.preview(height=48)
    assert {each.id_type for each in set(bpy.data.user_map()) ^ before} <= {"IMAGE"}
    assert (tmp_path / "Character-preview-1.mp4").read_text() == "mine"
    assert bpy.data.movieclips.load(str(tmp_path / "Character-preview-2.mp4")).frame_duration == 12


def synthetic(extended):
    """Arrays laid out as SMPL's or SMPL-X's: a cloud of vertices around each joint, and random shapes."""
    random, parents, rest = np.random.default_rng(0), list(PARENTS), list(STANDARD.rest - (0, 1.2, 0))
    if extended:
        hands = characters.bones("smplx")
        parents = [*parents[:22], 15, 15, 15]
        rest = [*rest[:22], *(rest[15] + (x, 0.05, 0.05) for x in (0, 0.03, -0.03))]
        for index, name in enumerate(FINGERS):
            wrist = 20 + name.startswith("right")
            parents.append(len(parents) - 1 if index % 3 else wrist)
            rest.append(rest[wrist] + (hands[name][1] - hands[NAMES[wrist]][1])[[0, 2, 1]] * (1, 1, -1))
    count = 10475 if extended else 6890
    weights = np.eye(len(rest))[np.arange(count) % len(rest)]
    vertices, shapes = weights @ rest + random.uniform(-0.015, 0.015, (count, 3)), 400 if extended else 10
    arrays = {
        "v_template": vertices,
        "shapedirs": np.dstack(
            [0.05 * vertices, *(weights @ random.normal(0, 0.003, (shapes - 1, len(rest), 3)))]
        ).astype("f"),
        "posedirs": np.zeros((count, 3, 9 * len(rest) - 9), "f"),
        "J_regressor": (weights / weights.sum(0)).T,
        "kintree_table": np.array([parents, range(len(rest))]).astype(np.uint32),
        "weights": weights,
        "f": (np.arange(500)[:, None] + len(rest) * np.arange(3)).astype(np.uint32),
    }
    if extended:
        arrays |= {
            f"hands_{kind}{side}": value
            for side in "lr"
            for kind, value in (("components", np.eye(45)), ("mean", np.zeros(45)))
        }
        arrays |= {
            "lmk_faces_idx": np.zeros(51, int),
            "lmk_bary_coords": np.eye(3)[[0] * 51],
            "joint2num": {"Pelvis": 0},
        }
    return arrays


@pytest.mark.parametrize("extended", [False, True])
def test_an_smpl_body_moves_as_smplx_itself_moves_it(bpy, addon, tmp_path, extended):
    smplx, torch = pytest.importorskip("smplx"), pytest.importorskip("torch")
    np.savez(path := tmp_path / "model.npz", **(arrays := synthetic(extended)))
    bpy.ops.kinescore.add_smpl(filepath=str(path))
    rig, betas = bpy.context.object, [1.5, -1, 0, 2, 0, 0, 0, 0, 0, 1]
    rig.kinescore.shape, rig.kinescore.text, rig.kinescore.duration = betas, "a person walks forward", 2
    bpy.ops.kinescore.generate()
    assert np.nanmin(played(bpy, rig, 48)[..., 1]) == pytest.approx(0.02, abs=0.015)
    y_up, bones = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)]), rig.pose.bones
    names = [*NAMES[:22], "jaw", "left_eye", "right_eye", *FINGERS] if extended else NAMES
    turns = [bones[n].bone.matrix_local @ bones[n].matrix_basis @ bones[n].bone.matrix_local.inverted() for n in names]
    pose = (
        torch.tensor(np.array([y_up @ turn.to_quaternion().to_exponential_map() for turn in turns])).float().view(1, -1)
    )
    given = {
        "betas": torch.tensor([betas]).float(),
        "global_orient": pose[:, :3],
        "body_pose": pose[:, 3 : 66 if extended else 72],
    }
    if extended:
        own = smplx.SMPLX(str(path), use_pca=False, flat_hand_mean=True)
        given |= {"left_hand_pose": pose[:, 75:120], "right_hand_pose": pose[:, 120:]}
    else:
        own = smplx.SMPL("", data_struct=smplx.utils.Struct(**arrays))
    wanted, heads = own(**given), np.array([bones[name].head for name in names]) @ y_up.T
    shift = heads[0] - wanted.joints[0, 0].detach().numpy()
    np.testing.assert_allclose(heads - shift, wanted.joints[0, : len(names)].detach(), atol=1e-4)
    mesh = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    np.testing.assert_allclose(
        np.array([v.co for v in mesh.vertices]) @ y_up.T - shift, wanted.vertices[0].detach(), atol=1e-4
    )


def test_a_pickled_model_is_loaded_only_when_trusted(bpy, tmp_path):
    pytest.importorskip("smplx")
    (path := tmp_path / "model.pkl").write_bytes(pickle.dumps(synthetic(False)))
    with pytest.raises(RuntimeError, match="is a pickle"):
        bpy.ops.kinescore.add_smpl(filepath=str(path))
    np.savez(tmp_path / "other.npz", poses=np.zeros(3))
    with pytest.raises(RuntimeError, match="not a model file"):
        bpy.ops.kinescore.add_smpl(filepath=str(tmp_path / "other.npz"))
    assert not bpy.data.objects
    bpy.ops.kinescore.add_smpl(filepath=str(path), trust_pickle=True)
    assert len(bpy.context.object.data.bones) == 24
