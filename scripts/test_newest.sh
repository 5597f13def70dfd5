#!/usr/bin/env bash
# Run the add-on's tests in the newest bpy, on the Linux zip. Needs Python 3.13. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
python3.13 -m venv .venv-newest
.venv-newest/bin/pip install --quiet --upgrade bpy pytest hypothesis onnxruntime pillow safetensors scipy tokenizers tqdm
.venv-newest/bin/pip install --quiet --no-deps -e .
.venv/bin/kinescore export --out build/exported
KINESCORE_ZIP=$(.venv/bin/python scripts/build_extension.py --platform linux-x64 --python 3.13 --out build) \
    KINESCORE_MODEL=$PWD/build/exported exec .venv-newest/bin/pytest tests/addon "$@"
