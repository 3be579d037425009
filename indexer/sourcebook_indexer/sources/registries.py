"""Downloads a release with the user's own package manager and its settings. No script of the package runs."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.platform import launch_command
from sourcebook_indexer.project.remotes import without_credentials
from sourcebook_indexer.sources.archive import unpack
from sourcebook_indexer.sources.request import Request

TIMEOUT_SECONDS = 600

# Anything else could be an option, a folder or a git address, and packing those runs their scripts.
_RELEASE = re.compile(r"(?:@\w[\w.~-]*/)?\w[\w.~-]*@[A-Za-z0-9][\w.+!-]*")
_NOISE = re.compile(
    r"(?im)^(?:warning|npm warn|npm error (?:code|A complete log)).*|^npm error|\(from versions.*"
)


def download_npm(name: str, version: str, project: Path, request: Request) -> Path:
    """The unpacked package."""
    folder = _folder(name, version, request)
    if not shutil.which("npm"):
        raise SourcebookError(
            f"fetching {name}@{version} needs npm. Install it, or index the package's .tgz."
        )
    command = ["npm", "pack", "--ignore-scripts", "--dry-run=false", "--workspaces=false", "--loglevel=error"]
    _run([*command, f"--pack-destination={folder}", f"{name}@{version}"], project, f"{name}@{version}")
    return unpack(next(folder.glob("*.tgz")), folder / "unpacked")[0]


def download_wheel(name: str, version: str, project: Path, request: Request, *, prefer_uv: bool) -> Path:
    """The folder that holds its `.dist-info`. An sdist will not do, since pip runs its build backend."""
    folder, label = _folder(name, version, request), f"{name}@{version}"
    pip = next(filter(shutil.which, ("pip", "pip3")), None)
    wanted = ["--quiet", "--no-deps", "--only-binary=:all:", f"{name}=={version}"]
    advice = "If it has no wheel for this Python, download its sdist and index that file."
    if shutil.which("uv") and (prefer_uv or not pip):
        _run(
            ["uv", "pip", "install", f"--python={sys.executable}", f"--target={folder}", *wanted],
            project,
            label,
            advice,
        )
        return folder
    command = [pip] if pip else [sys.executable, "-I", "-m", "pip"]
    options = ["--disable-pip-version-check", "--no-input", "--ignore-requires-python", f"--dest={folder}"]
    _run([*command, "download", *options, *wanted], project, label, advice)
    unpack(next(folder.glob("*.whl")), folder / "unpacked")
    return folder / "unpacked"


def _folder(name: str, version: str, request: Request) -> Path:
    if not _RELEASE.fullmatch(label := f"{name}@{version}"):
        shown = quoted(without_credentials(label))
        raise SourcebookError(f"{shown} is not a name and a version. Write them as in tea@1.2.0.")
    request.progress(f"Fetching {label}", 0, 1)
    return Path(tempfile.mkdtemp(dir=request.scratch))


def _run(command: list[str], project: Path, label: str, advice: str = "") -> None:
    try:
        arguments, env = launch_command(command, os.environ)
        done = subprocess.run(
            arguments,
            env=env,
            cwd=project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else f"no answer in {TIMEOUT_SECONDS} s"
        raise SourcebookError(f"cannot fetch {label} with {command[0]}: {cause}.") from None
    if done.returncode:
        said = _NOISE.sub("", without_credentials(done.stderr.decode(errors="replace")))
        said = "".join(filter(str.isprintable, " ".join(said.split())))
        raise SourcebookError(
            f"cannot fetch {label}. {Path(command[0]).stem} says {quoted(said)}. {advice}".strip()
        )
