"""Build the extension's zips, each with the backend, the exported model and the wheels of one platform inside."""

import argparse
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}
PYTHONS = ("3.11", "3.13")  # of Blender 4.5 and 5.0, and of 5.1 and later
WHEELS = ("onnxruntime", "safetensors", "scipy", "tokenizers")
"""Blender has numpy. What else these depend on, the backend never imports."""
_MANIFEST, _PACKAGE = "blender_manifest.toml", Path("backend/kinescore")
_CONTENTS = ("LICENSE", "docs/model.md", "__init__.py", "addon/*.*", f"{_PACKAGE}/**/*.py", f"{_PACKAGE}/body/*.npz")
_LEFT_OUT = ("training", "evaluation")


def _wheels(platform: str, pythons: Sequence[str], folder: Path) -> list[Path]:
    """At the versions that are installed here, and so tested."""
    for python in pythons:
        flags = [f"--python-version={python}", f"--dest={folder}", *(f"--platform={t}" for t in PLATFORMS[platform])]
        pinned = [f"{name}=={version(name)}" for name in WHEELS]
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*command, *flags, *pinned], check=True)
    return sorted(folder.glob("*.whl"))


def build(folder: Path, platform: str = "any", model: Path | None = None, pythons: Sequence[str] = PYTHONS) -> Path:
    """`model` is an exported one. The zip for any platform has none, and needs a backend that pip has installed."""
    manifest = (ROOT / _MANIFEST).read_text(encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "{id}-{version}-{}.zip".format(platform, **tomllib.loads(manifest))
    files = {file.relative_to(ROOT): file for pattern in _CONTENTS for file in ROOT.glob(pattern)}
    files = {name: file for name, file in files.items() if name.parent.name not in _LEFT_OUT}
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        if model is not None:
            files |= {_PACKAGE / "weights" / file.relative_to(model): file for file in model.rglob("*.*")}
            wheels = {Path("wheels", file.name): file for file in _wheels(platform, pythons, Path(scratch))}
            listed = "".join(f'  "./{name.as_posix()}",\n' for name in wheels)
            files, manifest = files | wheels, f'platforms = ["{platform}"]\nwheels = [\n{listed}]\n{manifest}'
        archive.writestr(_MANIFEST, manifest)
        for name, file in sorted(files.items()):
            archive.write(file, name, zipfile.ZIP_STORED if file.suffix == ".whl" else None)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", action="append", choices=[*PLATFORMS, "any"], help="(all three)")
    parser.add_argument("--python", action="append", metavar="X.Y", help=f"Blender's ({' and '.join(PYTHONS)})")
    parser.add_argument("--model", type=Path, default=ROOT / _PACKAGE / "weights", help="(the shipped one)")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as exported:
        if options.platform != ["any"]:
            from kinescore.nets.export import export

            export(options.model, Path(exported))
        for platform in options.platform or PLATFORMS:
            model = None if platform == "any" else Path(exported)
            print(build(options.out, platform, model, options.python or PYTHONS))


if __name__ == "__main__":
    if find_spec("onnx") is None and sys.argv[1:] != ["--platform", "any"]:  # so set up, and start again there
        subprocess.run([ROOT / "scripts/setup.sh"], check=True)
        raise SystemExit(subprocess.call([ROOT / ".venv/bin/python", *sys.argv]))
    main()
