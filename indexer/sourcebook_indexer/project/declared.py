"""The name and version that a project declares, read without running anything."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sourcebook_indexer.project.reading import inside, peek_text

_KEYS = {
    "pyproject.toml": ("project.version", "tool.poetry.version"),
    "package.json": ("version",),
    "Cargo.toml": ("package.version", "workspace.package.version"),
    "composer.json": ("version",),
    "deno.json": ("version",),
    "Project.toml": ("version",),
}
_PATTERNS = {
    "PKG-INFO": r"(?m)^Version: *(\d\S*)",
    "setup.cfg": r"(?m)^version *[=:] *(\d\S*)",
    "setup.py": r"""\bversion *= *["'](\d[^"']*)""",
    "pubspec.yaml": r"""(?m)^version: *["']?(\d[^\s"']*)""",
    "Chart.yaml": r"""(?m)^version: *["']?(\d[^\s"']*)""",
    "mix.exs": r'(?:@version|\bversion:) *"(\d[^"]*)',
    "gradle.properties": r"(?m)^version *= *(\d\S*)",
    "build.gradle": r"""(?m)^version *=? *["'](\d[^"']*)""",
    "build.gradle.kts": r'(?m)^version *= *"(\d[^"]*)',
    # The project's own stands after its parent's, and before those of its dependencies and plugins.
    "pom.xml": r"(?s)\A(?>.*?</parent>)?+(?:(?!<dependenc|<build|<profiles).)*?<version>(\d[^<]*)",
    "CMakeLists.txt": r"(?i)\bproject *\([^()]*\bVERSION\s+(\d[\w.]*)",
    "VERSION": r"\A\s*(v?\d\S*)",
}
_MODULE_VERSION = r"""(?m)^(?:__version__|VERSION)\b[^\n"']*= *["'](\d[^"']*)"""
_RELEASE_FOLDER = re.compile(r"(.+?)-v?(\d+\.\d[\w.+-]{0,60})")


def declared_identity(root: Path) -> tuple[str, str]:
    """The folder's name and the declared version, if any, unless the folder is an unpacked release."""
    versions = (found for found in _versions(root) if isinstance(found, str) and _is_version(found))
    version = next(versions, "")
    release = _RELEASE_FOLDER.fullmatch(root.name)
    if release and (not version or release[2] in (each.removeprefix("v") for each in (version, *versions))):
        # An sdist's folder spells `tea-pot` as `tea_pot`.
        return _search(r"(?m)^Name: *([\w.-]+)", root / "PKG-INFO") or release[1], release[2]
    if root.name == "package":  # as npm packs every project
        name = value_at(_table_or_nothing(root / "package.json"), "name")
        return name if isinstance(name, str) and re.fullmatch(r"[\w@/.-]+", name) else root.name, version
    return root.name, version


def read_table(file: Path) -> Any:
    """A TOML or JSON file's contents. Raises ValueError if it is malformed."""
    if not (text := peek_text(file)):
        return {}
    if file.suffix == ".json":
        return msgspec.json.decode(text)
    import tomllib

    return tomllib.loads(text)


def value_at(table: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _table_or_nothing(file: Path) -> Any:
    try:
        return read_table(file)
    except (ValueError, RecursionError):
        return {}


def _versions(root: Path) -> Iterator[object]:
    for name, keys in _KEYS.items():
        table = _table_or_nothing(root / name)
        yield from (value_at(table, key) for key in keys)
        if name == "pyproject.toml":
            yield from (_search(_MODULE_VERSION, module) for module in _version_modules(root, table))
    yield from (_search(pattern, root / name) for name, pattern in _PATTERNS.items())


def _version_modules(root: Path, pyproject: Any) -> list[Path]:
    """Where Hatch, PDM, setuptools and Flit find a dynamic version."""
    paths = [value_at(pyproject, f"tool.{tool}.version.path") for tool in ("hatch", "pdm")]
    attribute, name = (
        value_at(pyproject, "tool.setuptools.dynamic.version.attr"),
        value_at(pyproject, "project.name"),
    )
    if module := str(attribute).rpartition(".")[0].replace(".", "/") or str(name or "").replace("-", "_"):
        paths += [f"{base}{module}{end}" for base in ("", "src/") for end in (".py", "/__init__.py")]
    files = [inside(root, path) for path in paths if isinstance(path, str) and path.isprintable()]
    return [root / file for file in files if file]


def _search(pattern: str, file: Path) -> str | None:
    text = peek_text(file)
    found = re.search(pattern, text) if text else None
    return found[1] if found else None


def _is_version(text: str) -> bool:
    # A version that a release script fills in is declared as 0.0.0.
    return re.fullmatch(r"v?\d[\w.+!-]{0,63}", text) is not None and not text.startswith("0.0.0")
