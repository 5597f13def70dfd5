import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from kinescore import cli
from kinescore.motion import bvh
from support import COMMAND


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.json").write_text(json.dumps({"text": "a person walks forward", "duration": 4, "seed": 1}))
    Path("b.json").write_text(json.dumps({"text": "jump", "fps": 24, "duration": 2}))


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file() and path.suffix not in (".json", ""))


def test_the_command_writes_what_the_api_gives_alone_or_in_a_batch(walk):
    subprocess.run([COMMAND, "generate", "b.json", "a.json", "--out", "takes", "--device", "cpu"], check=True)
    assert Path("takes/a.bvh").read_bytes() == bvh.encode(walk.motion)
    assert len(bvh.read(Path("takes/b.bvh"))) == 48


def test_a_batch_goes_on_past_a_bad_score_and_a_rerun_does_only_what_is_left(capsys):
    Path("bad.json").write_text("{")
    Path("fast.json").write_text(json.dumps({"text": "walk", "path": [[1, 0, 50]]}))
    assert cli.main(["generate", ".", "--out", "takes", "--together", "3"]) == 1
    assert [line.split(":")[1] for line in capsys.readouterr().err.splitlines()] == [
        " bad.json",
        " fast.json",
        " 2 of 4 inputs failed; the others are done",
    ]
    assert files() == ["takes/a.bvh", "takes/b.bvh"]
    times = [Path(name).stat().st_mtime_ns for name in files()]
    for name in ("b", "bad", "fast"):
        Path(f"{name}.json").write_text(json.dumps({"text": "wave", "duration": 1}))
    assert cli.main(["generate", ".", "--out", "takes"]) == 0
    assert [Path(name).stat().st_mtime_ns in times for name in files()] == [True, False, False, False]
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_several_processes_write_what_one_does(walk):
    subprocess.run([COMMAND, "generate", "b.json", "a.json", "--jobs", "2", "--device", "cpu"], check=True)
    assert np.abs(bvh.read(Path("a.bvh"), own_body=True).positions - walk.motion.positions).mean() < 0.01


def test_flags_change_the_score(model):
    flags = ["--seed", "5", "--duration", "1", "--fps", "60", "--age", "9", "--gender", "female", "--device", "cpu"]
    assert cli.main(["generate", "a.json", "-o", "x.bvh", "--preview", "png", *flags]) == 0
    expected = model.generate("a person walks forward", seed=5, duration=1, fps=60, attributes={"age": 9, "gender": 0})
    assert Path("x.bvh").read_bytes() == bvh.encode(expected.motion)
    assert files() == ["x.bvh", "x.png"]


def test_sentences_get_safe_new_names():
    assert cli.main(["generate", "../Wave $(now)", "../wave now", "--format", "npz", "--duration", "1"]) == 0
    assert files() == ["wave-now-2.npz", "wave-now.npz"]


def test_a_copys_name_is_still_a_score_file():
    Path("b.json").rename("b (1).json")
    assert cli.main(["generate", "b (1).json"]) == 0
    assert len(bvh.read(Path("b (1).bvh"))) == 48


def test_restyle(walk):
    walk.save("walk.bvh")
    assert cli.main(["restyle", "walk.bvh", "--age", "7", "-o", "child.bvh"]) == 0
    assert 80 < len(bvh.read(Path("child.bvh"))) < 105


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["generate", " "], "prompt is empty"),
        (["generate", "walk", "--duration", "601"], "duration must be"),
        (["generate", "walk", "--age", "200"], "age must be"),
        (["generate", "a 2-year-old walks"], "age must be"),
        (["generate", "missing.json"], "cannot read missing.json"),
        (["generate", "a.jsno"], "cannot read a.jsno"),
        (["generate", "a", "person", "walks", "-o", "x.bvh"], "in quotes"),
        (["generate", "a.json", "./a.json"], "would replace"),
        (["generate", "walk", "-o", "x.fbx"], "must end in .bvh or .npz"),
        (["generate", "walk", "--preview", "x.mp4"], "must end in .gif or .png"),
        (["generate", "walk", "-o", "a.json/x.bvh"], "cannot write"),
        (["generate", "walk", "--model", "nowhere"], "no model in nowhere"),
        (["restyle", "x.bvh", "--age", "9"], "would replace the input"),
        (["restyle", "x.bvh", "-o", "y.bvh"], "give --age"),
        (["train", "nowhere"], "no folder nowhere"),
        (["train", "."], "write annotations.jsonl, or run kinescore annotate"),
        (["finetune", ".", "-o", "a.safetensors"], "no .bvh files"),
        (["generate", "walk", "--adapter", "a.json"], "not a Kinescore adapter"),
        (["export", "--out", "."], "holds other files"),
        (["annotate", "."], "no .bvh files"),
        (["annotate", ".", "--llm", "x", "--endpoint", "http://127.0.0.1:PORT/v1"], "cannot use the endpoint"),
        (["generate", "walk for 11 minutes"], "walk for 11 minutes: the sentence asks"),
        (["generate", "my score.jsn"], "cannot read"),
        (["annotate", ".", "--llm", "x"], "go together"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(capsys, arguments, cause):
    assert cli.main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not files()


def test_no_network_and_no_text_encoder(tmp_path):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    result = subprocess.run([COMMAND, "generate", "walk"], env=environment, capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "cannot download the text encoder" in result.stderr
