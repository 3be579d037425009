"""The Python environment that distributions come from. None of its packages or `.pth` files is ever run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import launch_command
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.sources.ecosystem import Ecosystem, subfolders
from sourcebook_indexer.sources.manifests import CONDA_FILES

PROBE_TIMEOUT_SECONDS = 30

# Under `-S`, importing `site` processes no `.pth` file.
_PROBE = (
    "import json, platform, site; "
    "print(json.dumps([platform.python_version(), [site.getusersitepackages()] + site.getsitepackages()]))"
)


class Environment(NamedTuple):
    location: Path
    python_version: str
    package_folders: list[str]


def find_environment(project: Ecosystem) -> Environment:
    if project.python:
        return _named(project.python)
    for prefix in _candidates(project):
        if environment := _read(project.watch(prefix)):
            return environment
    raise SourcebookError(
        f"no Python environment at {project.folder / '.venv'}. Name your project's interpreter with "
        "--python, or activate its virtual environment."
    )


def _candidates(project: Ecosystem) -> Iterator[Path]:
    """The shell's active environment says nothing about a project in another folder that has its own."""
    own = [project.folder / name for name in (".venv", "venv", "env")]
    active = _variables("VIRTUAL_ENV")
    yield from active + own if project.folder == Path.cwd().resolve() else own + active
    yield from (project.folder / path for path in _variables("UV_PROJECT_ENVIRONMENT"))
    yield from _kept_elsewhere(project)
    yield from project.upwards(".venv")  # a workspace has one for all its members
    # Conda's own is active in every shell, so it counts only for a folder that says it uses Python.
    yield from _variables("CONDA_PREFIX") if project.is_project() else ()


def _kept_elsewhere(project: Ecosystem) -> Iterator[Path]:
    """The environments that Poetry, Pipenv and conda keep outside a project."""
    import hashlib
    from base64 import urlsafe_b64encode

    from platformdirs import user_cache_path

    digest = hashlib.sha256(os.fsencode(os.path.normcase(project.folder))).digest()
    cache = _variables("POETRY_CACHE_DIR") or [user_cache_path("pypoetry", appauthor=False)]
    poetry = (_variables("POETRY_VIRTUALENVS_PATH") or [cache[0] / "virtualenvs"])[0]
    yield from sorted(project.watch(poetry).glob(f"*-{urlsafe_b64encode(digest).decode()[:8]}-py*"))
    for home in _variables("WORKON_HOME") or [
        Path.home() / ".local/share/virtualenvs",
        Path.home() / ".virtualenvs",
    ]:
        for prefix in subfolders(project.watch(home)):
            if Path(peek_text(prefix / ".project").strip()) == project.folder:
                yield prefix
    for file in CONDA_FILES:
        if name := re.search(r"""(?m)^name: *["']?([\w.-]+)""", peek_text(project.folder / file)):
            known = peek_text(project.watch(Path.home() / ".conda" / "environments.txt")).splitlines()
            yield from (prefix for prefix in map(Path, known) if prefix.name == name[1])


def _variables(name: str) -> list[Path]:
    return [Path(value).expanduser()] if (value := os.environ.get(name)) else []


def _named(python: str) -> Environment:
    # Links stay unresolved: a virtual environment's interpreter is a link to another's.
    location = Path(os.path.expanduser(python)).absolute()
    # `env` is a usual name for an environment, and also a program.
    if environment := _read(location):
        return environment
    import shutil

    location = Path(shutil.which(python) or shutil.which(f"{location}.exe") or location).absolute()
    if not location.exists():
        raise SourcebookError(f"no Python environment at {location}. Give --python the path of one.")
    # On Windows, only a virtual environment keeps its interpreter in a subfolder.
    return _read(location.parent) or _read(location.parent.parent) or _probe(location)


def _read(prefix: Path) -> Environment | None:
    """From its files, since a `.venv` that came with a checkout is not the user's to trust."""
    if configuration := peek_text(prefix / "pyvenv.cfg"):
        return _virtual_environment(prefix.absolute(), configuration)
    for record in prefix.glob("conda-meta/python-[0-9]*.json"):
        return Environment(prefix.absolute(), record.name.split("-")[1], _package_folders(prefix))
    return None


def _package_folders(prefix: Path) -> list[str]:
    found = [*sorted(prefix.glob("lib*/*/site-packages")), *prefix.glob("Lib/site-packages")]
    return list(dict.fromkeys(map(os.path.realpath, found)))


def _virtual_environment(prefix: Path, configuration: str) -> Environment:
    values = dict(re.findall(r"(?m)^([\w-]+) *= *(.*?) *$", configuration))
    version = ".".join((values.get("version") or values.get("version_info", "")).split(".")[:3])
    folders = _package_folders(prefix)
    if values.get("include-system-site-packages", "").lower() == "true":
        home, minor = Path(values.get("home", prefix)), ".".join(version.split(".")[:2])
        shared = [f"local/lib/python{minor}/dist-packages", f"lib/python{minor}/site-packages"]
        folders += [str(home.parent / folder) for folder in (*shared, "lib/python3/dist-packages")]
        folders.append(str(home / "Lib" / "site-packages"))
    return Environment(prefix, version, folders)


def _probe(location: Path) -> Environment:
    import subprocess

    interpreter = next(
        filter(os.path.isfile, [location / "bin" / "python", location / "python.exe"]), location
    )
    try:
        # pyenv's interpreters are batch files on Windows.
        command, env = launch_command([str(interpreter), "-I", "-S", "-c", _PROBE], os.environ)
        answer = subprocess.run(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_TIMEOUT_SECONDS,
        )
        return Environment(location, *msgspec.json.decode(answer.stdout, type=tuple[str, list[str]]))
    except (OSError, subprocess.TimeoutExpired, ValueError):
        raise SourcebookError(
            f"{location} is not a Python interpreter. Give --python the path of one."
        ) from None
