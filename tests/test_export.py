"""The exported model, the extension's zip and the wheel."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import build_extension
from kinescore import Kinescore, KinescoreError
from kinescore.nets import export, torch_engine
from kinescore.nets.graphs import Model
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.onnx_engine import OnnxEngine

IN_A_CLEAN_BLENDER = """
import os, sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.ops.kinescore.load_example(example="Around a Corner")
bpy.ops.kinescore.generate()
bpy.context.object.kinescore.phase.left_arm.amplitude = 1.5
backend = sys.modules["bl_ext.user_default.kinescore.addon.backend"]
print(backend.in_use(), len(bpy.data.actions), open(f"/proc/{backend.client().process.pid}/maps").read(), flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    export.export(SHIPPED_MODEL, folder := tmp_path_factory.mktemp("exported"))
    return folder


@pytest.fixture(scope="module")
def unquantised(tmp_path_factory):
    export.export(SHIPPED_MODEL, folder := tmp_path_factory.mktemp("exported"), quantise=False)
    return folder


@pytest.mark.parametrize(("rows", "steps"), [(1, 2), (3, 40)])
def test_each_graph_gives_what_torch_gives(unquantised, monkeypatch, rows, steps):
    monkeypatch.setattr(torch_engine, "quick_in_bfloat16", lambda _: False)
    ours, theirs, random = (
        OnnxEngine(unquantised, "cpu"),
        torch_engine.TorchEngine(SHIPPED_MODEL, "cpu"),
        np.random.default_rng(0),
    )
    sizes = {"rows": rows, "steps": steps, "frames": 4 * steps, "words": 11, "prompts": 2, "rank": 3}
    model = Model(SHIPPED_MODEL, "cpu")
    for name, inputs in export._inputs(model).items():
        given = {
            key: random.normal(0, 0.3, [sizes.get(s, s) for s in shape]).astype("f") for key, shape in inputs.items()
        }
        kinds = {"slots": lambda x: (x > 0) * 2, "visible": np.isfinite, "given": lambda x: x > -0.2, "time": np.abs}
        kinds |= {"adapter": lambda x: x / 10, "frames": lambda x: (x / 3).cumsum(1) / 9 + model.codec.mean.numpy()}
        arrays = [kinds.get(key, np.asarray)(array) for key, array in given.items()]
        found, wanted = ours.graph(name)(*arrays), theirs.graph(name)(*arrays)
        assert np.linalg.norm(found - wanted) < 1e-3 * np.linalg.norm(wanted), name


@pytest.mark.parametrize(
    "score", [{}, {"path": [[3, 1, 3]], "attributes": {"age": 70}}, {"phase": {"left_arm": {"shift": 0.3}}}]
)
def test_both_runtimes_give_the_same_performance(model, exported, score):
    ours, theirs = (
        each.generate("a person walks forward", duration=4, seed=1, **score) for each in (Kinescore(exported), model)
    )
    assert ours.model == theirs.model
    assert np.linalg.norm(ours.motion.positions - theirs.motion.positions, axis=-1).mean() < 0.03


def test_an_exported_model_does_not_pretend_to_use_cuda(exported):
    with pytest.raises(KinescoreError, match="runs on the CPU"):
        Kinescore(exported, device="cuda")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_zip_generates_in_a_clean_profile_with_nothing_but_its_own_libraries(exported, tmp_path):
    path = build_extension.build(tmp_path, "linux-x64", exported, ["3.11"])
    bare = {
        "BLENDER_USER_RESOURCES": str(tmp_path / "profile"),
        "HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
        "PATH": "",
    }
    said = subprocess.run([sys.executable, "-c", IN_A_CLEAN_BLENDER, path], env=bare, capture_output=True, text=True)
    assert "in ONNX Runtime on cpu 2" in said.stdout, said.stderr
    borrowed = {
        line.split("site-packages/")[1].split("/")[0] for line in said.stdout.splitlines() if sys.prefix in line
    }
    assert borrowed <= {"numpy", "numpy.libs"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_package_generates_outside_the_checkout(tmp_path, source):
    root, pip = build_extension.ROOT, [sys.executable, "-m", "pip", "-q"]
    if source == "git" and not (root / ".git").exists():
        pytest.skip("this is no clone")
    wanted = f"git+{root.as_uri()}" if source == "git" else str(root)
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, wanted], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert not list(tmp_path.rglob("teacher*"))
    (tmp_path / "a.json").write_text(json.dumps({"text": "wave", "duration": 1, "attributes": {"age": 9}}))
    code = (
        "import sys, kinescore.cli as cli; assert '/site/' in cli.__file__; sys.exit(cli.main(['generate', 'a.json']))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": "site"}, check=True)
    assert "Frames: 30" in (tmp_path / "a.bvh").read_text()
