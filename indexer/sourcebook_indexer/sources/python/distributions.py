"""Installed Python distributions, read from their metadata and files alone."""

import csv
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.platform import path_of_url
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.model import Project, ProjectFile, Role
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.tables import metadata, value_at
from sourcebook_indexer.project.tags import same_version
from sourcebook_indexer.sources.ecosystem import Ecosystem, Package, describe_release
from sourcebook_indexer.sources.python.environment import Environment, find_environment
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.store.naming import is_version, plain_name, unreleased

if TYPE_CHECKING:
    from importlib.metadata import Distribution

HEAD_BYTES = 4096

_README_NAMES = {"text/markdown": "README.md", "text/plain": "README.txt"}
_MODULE = lazy_regex(r"(?m)^([\w/]+?)(?:/__init__)?(?:\.pyi?|\.[\w.-]*(?:so|pyd)),")
_REPOSITORY = lazy_regex(
    r"https?://(?:www\.)?(?:(?:github\.com|codeberg\.org|bitbucket\.org)/(?!sponsors/)[\w.-]+/[\w.-]+"
    r"|gitlab\.[\w.-]+(?:/\w[\w.-]*){2,})"
)


class Python(Ecosystem):
    name = "python"
    how_to_install = "Install it there, or name another environment with --python."

    def __init__(self, folder: Path, python: str | None = None) -> None:
        super().__init__(folder, python)
        self._found: dict[str, Package | None] = {}

    @cached_property
    def environment(self) -> Environment:
        return find_environment(self)

    @property
    def where(self) -> str:
        return f"in {self.environment.location}"

    def direct(self) -> Iterator[Package | str]:
        from sourcebook_indexer.sources.python.dependencies import dependency_names

        return (self.find(name) or name for name in dependency_names(self, lambda: self.environment))

    def _installed(self) -> Iterator[Package]:
        return filter(None, map(self._named, self._metadata_folders))

    def find(self, name: str, version: str = "") -> Package | None:
        if not (package := self._named(plain_name(name))) or not is_version(package.version, version):
            return None
        if version or package.checkout or _MODULE.search(peek_text(package.location / "RECORD")):
            return package
        # `bs4` has no module. It only installs the distribution that is imported by that name.
        return self.provider(name) or package

    def _named(self, name: str) -> Package | None:
        """Reads only that distribution's metadata."""
        if name in self._metadata_folders and name not in self._found:
            read = map(_read_distribution, self._metadata_folders[name])
            self._found[name] = next(filter(None, read), None)
        return self._found.get(name)

    @cached_property
    def _metadata_folders(self) -> dict[str, list[Path]]:
        """By name, in the order in which Python looks."""
        named: dict[str, list[Path]] = {}
        for folder in self.environment.package_folders:
            for info in _metadata_in(self.watch(Path(folder))):
                named.setdefault(plain_name(info.stem.partition("-")[0]), []).append(info)
        return named

    def normalize(self, name: str) -> str:
        return plain_name(name)

    def provider(self, imported: str, importer: Package | None = None) -> Package | None:
        """By the longest module that matches, since distributions share namespaces such as `azure`."""
        module = imported
        while module and module not in self._providers:
            module = module.rpartition(".")[0]
        return self._providers.get(module)

    @cached_property
    def _providers(self) -> dict[str, Package]:
        owners: dict[str, Package] = {}
        for package in self.packages:
            listed = {
                path.replace("/", ".") for path in _MODULE.findall(peek_text(package.location / "RECORD"))
            }
            if package.checkout or not listed:
                listed = set(_top_level(package))
            for module in listed:
                owners.setdefault(module, package)
        return owners

    def fetch(self, name: str, version: str, request: Request) -> Package:
        from sourcebook_indexer.sources.registries import download_wheel

        uses_uv = any(self.upwards("uv.lock")) or any(self.upwards("uv.toml"))
        for package in distributions_in(
            download_wheel(name, version, self.folder, request, prefer_uv=uses_uv)
        ):
            return package
        raise SourcebookError(f"{name}@{version} came without its metadata.")

    def not_installed(self, name: str) -> SourcebookError:
        # People often know a distribution by the name they import.
        if (owner := self.provider(name)) and owner.name != plain_name(name):
            return SourcebookError(
                f"{quoted(name)} is not installed {self.where}. That module belongs to {owner.source}."
            )
        return super().not_installed(name)

    @classmethod
    def describe(cls, package: Package, request: Request) -> Project:
        try:
            owned = _owned_paths(package)
            readme = _readme(package, request.scratch)
        except (OSError, ValueError, csv.Error) as error:
            raise SourcebookError(
                f"cannot read {package.location}: {error}. Reinstall {package.name}."
            ) from None
        project = describe_release(package, package.location.parent.resolve(), owned, request)
        by_path = {file.path: file for file in [*readme, *project.files]}
        return replace(project, files=[by_path[path] for path in sorted(by_path)])

    @classmethod
    def repository(cls, package: Package) -> str:
        stated = _distribution(package).metadata
        entries = [*stated.get_all("Project-URL", []), *stated.get_all("Home-page", [])]
        entries.sort(key=lambda entry: not re.match(r"(?i)source|repo|code|git", entry))
        known = _REPOSITORY.search(" ".join(entries))
        named = re.match(r"(?i)(?:source|repo)[\w ]*, *(\S+)", entries[0]) if entries else None
        return known[0] if known else named[1] if named else ""


