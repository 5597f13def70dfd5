"""Build the add-on's zip, which Blender installs from disk. The backend is installed beside it, with pip."""

import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONTENTS = (
    "blender_manifest.toml",
    "LICENSE",
    "__init__.py",
    "addon/*.py",
    "addon/*.npz",
    "addon/*.json",
    "backend/kinescore/__init__.py",
    "backend/kinescore/wire.py",
    "backend/kinescore/errors.py",
    "backend/kinescore/files.py",
    "backend/kinescore/motion/skeleton.py",
    "backend/kinescore/rigs/*.py",
)


def build(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{manifest['id']}-{manifest['version']}-any.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(file for pattern in CONTENTS for file in ROOT.glob(pattern)):
            archive.write(file, file.relative_to(ROOT))
    return path


if __name__ == "__main__":
    print(build(ROOT / "dist"))
