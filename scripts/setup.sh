#!/usr/bin/env bash
# Make .venv, with the backend and headless Blender in it. Does nothing when that is up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

if command -v apt-get >/dev/null; then
    libraries=(libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libegl1 libgl1-mesa-dri)
    if ! dpkg -s "${libraries[@]}" >/dev/null 2>&1; then
        echo "Installing the system libraries that Blender needs: ${libraries[*]}"
        root=$([ "$(id -u)" = 0 ] || echo sudo)
        $root apt-get update -qq
        $root apt-get install -y -qq "${libraries[@]}"
    fi
fi

wanted=$(cat pyproject.toml requirements-dev.txt | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
    command -v python3.11 >/dev/null || { echo "Python 3.11 is needed: Blender's module is built for it." >&2; exit 1; }
    python3.11 -m venv .venv
    .venv/bin/python -m pip install --quiet -r requirements-dev.txt
    echo "$wanted" > .venv/installed
fi