def distributions_in(folder: Path) -> Iterator[Package]:
    return filter(None, map(_read_distribution, _metadata_in(folder)))


def _metadata_in(folder: Path) -> list[Path]:
    """Each is named `name-version.dist-info`, though with some characters replaced."""
    return sorted([*folder.glob("*.dist-info"), *folder.glob("*.egg-info")], key=str)


def _read_distribution(info: Path) -> Package | None:
    files = (info / "METADATA", info / "PKG-INFO", info)
    head = next(filter(None, (peek_text(os.path.realpath(file), HEAD_BYTES) for file in files)), "")
    name, _, rest = info.stem.partition("-")
    stated = re.search(r"(?m)^Version: *(\S+)\s", head)
    if not (version := stated[1] if stated else rest.partition("-")[0]):
        return None
    source = metadata(info / "direct_url.json")
    if _is_unpublished(source, version, info):
        version = unreleased(version, f"{source}{peek_text(info / 'RECORD')}")
    return Package(Python.name, plain_name(name), version, info, _editable_folder(source))


def _is_unpublished(source: dict[str, Any], version: str, info: Path) -> bool:
    """What was built from a branch or a folder is not the release whose number it carries."""
    if "vcs_info" in source:
        return not same_version(str(value_at(source, "vcs_info.requested_revision")), version)
    if "archive_info" in source:
        return version not in unquote(str(source.get("url"))).rpartition("/")[2]
    # Conda's packages name the folder that they were built in.
    is_built_here = "dir_info" in source and peek_text(info / "INSTALLER").strip() != "conda"
    return is_built_here and not value_at(source, "dir_info.editable")


def _editable_folder(source: dict[str, Any]) -> Path | None:
    if not value_at(source, "dir_info.editable"):
        return None
    folder = path_of_url(str(source.get("url")))
    return Path(os.path.realpath(Path(folder, str(source.get("subdirectory", "")))))


def _distribution(package: Package) -> "Distribution":
    from importlib.metadata import PathDistribution

    return PathDistribution(package.location)


def _top_level(package: Package) -> list[str]:
    return (peek_text(package.location / "top_level.txt") or package.name.replace("-", "_")).split()


def _owned_paths(package: Package) -> set[str]:
    """Its files, and the folders on the way to them, in a folder that it shares with other distributions."""
    distribution, shared = _distribution(package), package.location.parent
    if record := distribution.read_text("RECORD"):
        # `Distribution.files` drops a file that is unpacked under an escaped name.
        files = [Path(row[0].replace("\\", "/")) for row in csv.reader(record.splitlines()) if row]
    else:
        # System packages come without a list of their files.
        modules = _top_level(package)
        files = [Path(f"{module}.py") for module in modules]
        files += [file.relative_to(shared) for module in modules for file in (shared / module).rglob("*")]
    return {file.as_posix() for file in files} | {
        f"{up.as_posix()}/" for file in files for up in file.parents
    }


def _readme(package: Package, scratch: Path) -> list[ProjectFile]:
    """A wheel carries it only inside its metadata."""
    stated = _distribution(package).metadata
    text, content_type = (
        next(iter(stated.get_all(key, [])), "") for key in ("Description", "Description-Content-Type")
    )
    if text.strip() in ("", "UNKNOWN"):
        return []
    file = scratch / _README_NAMES.get(content_type.partition(";")[0].strip().lower(), "README.rst")
    size = file.write_bytes(text.encode())
    return [ProjectFile(file.name, Role.DOCUMENT, str(file), size, package.location.stat().st_ctime_ns)]
