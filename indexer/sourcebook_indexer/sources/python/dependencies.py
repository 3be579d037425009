"""The Python distributions that a project names as its own dependencies, read without running anything."""

import configparser
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.declared import read_table, value_at
from sourcebook_indexer.project.reading import peek_text

# An entry as pip-compile and uv write it.
_LOCKED = re.compile(r"(?m)^\w.*\n +# via(?P<via>.*(?:\n +#.*)*)")


def dependency_names(folder: Path, python_version: str) -> list[str]:
    """From the first manifest that lists any, less those that markers rule out."""
    markers = {"extra": ""}
    if python_version:
        markers |= {
            "python_full_version": python_version,
            "python_version": ".".join(python_version.split(".")[:2]),
        }
    readers = {
        "pyproject.toml": _from_pyproject,
        "setup.cfg": _from_setup_cfg,
        "requirements.in": _from_requirements,
        "requirements.txt": _from_requirements,
    }
    for name, reader in readers.items():
        try:
            requirements = [Requirement(line) for line in reader(folder / name)]
            needed = [need.name for need in requirements if not need.marker or need.marker.evaluate(markers)]
        except (ValueError, TypeError, configparser.Error, RecursionError) as error:
            # Later lines quote the file, and a URL there may hold a token.
            cause = str(error).partition("\n")[0]
            raise SourcebookError(f"cannot read the dependencies in {folder / name}: {cause}.") from None
        if needed:
            return sorted(set(map(canonicalize_name, needed)))
    has_script = os.path.isfile(folder / "setup.py")
    unread = ", and its setup.py is not read, since it would have to be run" if has_script else ""
    raise SourcebookError(
        f"{folder} lists no Python dependencies in {', '.join(readers)}{unread}. "
        "Index one by name with `sourcebook index python:DIST`."
    )


def _from_pyproject(file: Path) -> Iterator[str]:
    table = read_table(file)
    yield from value_at(table, "project.dependencies") or []
    for name, constraint in dict(value_at(table, "tool.poetry.dependencies") or {}).items():
        if name != "python":
            yield from _from_poetry(name, constraint)


def _from_poetry(name: str, constraint: Any) -> Iterator[str]:
    for choice in constraint if isinstance(constraint, list) else [constraint]:
        if not value_at(choice, "optional"):
            conditions = [f"({markers})"] if (markers := value_at(choice, "markers")) else []
            for operator, version in re.findall(r"(<=?|>=?|\^)\s*([\d.]+)", str(value_at(choice, "python"))):
                conditions.append(f"python_full_version {operator.replace('^', '>=')} '{version}'")
            if platform := value_at(choice, "platform"):
                conditions.append(f"sys_platform == '{platform}'")
            yield f"{name}; {' and '.join(conditions)}" if conditions else name


def _from_setup_cfg(file: Path) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(peek_text(file))
    return _requirement_lines(parser.get("options", "install_requires", fallback=""))


def _from_requirements(file: Path) -> Iterator[str]:
    files = [os.path.realpath(file)]
    for current in files:
        text = peek_text(current).replace("\\\n", " ")
        yield from _requirement_lines(_LOCKED.sub(_if_direct, text))
        for named in re.findall(r"(?m)^\s*(?:-r|--requirement)[ =]*(\S+)", text):
            if (included := os.path.realpath(Path(current).parent / named)) not in files:
                files.append(included)


def _if_direct(locked: re.Match[str]) -> str:
    """A direct dependency came via a file or the project itself; the rest came via other distributions."""
    return locked[0] if re.search(r"-r |\(|\.(?:in|txt|toml)\b", re.sub(r"-c \S+", "", locked["via"])) else ""


def _requirement_lines(text: str) -> Iterator[str]:
    """Passes over pip's options, and the paths and URLs that do not say what they install."""
    for written in text.splitlines():
        line = re.split(r"(?:^|\s)(?:#|--hash|--config-settings)", written)[0].strip()
        egg = re.search(r"[#&]egg=([\w.-]+)", line)
        try:
            if egg or not line.endswith((".whl", ".tar.gz", ".zip")) or "@" in line:
                yield str(Requirement(egg[1] if egg else line))
        except InvalidRequirement:
            continue
