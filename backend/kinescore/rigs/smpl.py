"""A real SMPL, SMPL-H or SMPL-X body, from a licence holder's own model file, by the optional `smplx` package."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from kinescore.errors import KinescoreError
from kinescore.motion.skeleton import FINGERS, NAMES

SHAPES = 10
MAX_BYTES = 2**30
_KEYS = ("v_template", "shapedirs", "posedirs", "J_regressor", "kintree_table", "weights", "f")
_BODY = list(NAMES[:22])
_JOINTS = {24: list(NAMES), 52: _BODY + FINGERS, 55: [*_BODY, "jaw", "left_eye", "right_eye", *FINGERS]}


def _arrays(path: Path, trusted: bool) -> dict[str, Any]:
    if path.suffix.lower() == ".pkl" and not trusted:
        raise KinescoreError(f"{path} is a pickle, which can run code; use the model's .npz, or tick Trust Pickle")
    try:
        if path.suffix.lower() == ".pkl":
            found = pickle.loads(path.read_bytes(), encoding="latin1")
        else:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise KinescoreError(f"{path} holds more than the limit of 1 GiB")
            found = np.load(path)
        return {key: np.asarray(each.todense() if hasattr(each := found[key], "todense") else each) for key in _KEYS}
    except OSError as error:
        raise KinescoreError(f"cannot read {path}: {error.strerror}") from None
    except (
        zipfile.BadZipFile,
        pickle.UnpicklingError,
        ImportError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise KinescoreError(f"{path} is not a model file of SMPL's kind that can be read here: {error}") from None


def body(path: Path, trusted: bool) -> dict[str, Any]:
    """Vertices and joints are [1 + SHAPES, N, 3]: the mean body, and what each shape adds. It stands on y = 0."""
    try:
        import smplx
        import torch
    except ImportError:
        raise KinescoreError(
            "SMPL bodies need the smplx package, which has a licence of its own: install the backend with "
            "pip install '.[smpl]', and name its command in the preferences"
        ) from None
    arrays = _arrays(path, trusted)
    if (names := _JOINTS.get(len(arrays["J_regressor"]))) is None:
        raise KinescoreError(f"{path} has {len(arrays['J_regressor'])} joints; SMPL has 24, SMPL-H 52 and SMPL-X 55")
    try:
        model = smplx.SMPL("", data_struct=smplx.utils.Struct(**arrays), num_betas=SHAPES)
        betas = torch.eye(1 + model.num_betas)[:, 1:]
        with torch.no_grad():
            made = model(betas, torch.zeros(len(betas), 3 * len(names) - 3), torch.zeros(len(betas), 3))
    except (IndexError, RuntimeError, ValueError) as error:
        raise KinescoreError(f"smplx cannot build a body from {path}: {error}") from None
    vertices, joints = made.vertices.detach().numpy(), made.joints.detach().numpy()[:, : len(names)]
    floor = vertices[:, vertices[0, :, 1].argmin(), None] * (0, 1, 0)
    vertices, joints = vertices - floor, joints - floor
    vertices[1:], joints[1:] = vertices[1:] - vertices[0], joints[1:] - joints[0]
    return {
        "names": names,
        "parents": model.parents.tolist(),
        "vertices": vertices,
        "joints": joints,
        "faces": arrays["f"],
        "weights": arrays["weights"],
    }
