"""A project's installed packages, of every ecosystem. Only the disk is read, and no package's code runs."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.sources.cargo import Cargo
from sourcebook_indexer.sources.ecosystem import Ecosystem, Package
from sourcebook_indexer.sources.go import Go
from sourcebook_indexer.sources.npm import Npm
from sourcebook_indexer.sources.python.distributions import Python
from sourcebook_indexer.store.naming import split_version

ECOSYSTEMS: dict[str, type[Ecosystem]] = {kind.name: kind for kind in (Python, Npm, Go, Cargo)}


class DirectDependencies(NamedTuple):
    packages: list[Package]
    problems: dict[str, str]
    """Why a dependency (`npm:left-pad`), or a whole ecosystem's list (`npm`), could not be read."""


class Installed:
    """Nothing is read until it is asked for. Answers are kept, so make another once `changed` is true."""

    def __init__(self, folder: Path, python: str | None = None) -> None:
        self.folder = Path(os.path.realpath(folder))
        self._ecosystems = {name: kind(self.folder, python) for name, kind in ECOSYSTEMS.items()}

    def direct(self) -> DirectDependencies:
        packages: dict[tuple[str, str, str], Package] = {}
        problems = {}
        for ecosystem in filter(Ecosystem.is_project, self._ecosystems.values()):
            try:
                for found in ecosystem.direct():
                    if isinstance(found, Package):
                        packages.setdefault((found.ecosystem, found.name, found.version), found)
                    else:
                        problems[f"{ecosystem.name}:{found}"] = str(ecosystem.not_installed(found))
            except (SourcebookError, OSError) as error:
                problems[ecosystem.name] = str(error)
        return DirectDependencies([packages[key] for key in sorted(packages)], problems)

    def packages(self) -> list[Package]:
        """Indirect ones too. Of several versions of one, the project's own comes first."""
        found: list[Package] = []
        for ecosystem in self._ecosystems.values():
            with suppress(SourcebookError, OSError):
                found += ecosystem.packages
        return found

    def find(self, wanted: str) -> list[Package]:
        """What `[ecosystem:]name[@version]` means in each ecosystem, as a name or else as an import."""
        prefix, _, rest = wanted.rpartition(":")
        name, version = split_version(rest)
        ecosystems = [each for each in self._ecosystems.values() if prefix in ("", each.name)]
        found = list(_found(ecosystems, lambda each: each.find(name, version)))
        if found or version:
            return found
        return list(_found(ecosystems, lambda each: each.provider(name)))

    def provider(self, ecosystem: str, imported: str, importer: Package | None = None) -> Package | None:
        """The package behind `starlette.requests`, `@scope/name/sub`, a Go import path or `http::header`.

        npm and Cargo install several versions side by side, and `importer` gets the one that it uses.
        """
        asked = [self._ecosystems[ecosystem]] if ecosystem in self._ecosystems else []
        return next(_found(asked, lambda each: each.provider(imported, importer)), None)

    def owner(self, path: str) -> tuple[Package, str] | None:
        """The release that holds a file, as a traceback names it, and the file's path inside it."""
        file = Path(os.path.realpath(self.folder / path))
        for package in sorted(self.packages(), key=lambda package: -len(package.location.parts)):
            is_python = package.ecosystem == Python.name
            root = package.location.parent if is_python else package.location
            if not package.checkout and root in file.parents:
                inner = file.relative_to(root).as_posix()
                module = inner.partition(".")[0].replace("/", ".")
                if found := self.provider(Python.name, module) if is_python else package:
                    return found, inner
        return None

    def changed(self) -> bool:
        """Costs a few dozen `stat` calls, however many packages there are."""
        return any(ecosystem.changed() for ecosystem in self._ecosystems.values())


def _found(ecosystems: list[Ecosystem], ask: Callable[[Ecosystem], Package | None]) -> Iterator[Package]:
    for ecosystem in ecosystems:
        with suppress(SourcebookError, OSError):
            if package := ask(ecosystem):
                yield package
