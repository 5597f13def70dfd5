"""A model and its text encoder as ONNX graphs with 8-bit weights, for a backend with no torch."""

import io
import logging
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import cast

import onnx
import torch
from onnxruntime.quantization import matmul_nbits_quantizer, quantize_dynamic
from torch import Tensor

from kinescore.body.manner import Manner
from kinescore.files import write_bytes
from kinescore.motion import features
from kinescore.nets import modelfile
from kinescore.nets.controls import ENCODED
from kinescore.nets.graphs import Model
from kinescore.nets.shapes import LATENT, PLACE, SLOTS, STRIDE, TEXT
from kinescore.pipeline import repertoire, text

_SIZES = {"rows": 2, "steps": 13, "frames": 13 * STRIDE, "words": 7, "prompts": 3, "rank": 5}
_QUANTISED = ("predict", "steer")
Inputs = dict[str, tuple[int | str, ...]]


def _inputs(model: Model) -> dict[str, Inputs]:
    """Each graph's, with their shapes. A named size is free."""
    size, each, manner = model.generator.size, ("rows", "steps"), ("rows", len(Manner._fields))
    frames, phase = ("rows", "frames", features.SIZE), model.extractor.size

    def step(width: int) -> Inputs:
        shapes: Inputs = {"latents": (*each, LATENT), "time": each, "condition": (*each, width)}
        return shapes | {"visible": (1, "steps", "steps"), "adapter": (size.layers, 2, "rank", size.width)}

    found: dict[str, Inputs] = {
        "encode": {"frames": frames, "manner": manner},
        "decode": {"latents": (*each, LATENT), "manner": manner},
        "phase": {"frames": frames},
        "condition": {
            "words": ("words", TEXT),
            "owners": ("prompts", "words"),
            "slots": (*each, SLOTS),
            "place": (*each, PLACE),
            "controls": (*each, ENCODED),
        },
        "predict": step(size.width),
    }
    if model.about.steerable:
        found["encode_phase"] = {"phase": (*each, phase.parts, 3 * phase.curves + 1), "given": ("rows", phase.parts)}
        found["steer"] = step(2 * size.width)
    return found


class _Graph(torch.nn.Module):
    def __init__(self, function: Callable[..., Tensor], networks: list[torch.nn.Module]) -> None:
        super().__init__()
        self.forward, self.networks = function, torch.nn.ModuleList(networks)


def _traced(model: Model, name: str, inputs: Inputs) -> onnx.ModelProto:
    kinds = {"slots": torch.long, "visible": torch.bool, "given": torch.bool}
    examples = tuple(
        torch.ones([_SIZES.get(size, size) for size in shape], dtype=kinds.get(key))  # type: ignore[arg-type]
        for key, shape in inputs.items()
    )
    networks = [model.codec, model.generator, model.extractor, *([model.control] if model.about.steerable else [])]
    free = {key: {axis: s for axis, s in enumerate(shape) if isinstance(s, str)} for key, shape in inputs.items()}
    with warnings.catch_warnings(action="ignore"):
        graph, file = _Graph(getattr(model, name), networks).eval(), cast(Path, io.BytesIO())
        torch.onnx.export(
            graph, examples, file, input_names=list(inputs), dynamic_axes=free, opset_version=20, dynamo=False
        )
    return onnx.load_from_string(cast(io.BytesIO, file).getvalue())


def _quantised(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Only the large layers. Activations are scaled block by block, so one outlier costs the others nothing."""
    large = {each.name for each in graph.graph.initializer if len(each.dims) == 2 and min(each.dims) >= 128}
    others = [node.name for node in graph.graph.node if node.op_type == "MatMul" and node.input[1] not in large]
    quantiser = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        graph, bits=8, block_size=64, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others
    )
    quantiser.process()
    return quantiser.model.model


def export(folder: Path, out: Path, text_encoder: Path | None = None, quantise: bool = True) -> None:
    logging.disable(logging.WARNING)  # the quantisers narrate
    model, (tokenizer, reader) = Model(folder, torch.device("cpu")), text.files(text_encoder)
    for name, inputs in _inputs(model).items():
        graph = _traced(model, name, inputs)
        write_bytes(
            out / f"{name}.onnx", (_quantised(graph) if quantise and name in _QUANTISED else graph).SerializeToString()
        )
    with tempfile.TemporaryDirectory() as scratch:
        if quantise:
            quantize_dynamic(reader, reader := Path(scratch, "small.onnx"), ["Gather"])
        graph = _quantised(onnx.load(reader)) if quantise else onnx.load(reader)
    for name, content in zip(text.FILES, (tokenizer.read_bytes(), graph.SerializeToString()), strict=True):
        write_bytes(out / text.BUNDLED / name, content)
    shutil.copyfile(folder / repertoire.FILE, out / repertoire.FILE)
    recipe, digest, check, books, steerable = model.about
    notes = {"recipe": asdict(recipe), "hash": digest, "steerable": steerable}
    modelfile.write(out / modelfile.EXPORTED, {"text_check": check, "books": books}, notes)
    logging.disable(logging.NOTSET)
