"""Running an exported model in ONNX Runtime, on a CPU."""

import os
from pathlib import Path

import numpy as np
import onnxruntime

from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import Array
from kinescore.nets import modelfile
from kinescore.nets.recipe import Recipe
from kinescore.nets.runtime import About, Graph


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the next network needs the cores
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # or each length would leave its memory held
    options.log_severity_level, options.intra_op_num_threads = 3, int(os.environ.get("OMP_NUM_THREADS", 0))
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # it has no narrower base class
        raise KinescoreError(f"{path} is missing or damaged: {error}") from None


class OnnxEngine:
    runtime, device = "ONNX Runtime", "cpu"

    def __init__(self, folder: Path, device: str) -> None:
        if device not in ("auto", "cpu"):
            raise KinescoreError(f"an exported model runs on the CPU, not on {device}")
        with modelfile.opened(folder / modelfile.EXPORTED, "model") as (arrays, notes):
            check, books = (arrays[key].astype(np.float32) for key in ("text_check", "books"))
            self.about = About(Recipe(**notes["recipe"]), notes["hash"], check, books, notes["steerable"])
        self._folder = folder

    def graph(self, name: str) -> Graph:
        loaded = session(self._folder / f"{name}.onnx")
        inputs = loaded.get_inputs()
        names, shape = (
            [each.name for each in inputs],
            [size if isinstance(size, int) else 1 for size in inputs[-1].shape],
        )
        no_adapter = [np.zeros(shape, np.float32)] * (names[-1] == "adapter")

        def run(*arrays: Array) -> Array:
            return loaded.run(None, dict(zip(names, [*arrays, *no_adapter], strict=False)))[0]

        return run
