"""The shipped model, through the Python API."""

import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from kinescore import Cancelled, Kinescore, KinescoreError
from kinescore.api import SHIPPED_MODEL
from kinescore.motion import features
from kinescore.motion.skeleton import JOINT
from kinescore.pipeline import text
from support import skate, speed


def test_a_walk_starts_over_the_origin_and_goes_forward_on_planted_feet(walk):
    motion = walk.motion
    np.testing.assert_allclose(motion.root[0, ::2], 0, atol=1e-9)
    assert 0.7 < motion.root[-1, 2] / 4 < 1.8
    assert np.percentile(skate(motion), 90) < 0.02
    assert motion.positions[..., 1].min() > 0


def test_the_prompt_decides_the_action(model):
    run, stand, turn = (model.generate(f"a person {does}").motion for does in ("runs", "stands still", "turns left"))
    assert speed(run) > 1.6
    assert speed(stand) < 0.05
    assert features.heading(turn)[-1] > 0.5


@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
def test_a_timed_prompt_moves_its_own_part_in_its_own_time(model, side, other):
    tracks = {f"{side}_arm": [{"start": 3, "end": 5, "text": "raise overhead"}]}
    heights = model.generate("a person stands", duration=6, tracks=tracks).motion.positions[..., 1]
    assert heights[90:150, JOINT[f"{side}_wrist"]].max() > 1.65
    assert heights[:45, JOINT[f"{side}_wrist"]].max() < 1.3
    assert heights[:, JOINT[f"{other}_wrist"]].max() < 1.3


def test_the_seed_decides_the_performance_and_spelling_does_not(model, walk):
    again, other = (model.generate("  A Person  walks FORWARD. ", duration=4, seed=seed).motion for seed in (1, 2**40))
    np.testing.assert_array_equal(again.rotations, walk.motion.rotations)
    assert np.abs(other.positions - walk.motion.positions).mean() > 0.01


@pytest.mark.parametrize(("duration", "fps", "frames"), [(0.5, 2, 1), (1, 12, 12), (6, 29.97, 180), (2, 240, 480)])
def test_frames_are_duration_times_rate(model, duration, fps, frames):
    motion = model.generate("walk", duration=duration, fps=fps).motion
    assert (len(motion), motion.fps) == (frames, fps)
    assert np.isfinite(motion.positions).all()


def test_the_longest_take_keeps_moving(model):
    motion = model.generate("a person walks forward", duration=60).motion
    assert min(speed(motion[start : start + 60]) for start in range(150, 1650, 60)) > 0.4


def test_cancelling(model):
    with pytest.raises(Cancelled):
        model.generate("walk", cancelled=lambda: True)


def test_npz_is_amass_with_z_up(walk, tmp_path):
    walk.save(tmp_path / "walk.npz")
    with np.load(tmp_path / "walk.npz") as saved:
        assert (saved["poses"].shape, saved["mocap_framerate"], saved["gender"]) == ((120, 156), 30, "neutral")
        np.testing.assert_allclose(saved["trans"][:, 2], walk.motion.root[:, 1])
        assert Rotation.from_rotvec(saved["poses"][:, :3]).apply((0, 1, 0))[:, 2].min() > 0.9


def test_previews_show_the_motion(walk, tmp_path):
    for name in ("walk.gif", "walk.png"):
        walk.save_preview(tmp_path / name)
    with Image.open(tmp_path / "walk.gif") as gif, Image.open(tmp_path / "walk.png") as sheet:
        assert gif.n_frames == 80
        assert (np.array(sheet) == (224, 122, 48)).all(-1).sum() > 1000


@pytest.mark.parametrize("name", ["mine.bvh", "mine.npz", "mine.gif", "mine.png"])
def test_only_our_own_files_are_replaced(walk, tmp_path, name):
    path, save = tmp_path / name, walk.save if name[-3:] in ("bvh", "npz") else walk.save_preview
    path.write_text("an afternoon's work")
    with pytest.raises(KinescoreError, match="not Kinescore's"):
        save(path)
    assert path.read_text() == "an afternoon's work"
    save(path, force=True)
    save(path)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_missing_or_damaged_model_is_named(tmp_path):
    with pytest.raises(KinescoreError, match="no model in"):
        Kinescore(tmp_path)
    shutil.copy(SHIPPED_MODEL / "codec.safetensors", tmp_path)
    (tmp_path / "generator.safetensors").write_bytes(b"not weights")
    with pytest.raises(KinescoreError, match=r"generator\.safetensors is damaged"):
        Kinescore(tmp_path)


def test_a_text_encoder_folder(walk, tmp_path):
    with pytest.raises(KinescoreError, match=r"missing .*tokenizer\.json"):
        Kinescore(text_encoder=tmp_path)
    (tmp_path / "onnx").mkdir()
    for name in text.FILES:
        shutil.copy(text._from_hub(name), tmp_path / name)
    take = Kinescore(text_encoder=tmp_path, device="cpu").generate(walk.score)
    np.testing.assert_array_equal(take.motion.rotations, walk.motion.rotations)


def test_the_cpu_leaves_cuda_alone(monkeypatch):
    for name in ("is_available", "device_count", "init"):
        monkeypatch.setattr(torch.cuda, name, lambda: pytest.fail("CUDA was asked"))
    assert Kinescore(device="cpu").device == "cpu"


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(KinescoreError, match="no device cuda:99"):
        Kinescore(device="cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_is_chosen_and_agrees_with_the_cpu(walk):
    model = Kinescore()
    assert model.device == "cuda"
    np.testing.assert_allclose(model.generate(walk.score).motion.positions, walk.motion.positions, atol=0.02)


def test_scores_that_are_made_together_give_their_own_takes(model):
    scores = [{"text": text, "duration": 2, "seed": seed} for seed, text in enumerate(("walk", "jump", "wave"))]
    scores += [{"text": "jog", "duration": 3, "loop": True}, {"text": "walk", "path": [[1, 0, 50]]}]
    *takes, refusal = model.generate_together(scores)
    assert isinstance(refusal, KinescoreError)
    for take, score in zip(takes, scores, strict=False):
        assert np.abs(take.motion.positions - model.generate(score).motion.positions).mean() < 0.01
