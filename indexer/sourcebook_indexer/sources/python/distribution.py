"""Describes an installed Python distribution as a project, from its metadata and files alone."""

import os
import re
import shlex
from importlib.metadata import Distribution, PathDistribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.project.conventions import DOCS_FOLDERS
from sourcebook_indexer.project.declared import value_at
from sourcebook_indexer.project.discovery import discover
from sourcebook_indexer.project.ignore import Ignores
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.model import Project, ProjectFile, Role
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.selection import Selection
from sourcebook_indexer.project.settings import Settings
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.python.environment import Environment

_README_NAMES = {"text/markdown": "README.md", "text/plain": "README.txt"}
_REPOSITORY = re.compile(
    r"https?://(?:www\.)?(?:(?:github\.com|codeberg\.org|bitbucket\.org)/(?!sponsors/)[\w.-]+/[\w.-]+"
    r"|gitlab\.[\w.-]+(?:/\w[\w.-]*){2,})"
)


def describe_distribution(
    wanted: str, environment: Environment, scratch: Path, *, tests: bool, out: Path | None
) -> Project:
    """`scratch` receives the README, which a wheel carries only inside its metadata."""
    info = _find(wanted, environment)
    distribution = PathDistribution(info)
    try:
        name, version = _field(distribution, "Name"), _field(distribution, "Version")
        owned, checkout = _owned_paths(distribution, info.parent), _editable_folder(distribution)
    except (OSError, ValueError) as error:
        raise SourcebookError(f"cannot read {info}: {error}. Reinstall {wanted}.") from None
    if not name or not version:
        raise SourcebookError(f"{info} gives no name or no version. Reinstall {wanted}.")
    name = canonicalize_name(name)
    if checkout:
        project = describe_folder(checkout, tests=tests, out=out)
        note = f"{name} is installed as editable, so its folder was indexed: {checkout}"
        return replace(project, name=name, version=version, notes=[*project.notes, note])
    root = info.parent.resolve()
    # The shared folder's `docs` or `config` would be some other distribution's, so none is looked for there.
    selection = Selection(scratch, Settings(), tests=tests)
    files, omissions = discover(root, selection, Ignores.at_top(None), only=owned)
    notes = [f"Read from {environment.location}."]
    documents = [file.path.split("/") for file in files if file.role is Role.DOCUMENT]
    if all(map(DOCS_FOLDERS.isdisjoint, documents)):
        notes.append(_guides_advice(distribution, name, version))
    readme = _readme(distribution, scratch, info.stat().st_ctime_ns)
    by_path = {file.path: file for file in [*readme, *files]}
    return Project(
        root=root,
        name=name,
        version=version,
        origin=f"python:{name}",
        docs_root="",
        links=Links(),
        files=[by_path[path] for path in sorted(by_path)],
        omissions=omissions,
        notes=notes,
    )


def _find(wanted: str, environment: Environment) -> Path:
    """The distribution's metadata folder, which is named `name-version.dist-info`."""
    installed: dict[str, Path] = {}
    for folder in environment.package_folders:
        for info in sorted([*Path(folder).glob("*.dist-info"), *Path(folder).glob("*.egg-info")]):
            installed.setdefault(canonicalize_name(info.stem.partition("-")[0]), info)
    if found := installed.get(canonicalize_name(wanted)):
        return found
    # People often know a distribution by the name they import.
    owners = [name for name, info in installed.items() if wanted in peek_text(info / "top_level.txt").split()]
    hint = f" That module belongs to python:{owners[0]}." if owners else did_you_mean(wanted, installed)
    raise SourcebookError(
        f"{quoted(wanted)} is not installed in {environment.location}."
        + (hint or " Install it there, or name another environment with --python.")
    )


def _field(distribution: Distribution, name: str) -> str:
    return str(next(iter(distribution.metadata.get_all(name, [])), ""))


def _owned_paths(distribution: Distribution, packages: Path) -> set[str]:
    """Its files, and the folders on the way to them, in a folder that it shares with other distributions."""
    if distribution.read_text("RECORD"):
        files = [Path(file) for file in distribution.files or []]
    else:
        # System packages come without a list of their files.
        modules = (distribution.read_text("top_level.txt") or distribution.name.replace("-", "_")).split()
        files = [Path(f"{module}.py") for module in modules]
        files += [file.relative_to(packages) for module in modules for file in (packages / module).rglob("*")]
    return {file.as_posix() for file in files} | {
        f"{up.as_posix()}/" for file in files for up in file.parents
    }


def _editable_folder(distribution: Distribution) -> Path | None:
    source = msgspec.json.decode(distribution.read_text("direct_url.json") or "{}")
    if not value_at(source, "dir_info.editable"):
        return None
    folder = Path(unquote(urlsplit(str(source.get("url"))).path), source.get("subdirectory", ""))
    return Path(os.path.realpath(folder, strict=True))


def _readme(distribution: Distribution, scratch: Path, changed_ns: int) -> list[ProjectFile]:
    text = _field(distribution, "Description")
    if text.strip() in ("", "UNKNOWN"):
        return []
    content_type = _field(distribution, "Description-Content-Type").partition(";")[0].strip().lower()
    file = scratch / _README_NAMES.get(content_type, "README.rst")
    size = file.write_bytes(text.encode())
    return [ProjectFile(file.name, Role.DOCUMENT, str(file), size, changed_ns)]


def _guides_advice(distribution: Distribution, name: str, version: str) -> str:
    entries = [*distribution.metadata.get_all("Project-URL", []), _field(distribution, "Home-page")]
    entries.sort(key=lambda entry: not re.match(r"(?i)source|repo|code|git", entry))
    repository = _REPOSITORY.search(" ".join(entries))
    command = [
        "sourcebook",
        "index",
        repository[0] if repository else "GIT_URL",
        "--ref",
        version,
        "--name",
        f"{name}-docs",
    ]
    return f"Like most wheels, {name} ships no guides. To index its repository: {shlex.join(command)}"
