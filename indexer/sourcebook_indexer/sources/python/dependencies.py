"""The Python distributions that a project names as its own dependencies, read without running anything."""

import configparser
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.tables import mapping, metadata, value_at
from sourcebook_indexer.sources.ecosystem import Ecosystem, unreadable
from sourcebook_indexer.sources.manifests import CONDA_FILES
from sourcebook_indexer.sources.python.environment import Environment

# An entry as pip-compile and uv write it.
_LOCKED = re.compile(r"(?m)^\w.*\n +# via(?P<via>.*(?:\n +#.*)*)")
_PIPFILE_MARKERS = ("os_name", "sys_platform", "platform_machine", "platform_system", "python_version")


def dependency_names(project: Ecosystem, environment: Callable[[], Environment]) -> list[str]:
    """From the first manifest that lists any, less those that markers rule out.

    A folder that lists none needs no environment.
    """
    manifests = _Manifests(project, environment)
    readers = {
        "pyproject.toml": manifests.workspace,
        "setup.cfg": manifests.setup_cfg,
        "Pipfile": manifests.pipfile,
        "requirements.in": manifests.requirements,
        "requirements.txt": manifests.requirements,
        **dict.fromkeys(CONDA_FILES, manifests.conda),
    }
    for name, reader in readers.items():
        try:
            requirements = [Requirement(line) for line in reader(project.watch(project.folder / name))]
            markers = _markers(environment().python_version) if requirements else {}
            needed = [need.name for need in requirements if not need.marker or need.marker.evaluate(markers)]
        except (ValueError, TypeError, configparser.Error, yaml.YAMLError, RecursionError) as error:
            raise unreadable(project.folder / name, error) from None
        if needed:
            return sorted(set(map(canonicalize_name, needed)))
    if os.path.isfile(project.folder / "setup.py"):
        raise SourcebookError(
            f"{project.folder} lists no Python dependencies, and its setup.py is not read, since it would "
            "have to be run. Index one by name with `sourcebook index python:DIST`."
        )
    return []


def _markers(version: str) -> dict[str, str]:
    versions = {"python_full_version": version, "python_version": ".".join(version.split(".")[:2])}
    return {"extra": ""} | (versions if version else {})


