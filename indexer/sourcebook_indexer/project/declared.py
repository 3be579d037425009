"""The package that a project's manifests declare, read without running anything."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sourcebook_indexer.base.filenames import unescaped
from sourcebook_indexer.project.reading import inside, peek_text
from sourcebook_indexer.project.tables import metadata, value_at
from sourcebook_indexer.store.naming import plain_name

# Each manifest's ecosystem, and the tables that may hold its `name` and `version`.
_TABLES = {
    "pyproject.toml": ("python", "project.", "tool.poetry."),
    "package.json": ("npm", ""),
    "Cargo.toml": ("cargo", "package.", "workspace.package."),
    "composer.json": ("composer", ""),
    "deno.json": ("npm", ""),
    "Project.toml": ("julia", ""),
}
# Each manifest's ecosystem, and where its version stands.
_PATTERNS = {
    "PKG-INFO": ("python", r"(?m)^Version: *(\d\S*)"),
    "setup.cfg": ("python", r"(?m)^version *[=:] *(\d\S*)"),
    "setup.py": ("python", r"""\bversion *= *["'](\d[^"']*)"""),
    "DESCRIPTION": ("cran", r"(?m)^Version: *(\d\S*)"),
    "pubspec.yaml": ("pub", r"""(?m)^version: *["']?(\d[^\s"']*)"""),
    "Chart.yaml": ("helm", r"""(?m)^version: *["']?(\d[^\s"']*)"""),
    "mix.exs": ("hex", r'(?:@version|\bversion:) *"(\d[^"]*)'),
    "gradle.properties": ("maven", r"(?m)^version *= *(\d\S*)"),
    "build.gradle": ("maven", r"""(?m)^version *=? *["'](\d[^"']*)"""),
    "build.gradle.kts": ("maven", r'(?m)^version *= *"(\d[^"]*)'),
    # The project's own stands after its parent's, and before those of its dependencies and plugins.
    "pom.xml": ("maven", r"(?s)\A(?>.*?</parent>)?+(?:(?!<dependenc|<build|<profiles).)*?<version>(\d[^<]*)"),
    "CMakeLists.txt": ("", r"(?i)\bproject *\([^()]*\bVERSION\s+(\d[\w.]*)"),
    "VERSION": ("", r"\A\s*(v?\d\S*)"),
}
_NAME = r"""(?im)^ *(?:name|package) *[=:] *["']?([\w.-]+)"""
_ASSIGNED_VERSION = r"""(?m)^(?:__version__| *VERSION)\b[^\n"']*= *["'](\d[^"']*)"""
_WORKSPACES = ("packages", "crates", "libs")
_RELEASE_FOLDER = re.compile(r"(.+?)-v?(\d+\.\d[\w.+-]{0,60})")


class DeclaredPackage(NamedTuple):
    name: str = ""
    version: str = ""
    ecosystem: str = ""
    tooling: bool = False
    """Its manifest only lists tools or a workspace's members, so nobody keeps its version true."""
    member: bool = False
    """It lies in a folder of the project, beside other packages."""


def declared_package(root: Path, name: str) -> DeclaredPackage:
    """The package that the project `name` is named for, else the likeliest one at its root."""
    packages = _packages(root, name)
    if not any(package.version and not package.tooling for package in packages):
        for folder in _member_folders(root, name):
            for member in _packages(folder, name):
                if member.version and not member.tooling and _is_named(member, name):
                    return member._replace(member=True)
    trusted = [package for package in packages if package.name and not package.tooling]
    versioned = [package for package in packages if package.version and not (trusted and package.tooling)]
    return next(iter(versioned + packages), DeclaredPackage())


def declares(root: Path, ecosystem: str, name: str) -> bool:
    """Whether the folder is the source of this package."""
    named = (each for each in _read_manifests(root) if plain_name(each.name) == plain_name(name))
    return any(each.ecosystem == ecosystem and not each.tooling for each in named)


