#!/usr/bin/env bash
# Set up, then animate a sentence in headless Blender. Arguments go to demo.py.
set -euo pipefail
scripts=$(dirname "$0")
"$scripts/setup.sh"
exec "$scripts/../.venv/bin/python" "$scripts/demo.py" "$@"
