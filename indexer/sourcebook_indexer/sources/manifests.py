"""The files that make a folder a project. Every cold command asks, so this imports nothing of ours."""

import os
from pathlib import Path

CONDA_FILES = ("environment.yml", "environment.yaml")
MANIFESTS = {
    "python": (
        *("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "requirements.in", "requirements.txt"),
        *CONDA_FILES,
    ),
    "npm": ("package.json",),
    "go": ("go.mod", "go.work"),
    "cargo": ("Cargo.toml",),
}
EVERY_MANIFEST = [name for names in MANIFESTS.values() for name in names]


def project_around(folder: Path) -> Path | None:
    """The nearest folder, from this one up to its repository's top, with a manifest of any ecosystem."""
    folder = Path(os.path.realpath(folder))
    for candidate in (folder, *folder.parents):
        if any(os.path.isfile(candidate / name) for name in EVERY_MANIFEST):
            return candidate
        if os.path.lexists(candidate / ".git"):
            break
    return None