def folder_identity(root: Path) -> tuple[str, str]:
    """The folder's name; or, if it is an unpacked release, that release's name and version."""
    if release := _RELEASE_FOLDER.fullmatch(unescaped(root.name)):
        versions = {package.version.removeprefix("v") for package in _packages(root, release[1])} - {""}
        if not versions or release[2] in versions:
            # An sdist's folder spells `tea-pot` as `tea_pot`.
            return _search(_NAME, root / "PKG-INFO") or release[1], release[2]
    if root.name == "package":  # as npm packs every project
        name = value_at(metadata(root / "package.json"), "name")
        return name if isinstance(name, str) and re.fullmatch(r"[\w@/.-]+", name) else root.name, ""
    return unescaped(root.name), ""


def _packages(folder: Path, name: str) -> list[DeclaredPackage]:
    """One for each manifest, the likeliest to be the project `name` first."""
    packages = [
        package if _is_version(package.version) else package._replace(version="")
        for package in _read_manifests(folder)
    ]
    return sorted(packages, key=lambda package: (package.tooling, not _is_named(package, name)))


def _member_folders(root: Path, name: str) -> list[Path]:
    """Where a workspace may keep the package `name`; those called by that name first."""
    folders = [
        root / name,
        *(folder for parent in _WORKSPACES for folder in sorted(root.glob(f"{parent}/*"), key=str)),
    ]
    folders.sort(key=lambda folder: plain_name(folder.name) != plain_name(name))
    return [folder for folder in folders if inside(root, folder)]


def _is_named(package: DeclaredPackage, name: str) -> bool:
    return plain_name(name) in map(plain_name, (package.name, package.name.rpartition("/")[2]))


def _read_manifests(folder: Path) -> Iterator[DeclaredPackage]:
    for gemspec in sorted(folder.glob("*.gemspec"), key=str):
        library = folder / "lib" / gemspec.stem.replace("-", "/")
        modules = [
            library / "version.rb",
            folder / "lib" / gemspec.stem / "version.rb",
            Path(f"{library}.rb"),
        ]
        written = _search(r"""\.version *= *["'](\d[^"']*)""", gemspec)
        yield DeclaredPackage(gemspec.stem, written or _assigned_version(folder, modules), "gem")
    for file, (ecosystem, *tables) in _TABLES.items():
        if table := metadata(folder / file):
            name, version = (_text(table, [each + key for each in tables]) for key in ("name", "version"))
            if file == "pyproject.toml":
                version = version or _assigned_version(folder, _version_modules(table, name))
            is_tooling = file == "package.json" and bool(
                value_at(table, "private") or value_at(table, "workspaces")
            )
            yield DeclaredPackage(name, version, ecosystem, is_tooling)
    for file, (ecosystem, pattern) in _PATTERNS.items():
        if version := _search(pattern, folder / file):
            yield DeclaredPackage(_search(_NAME, folder / file), version, ecosystem)
    if module := _search(r"(?m)^module +(\S+?)(?:/v\d+)?\s", folder / "go.mod"):
        yield DeclaredPackage(module, "", "go")


def _text(table: Any, keys: list[str]) -> str:
    return next((value for key in keys if isinstance(value := value_at(table, key), str)), "")


def _version_modules(pyproject: Any, name: str) -> list[Path]:
    """Where Hatch, PDM, setuptools and Flit find a dynamic version."""
    paths = [_text(pyproject, ["tool.hatch.version.path", "tool.pdm.version.path"])]
    attribute = _text(pyproject, ["tool.setuptools.dynamic.version.attr"])
    if module := attribute.rpartition(".")[0].replace(".", "/") or name.replace("-", "_"):
        paths += [f"{base}{module}{end}" for base in ("", "src/") for end in (".py", "/__init__.py")]
    return [Path(path) for path in paths if path.isprintable()]


def _assigned_version(folder: Path, modules: list[Path]) -> str:
    files = filter(None, (inside(folder, module) for module in modules))
    return next(filter(None, (_search(_ASSIGNED_VERSION, folder / file) for file in files)), "")


def _search(pattern: str, file: Path) -> str:
    text = peek_text(file)
    found = re.search(pattern, text) if text else None
    return found[1] if found else ""


def _is_version(text: str) -> bool:
    # A version that a release script fills in is declared as 0.0.0.
    return re.fullmatch(r"v?\d[\w.+!-]{0,63}", text) is not None and not text.startswith("0.0.0")