class _Manifests:
    """Each reader yields requirements as PEP 508 writes them."""

    def __init__(self, project: Ecosystem, environment: Callable[[], Environment]) -> None:
        self._project, self._environment = project, environment

    def workspace(self, file: Path) -> Iterator[str]:
        """A uv workspace's members are the project itself."""
        stated = mapping(value_at(self._project.table(file), "tool.uv.workspace"))
        patterns = [*stated.get("members", []), *(f"!{pattern}" for pattern in stated.get("exclude", []))]
        files = [
            file,
            *(folder / file.name for folder in self._project.members(file.parent, patterns, file.name)),
        ]
        own = {canonicalize_name(str(value_at(self._project.table(each), "project.name"))) for each in files}
        lines = (line for each in files for line in self._pyproject(each))
        return (line for line in lines if canonicalize_name(Requirement(line).name) not in own)

    def _pyproject(self, file: Path) -> Iterator[str]:
        table = self._project.table(file)
        yield from value_at(table, "project.dependencies") or []
        for key in ("setuptools.dynamic.dependencies.file", "hatch.metadata.hooks.requirements_txt.files"):
            named = value_at(table, f"tool.{key}") or []
            for name in [named] if isinstance(named, str) else named:
                yield from self.requirements(file.parent / name)
        for name, constraint in dict(value_at(table, "tool.poetry.dependencies") or {}).items():
            if name != "python":
                yield from _from_poetry(name, constraint)

    def setup_cfg(self, file: Path) -> Iterator[str]:
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(peek_text(file))
        listed = parser.get("options", "install_requires", fallback="").strip()
        if not listed.startswith("file:"):
            yield from _requirement_lines(listed)
        else:
            for name in listed.removeprefix("file:").split(","):
                yield from self.requirements(file.parent / name.strip())

    def pipfile(self, file: Path) -> Iterator[str]:
        for name, stated in mapping(self._project.table(file).get("packages")).items():
            details = mapping(stated)
            conditions = [f"{key} {details[key]}" for key in _PIPFILE_MARKERS if key in details]
            if details.get("path") != ".":
                yield _with_conditions(name, [*conditions, details.get("markers")])

    def requirements(self, file: Path) -> Iterator[str]:
        files = [os.path.realpath(file)]
        for current in files:
            text = peek_text(self._project.watch(Path(current))).replace("\\\n", " ")
            yield from _requirement_lines(_without_indirect(text))
            for named in re.findall(r"(?m)^\s*(?:-r|--requirement)[ =]*(\S+)", text):
                if (included := os.path.realpath(Path(current).parent / named)) not in files:
                    files.append(included)

    def conda(self, file: Path) -> Iterator[str]:
        for entry in value_at(yaml.safe_load(peek_text(file)), "dependencies") or []:
            if isinstance(entry, dict):
                for line in map(str, entry.get("pip") or []):
                    named = re.fullmatch(r"(?:-r|--requirement)[ =]*(?:file:)?(\S+)", line)
                    yield from (
                        self.requirements(file.parent / named[1]) if named else _requirement_lines(line)
                    )
            elif name := re.match(r"[\w.-]+", str(entry).rpartition("::")[2]):
                yield from (
                    self._conda_distributions(name[0].lower()) if name[0] not in ("python", "pip") else ()
                )

    def _conda_distributions(self, name: str) -> list[str]:
        """Conda names some otherwise (`pytorch` holds `torch`), and others hold no Python at all."""
        records = self._environment().location.glob(f"conda-meta/{name}-*.json")
        record = next((metadata(each) for each in records if each.stem.rsplit("-", 2)[0] == name), None)
        if record is None:
            return [name]
        held = re.findall(
            r"site-packages/([^/\s-]+)[^/\s]*\.(?:dist|egg)-info", " ".join(record.get("files", []))
        )
        # `matplotlib` only depends on `matplotlib-base`.
        parts = [need.split()[0] for need in record.get("depends", []) if need.startswith(f"{name}-")]
        return held or [each for part in parts for each in self._conda_distributions(part)]


def _from_poetry(name: str, constraint: Any) -> Iterator[str]:
    for choice in constraint if isinstance(constraint, list) else [constraint]:
        if not value_at(choice, "optional"):
            platform = value_at(choice, "platform")
            conditions = [value_at(choice, "markers"), platform and f"sys_platform == '{platform}'"]
            for versions in re.split(r"\|\|?", str(value_at(choice, "python") or "")):
                ranges = re.findall(r"([<>=!~^]*)\s*(\d[\d.]*\*?)", versions)
                yield _with_conditions(name, conditions + [_python_marker(*each) for each in ranges])


def _python_marker(operator: str, version: str) -> str:
    """Poetry's `^3.9` allows any later 3.x, while its `~3.9` and `3.9` allow only 3.9.x."""
    numbers = version.rstrip(".*").split(".")
    if operator in ("^", "~"):
        fixed = ".".join(numbers[: 1 if operator == "^" else 2])
        return f"python_full_version >= '{version}' and python_full_version == '{fixed}.*'"
    if operator in ("", "=", "==", "!="):
        return f"python_full_version {'!=' if operator == '!=' else '=='} '{'.'.join(numbers)}.*'"
    return f"python_full_version {operator} '{'.'.join(numbers)}'"


def _with_conditions(name: str, conditions: list[Any]) -> str:
    marker = " and ".join(f"({condition})" for condition in conditions if condition)
    return f"{name}; {marker}" if marker else name


def _without_indirect(text: str) -> str:
    """An indirect dependency came only via others in the file; the rest via a file or the project itself."""
    listed = {canonicalize_name(name) for name in re.findall(r"(?m)^\w[\w.-]*", text)}
    # pip-compile comments these out.
    listed |= {canonicalize_name(name) for name in ("pip", "setuptools")}

    def if_direct(locked: re.Match[str]) -> str:
        via = re.findall(r"[^\s#,]+", re.sub(r"(?:-c|--override) \S+", "", locked["via"]))
        return "" if via and listed.issuperset(map(canonicalize_name, via)) else locked[0]

    return _LOCKED.sub(if_direct, text)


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
