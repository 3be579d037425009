"""The Python environment that distributions come from. None of its packages or `.pth` files is ever run."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.reading import peek_text

PROBE_TIMEOUT_SECONDS = 30

# Under `-S`, importing `site` processes no `.pth` file.
_PROBE = """
import json, platform, site
print(json.dumps([platform.python_version(), [site.getusersitepackages()] + site.getsitepackages()]))
"""


class Environment(NamedTuple):
    location: Path
    python_version: str
    package_folders: list[str]


def find_environment(python: str | None) -> Environment:
    chosen = python or os.environ.get("VIRTUAL_ENV") or ".venv"
    # Links stay unresolved: a virtual environment's interpreter is a link to another's.
    location = Path(os.path.expanduser(chosen)).absolute()
    # `env` is a usual name for an environment, and also a program.
    if not os.path.isfile(location / "pyvenv.cfg"):
        location = Path(shutil.which(chosen) or location).absolute()
    if not location.exists():
        raise SourcebookError(
            f"no Python environment at {location}. Name your project's interpreter with --python, "
            "or activate its virtual environment."
        )
    prefix = location if location.is_dir() else location.parent.parent
    if configuration := peek_text(prefix / "pyvenv.cfg"):
        return _virtual_environment(prefix, configuration)
    if not python:
        raise SourcebookError(f"{location} is not a virtual environment. Name an interpreter with --python.")
    return _probe(location)


def _virtual_environment(prefix: Path, configuration: str) -> Environment:
    """Read from its files, since a `.venv` that came with a checkout is not the user's to trust."""
    values = dict(re.findall(r"(?m)^([\w-]+) *= *(.*?) *$", configuration))
    version = ".".join((values.get("version") or values.get("version_info", "")).split(".")[:3])
    folders = sorted(prefix.glob("lib*/*/site-packages"))
    if values.get("include-system-site-packages", "").lower() == "true":
        base, minor = Path(values.get("home", prefix)).parent, ".".join(version.split(".")[:2])
        shared = [f"local/lib/python{minor}/dist-packages", f"lib/python{minor}/site-packages"]
        folders += [base / folder for folder in (*shared, "lib/python3/dist-packages")]
    return Environment(prefix, version, list(map(str, folders)))


def _probe(location: Path) -> Environment:
    interpreter = location / "bin" / "python" if location.is_dir() else location
    try:
        answer = subprocess.run(
            [interpreter, "-I", "-S", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_TIMEOUT_SECONDS,
        )
        return Environment(location, *msgspec.json.decode(answer.stdout, type=tuple[str, list[str]]))
    except (OSError, subprocess.TimeoutExpired, ValueError):
        raise SourcebookError(
            f"{location} is not a Python interpreter. Give --python the path of one."
        ) from None
