"""What every package ecosystem answers about one project folder, from the disk alone."""

import os
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.platform import is_link
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.project.reading import file_stamp
from sourcebook_indexer.project.tables import read_table
from sourcebook_indexer.sources.manifests import MANIFESTS
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.store.naming import is_version


class Package(msgspec.Struct, frozen=True, order=True):
    ecosystem: str
    name: str
    version: str
    location: Path
    """Its folder; for Python, its metadata folder."""
    checkout: Path | None = None
    """The working folder of an editable install, a workspace member or a path dependency."""
    types: "Package | None" = None
    """The `@types` package that describes it."""

    @property
    def source(self) -> str:
        return f"{self.ecosystem}:{self.name}"

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


class Ecosystem(ABC):
    """Answers are kept, so make another once `changed` is true."""

    name: ClassVar[str]
    how_to_install: ClassVar[str]

    def __init__(self, folder: Path, python: str | None = None) -> None:
        self.folder, self.python = folder, python
        self._stamps: dict[Path, object] = {}

    @abstractmethod
    def direct(self) -> Iterable[Package | str]:
        """What the folder's manifests ask for. A name stands for one that should be installed, and is not."""

    @abstractmethod
    def _installed(self) -> Iterable[Package]: ...

    @abstractmethod
    def provider(self, imported: str, importer: Package | None = None) -> Package | None:
        """The package that an import statement in `importer`, or else in the project, reaches."""

    @classmethod
    @abstractmethod
    def describe(cls, package: Package, request: Request) -> Project:
        """The files of an installed release."""

    @classmethod
    @abstractmethod
    def repository(cls, package: Package) -> str:
        """The address that its metadata gives for its source, if any."""

    @classmethod
    def read(cls, location: Path) -> Package | None:
        """The release that a folder says it holds, where an installer reuses folders across versions."""
        return None

    @cached_property
    def packages(self) -> list[Package]:
        """Everything installed, the nearest to the project first."""
        return list(dict.fromkeys(self._installed()))

    @property
    def where(self) -> str:
        return f"for {self.folder}"

    def normalize(self, name: str) -> str:
        return name

    def find(self, name: str, version: str = "") -> Package | None:
        wanted = self.normalize(name)
        named = (package for package in self.packages if self.normalize(package.name) == wanted)
        return next((package for package in named if is_version(package.version, version)), None)

    def fetch(self, name: str, version: str, request: Request) -> Package:
        """A version that the project has not installed."""
        raise self.not_installed(f"{name}@{version}")

    def not_installed(self, name: str) -> SourcebookError:
        hint = did_you_mean(name, {package.name for package in self.packages} - {name})
        return SourcebookError(f"{quoted(name)} is not installed {self.where}.{hint} {self.how_to_install}")

    def is_project(self) -> bool:
        return any(os.path.isfile(self.watch(self.folder / name)) for name in MANIFESTS[self.name])

    def watch(self, path: Path) -> Path:
        """To be called before `path` is read or looked for, so that `changed` covers it."""
        if path not in self._stamps:
            self._stamps[path] = file_stamp(path)
        return path

    def changed(self) -> bool:
        """Whether an install, an upgrade or an edited manifest has outdated any answer so far."""
        return any(file_stamp(path) != stamp for path, stamp in self._stamps.copy().items())

    def upwards(self, name: str) -> Iterator[Path]:
        """Each entry of this name in the folder and above it, the nearest first."""
        paths = (self.watch(folder / name) for folder in (self.folder, *self.folder.parents))
        return filter(os.path.exists, paths)

    def table(self, file: Path) -> Any:
        """One of the project's own TOML or JSON files."""
        try:
            return read_table(self.watch(file))
        except (ValueError, RecursionError) as error:
            raise unreadable(file, error) from None

    def members(self, root: Path, patterns: Any, manifest: str) -> list[Path]:
        """The folders that a workspace's globs select. A glob that starts with `!` excludes."""
        selected: dict[Path, None] = {}
        for pattern in patterns if isinstance(patterns, list) else []:
            steps = [step for step in str(pattern).removeprefix("!").split("/") if step not in ("", ".")]
            for folder in self._matching(root, steps):
                if str(pattern).startswith("!"):
                    selected.pop(folder, None)
                elif os.path.isfile(self.watch(folder / manifest)):
                    selected[folder] = None
        return list(selected)

    def _matching(self, folder: Path, steps: list[str]) -> Iterator[Path]:
        """Unlike `Path.glob`, `**` keeps out of installed packages and hidden folders."""
        if not steps:
            yield Path(os.path.realpath(folder))
        elif steps[0] == "**":
            yield from self._matching(folder, steps[1:])
            for child in subfolders(self.watch(folder)):
                if child.name != "node_modules" and not child.name.startswith(".") and not is_link(child):
                    yield from self._matching(child, steps)
        elif steps[0] == "..":
            yield from self._matching(folder.parent, steps[1:])
        else:
            for child in subfolders(self.watch(folder)):
                if child.match(steps[0]):
                    yield from self._matching(child, steps[1:])


class Everything:
    """For `discover`: a release is whatever was published, whichever ignore files came with it."""

    def __init__(self, but: Container[str] = ()) -> None:
        self._but = but

    def __contains__(self, path: object) -> bool:
        return path not in self._but


def describe_release(package: Package, root: Path, only: Container[str], request: Request) -> Project:
    """A release's own `sourcebook.yaml` describes its repository, not these files, and is not read."""
    # A command that only asks what is installed should not wait for these.
    from sourcebook_indexer.project.discovery import discover
    from sourcebook_indexer.project.ignore import Ignores
    from sourcebook_indexer.project.links import Links
    from sourcebook_indexer.project.selection import Selection
    from sourcebook_indexer.project.settings import ProjectSettings
    from sourcebook_indexer.project.tree import Tree

    # Python's root is shared, so its `docs` or `config` would be some other distribution's.
    own = root if root == package.location else request.scratch
    selection = Selection(Tree(own), ProjectSettings(), tests=request.tests)
    files, omissions = discover(Tree(root), selection, Ignores.at_top(None), only=only)
    return Project(
        root=root,
        name=package.name,
        version=package.version,
        origin=package.source,
        ecosystem=package.ecosystem,
        docs_root=selection.docs_root,
        links=Links(),
        files=files,
        omissions=omissions,
        notes=[],
    )


def subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [folder / name for name in sorted(entry.name for entry in entries if entry.is_dir())]
    except OSError:
        return []


def unreadable(file: Path, error: Exception) -> SourcebookError:
    # Later lines quote the file, and a URL there may hold a token.
    cause = str(error).partition("\n")[0]
    return SourcebookError(f"cannot read the dependencies in {file}: {cause}.")
