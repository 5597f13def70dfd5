"""Training for a few steps on a tiny corpus, which the shipped model makes."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from kinescore import Kinescore, KinescoreError, cli
from kinescore.body.manner import Manner
from kinescore.motion import features
from kinescore.nets import modelfile, store
from kinescore.nets.adapter import Adapter
from kinescore.nets.codec import CodecSize, ResidualQuantiser
from kinescore.nets.export import export
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.shapes import LATENT
from kinescore.pipeline.text import TextEncoder
from kinescore.score import Block
from kinescore.training import adapting, corpus, loop, pacing, scenes, splicing
from kinescore.training.codec_task import CodecTask, Decoupling
from kinescore.training.gathering import gather
from kinescore.training.warp import warp
from support import cadence, lean, skate, speed

SMALL = CodecSize(width=32, encoder_blocks=1, decoder_blocks=1, levels=2, codes=16)
CLIPS = {
    "walk": ("walk forward", {"gender": "female", "bad": [[1.5, 2]]}),
    "stand": ("stand", {"gender": "male"}),
    "wave": ("wave the left hand", {"parts": {"left_arm": [{"start": 1, "end": 3, "text": "wave"}]}}),
    "stairs": ("walk up stairs", {"tags": ["terrain"]}),
    "jog": ("jog forward", {"split": "val"}),
    "secret": ("jump", {"split": "test"}),
}


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    rows = []
    for name, (action, more) in CLIPS.items():
        model.generate(action, duration=4, fps=60).save(folder / f"{name}.bvh")
        rows.append({"id": name, "captions": [action], "actions": [{"start": 0, "end": 4, "text": action}], **more})
    (folder / "annotations.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture(scope="module")
def splits(folder):
    return corpus.load(folder, folder / "model/work")[0]


def test_clips_are_cut_at_bad_spans_and_kept_to_their_split(splits):
    found = {split: [(clip.labels.id, clip.start, len(clip)) for clip in clips] for split, clips in splits.items()}
    train = [("walk", 0, 30), ("walk", 41, 39), ("stand", 0, 80), ("wave", 0, 80)]
    assert found == {"train": train, "val": [("jog", 0, 80)], "test": [("secret", 0, 80)]}


def test_a_warp_does_what_its_manner_says(walk):
    motion = walk.motion.resampled(20)
    warped = warp(motion, Manner(stride=0.8, stoop=12))
    assert speed(warped) == pytest.approx(0.8 * speed(motion), rel=0.04)
    assert lean(warped) - lean(motion) == pytest.approx(9, abs=3)
    assert np.median(skate(warped)) < 0.05


def test_a_dawdle_is_brought_up_to_an_ordinary_pace(walk):
    frames = features.from_motion(replace(walk.motion, fps=25).resampled(20))
    scene = scenes.Scene(frames, np.array(Manner()), {"action": [Block(0, 4.5, "walk forward")]}, {})
    (paced,) = pacing.paced(scene, np.random.default_rng(0))
    assert cadence(features.to_motion(paced.frames)) == pytest.approx(110, abs=6)
    assert [focus.kind for focus in paced.foci[:2]] == ["action", "basic"]
    assert speed(features.to_motion(paced.frames)) > 1.08 * speed(features.to_motion(frames))


def test_the_quantiser_learns_its_points():
    torch.manual_seed(0)
    quantiser, points = ResidualQuantiser(4, 32), torch.randn(8, LATENT).repeat(16, 1)
    for _ in range(100):
        tokens, embeddings = quantiser(points, learn=True)
    assert (embeddings - points).std() < 0.05
    torch.testing.assert_close(quantiser.books[torch.arange(4), tokens].sum(1), embeddings, atol=0.02, rtol=0)


def test_an_interrupted_run_resumes_as_the_same_run(splits, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def fit(name, stop_at=None):
        torch.manual_seed(0)
        run = loop.Run(tmp_path / name, torch.device("cpu"))
        task = CodecTask(run, splits, SMALL, Decoupling())
        loss, steps = task.loss, iter(range(9))

        def interruptible(batch):
            if next(steps) == stop_at:
                raise KeyboardInterrupt
            return loss(batch)

        task.loss = interruptible
        run.fit("codec", task, 4)
        return task.state_dict(), next(steps)

    with pytest.raises(KeyboardInterrupt):
        fit("twice", stop_at=2)
    (resumed, more), (straight, _) = fit("twice"), fit("once")
    assert more == 2
    torch.testing.assert_close(resumed, straight)


def test_batches_hold_every_level_of_prompt_and_hide_some(splits):
    random = np.random.default_rng(0)
    real = [scenes.captured(clip, random) for clip in splits["train"]]
    codec = CodecTask(loop.Run(None, torch.device("cpu")), splits, SMALL, Decoupling()).codec
    spliced = map(splicing.spliced, splicing.planned(real, 4, random))
    batch = gather([*real, *spliced], codec, TextEncoder(), ThreadPoolExecutor()).batch(random, 200)
    told = (batch["slots"][batch["counted"]] > 0).mean(0)
    assert (told > 0).all()
    assert (told < 0.85).all()
    assert 0 < batch["controls"].any(-1).mean() < 0.5
    assert batch["known"].any()
    assert not batch["counted"][batch["known"]].any()
    assert (len(batch["lengths"]), batch["lengths"].sum()) == (batch["slots"].max(), len(batch["tokens"]))


def test_the_command_trains_every_stage_of_a_model(folder, walk, capsys):
    arguments = ["train", str(folder), "--out", str(folder / "model"), "--codec-steps", "2", "--generator-steps", "2"]
    assert cli.main([*arguments, "--rows", "4"]) == 0
    assert "generator step 2: training loss" in capsys.readouterr().out
    files = {file.stem for file in (folder / "model").glob("*.safetensors")}
    assert files == {"codec", "teacher", "generator", "repertoire", "phase", "controlnet"}
    take = Kinescore(folder / "model").generate("walk", duration=1, phase={"left_arm": {"amplitude": 2}})
    assert np.isfinite(take.motion.positions).all()
    assert take.model != walk.model
    (folder / "model/corpus.sha256").write_text("another corpus's")
    assert cli.main(arguments) == 1
    assert "a model of other clips" in capsys.readouterr().err


def trained(folder, name, *flags):
    shared = ["--work", str(folder / "work"), "--codec-steps", "0", "--generator-steps", "1", "--rows", "4"]
    assert cli.main(["train", str(folder), "--out", str(folder / name), *shared, *flags]) == 0
    return Kinescore(folder / name)


@pytest.mark.parametrize("flags", [("diffusion", "--phase-steps", "1"), ("masked",)], ids=lambda flags: flags[0])
def test_the_other_generators_train_by_a_flag(folder, flags):
    model = trained(folder, flags[0], "--method", *flags)
    first, second = (
        model.generate("walk", duration=1, seed=s, phase={"left_arm": {"shift": 0.1}}).motion for s in (1, 2)
    )
    assert np.isfinite(first.positions).all()
    assert not np.allclose(first.positions, second.positions)


def test_a_warm_start_still_walks(folder):
    model = trained(folder, "warm", "--warm", "--distil-steps", "0", "--phase-steps", "0")
    assert speed(model.generate("walk forward", duration=3).motion) > 0.8


def test_a_model_of_the_first_format_still_opens(model, tmp_path):
    """That format had one generator, with no recipe and no phase networks."""
    teacher = SHIPPED_MODEL / store.TEACHER
    for name in (store.CODEC, "repertoire.safetensors"):
        shutil.copy(SHIPPED_MODEL / name, tmp_path)
    with modelfile.opened(teacher if teacher.exists() else SHIPPED_MODEL / store.GENERATOR) as (arrays, notes):
        old = {"format": 1, "size": {"width": 320, "layers": 6}, "steps": 1, "codec": notes["codec"]}
    modelfile.write(tmp_path / store.GENERATOR, arrays, old)
    take = Kinescore(tmp_path).generate("walk forward", duration=4, phase={"left_arm": {"amplitude": 0.5}})
    assert speed(take.motion) > 0.9


def test_evaluate_sets_a_model_beside_the_capture(folder, capsys):
    assert cli.main(["evaluate", str(folder), "--work", str(folder / "work"), "--evaluator-steps", "2"]) == 0
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert rows[0] == ["Real capture", "Parts alone", "Parts and actions", "Parts, actions and caption"]
    capture, *generated = map(float, next(row for row in rows if row[0] == "Sequence FID")[1:])
    assert capture == 0 < min(generated)


def test_two_processes_under_torchrun_train_one_model(folder, tmp_path):
    steps = ["--codec-steps=0", "--generator-steps=2", "--distil-steps=0", "--phase-steps=0", "--warm", "--rows=2"]
    command = ["train", str(folder), "--device=cpu", *steps]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    subprocess.run([*launch, "-m", "kinescore", *command, f"--out={tmp_path / 'two'}"], check=True, timeout=300)
    assert cli.main([*command, f"--out={tmp_path / 'one'}", f"--work={tmp_path / 'two/alone'}"]) == 0
    one, two = (Kinescore(tmp_path / name, device="cpu").generate("walk", duration=1) for name in ("one", "two"))
    assert one.model != two.model, "the second process's batches must count"
    assert np.abs(one.motion.positions - two.motion.positions).max() < 0.1


def test_an_adapter_is_learnt_from_file_names_and_works_in_both_runtimes(model, walk, tmp_path):
    (clips := tmp_path / "clips").mkdir()
    model.generate("jumping jacks", duration=6).save(clips / "ZorbleDance_01.bvh")
    run, path = loop.Run(tmp_path / "work", torch.device("cpu"), rows=9), tmp_path / "own.safetensors"
    adapting.finetune(clips, path, SHIPPED_MODEL, None, 200, run, TextEncoder())
    export(SHIPPED_MODEL, tmp_path / "exported")
    plain = model.generate("zorble dance", duration=3)
    for tuned in (model.adapted(path), Kinescore(tmp_path / "exported", adapter=path)):
        take = tuned.generate("zorble dance", duration=3, phase={"left_arm": {"amplitude": 0.9}})
        assert not take.unfamiliar and take.model.startswith(f"{plain.model}+")
        raised = [np.ptp(each.motion.positions[:, 20:22, 1], axis=0).min() for each in (take, plain)]
        assert raised[0] > 0.6 and raised[0] > 1.3 * raised[1]
        assert speed(tuned.generate("a person walks forward", duration=4, seed=1).motion) > 0.7 * speed(walk.motion)
    with pytest.raises(KinescoreError, match="trained on another model"):
        Kinescore(tmp_path / "exported")._base.adapted(replace(Adapter.load(path), model="other"))
