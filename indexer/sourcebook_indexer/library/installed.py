"""Bundles as they are seen from inside a project: a bare name means the version that is installed there."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, listed, quoted
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.loader import Loader, Report
from sourcebook_indexer.library.projects import LISTED_CHOICES, Projects
from sourcebook_indexer.sources.manifests import project_around
from sourcebook_indexer.store.home import folders_named
from sourcebook_indexer.store.manifest import read_manifest
from sourcebook_indexer.store.naming import is_named, plain_name
from sourcebook_indexer.symbols.reexports import read_reexports

if TYPE_CHECKING:
    from sourcebook_indexer.library.dependencies import Dependencies
    from sourcebook_indexer.sources.ecosystem import Package

_INSTALLS = lazy_regex(r"^(?:[A-Za-z]:)?/|\b(?:node_modules|site-packages|vendor)/")


class InstalledLoader(Loader):
    """Loads an installed package when a call names it, beside what `indexes` name.

    A server's `is_live`: it follows installs, and loads the direct dependencies and what they re-export
    as these get built.
    """

    def __init__(
        self,
        indexes: Sequence[str | os.PathLike[str]],
        report: Report,
        dependencies: Dependencies,
        *,
        is_live: bool,
        on_use: bool = False,
    ) -> None:
        self.dependencies, self.is_live = dependencies, is_live
        self._lock = threading.Lock()
        self._ready: dict[Package, Path] = {}
        self._followed: object = None
        super().__init__(indexes, report, on_use=on_use)

    def refresh(self) -> None:
        self.dependencies.refresh()
        with self._lock:
            self._reload()
        projects, installed = self.projects, self.dependencies.installed
        if self._followed != (projects, installed) and isinstance(projects, InstalledProjects):
            self._followed = projects, installed
            self.dependencies.want(projects.providers())

    def close(self) -> None:
        self.dependencies.close()

    def current(self) -> Projects:
        """Quick when nothing has changed, and never behind an install or a finished build."""
        self.dependencies.refresh()
        with self._lock:
            if self.dependencies.folders() != self._ready:
                self._reload()
            return self.projects

    def bundle_of(self, package: Package) -> Bundle:
        folder = self.dependencies.folder_of(package)
        with self._lock:
            self._load(folder)
            return self._open[folder]

    def _default_indexes(self) -> list[Path]:
        return [] if self.is_live else super()._default_indexes()

    def _folders(self) -> list[Path]:
        self._ready = self.dependencies.folders()
        return [*super()._folders(), *self._ready.values()]

    def _projects(self, bundles: list[Bundle]) -> Projects:
        return InstalledProjects(bundles, self)


class InstalledProjects(Projects):
    """Any installed package can be chosen. The caller waits while it is built."""

    has_installed_packages = True

    def __init__(self, bundles: Iterable[Bundle], loader: InstalledLoader) -> None:
        super().__init__(bundles)
        self._loader, self._dependencies = loader, loader.dependencies
        self.is_live = loader.is_live
        self.several |= loader.is_live

    def current(self) -> Projects:
        return self._loader.current()

    @property
    def has_choice(self) -> bool:
        return len(self._newest) + len(self._dependencies.pending()) > 1

    def pick(self, project: str = "") -> Bundle:
        if not project and not self.has_choice:
            project = next((package.source for package in self._dependencies.pending()), "")
        return super().pick(project)

    def searched(self, project: str = "") -> list[Bundle]:
        if not (project or self.is_live or self.has_choice):
            project = next(iter(self._newest), "")
        return super().searched(project)

    def knows(self, name: str) -> bool:
        if self.is_live and (packages := self._dependencies.named(name)):
            return any(map(self._dependencies.is_wanted, packages))
        return super().knows(name)

    def has_installed(self, name: str) -> bool:
        return bool(self._dependencies.named(name))

    def installed_at(self, path: str) -> tuple[str, str] | None:
        path = path.replace("\\", "/")
        found = path.isprintable() and _INSTALLS.search(path) and self._dependencies.installed.owner(path)
        return (f"{found[0].source}@{found[0].version}", found[1]) if found else None

    def provider(self, importer: Bundle, imported: str) -> Bundle | None:
        if package := self._providing_package(importer, imported):
            return self._loader.bundle_of(package)
        return None if self._package_of(importer) else super().provider(importer, imported)

    def providers(self) -> list[Package]:
        """The packages from which the loaded ones pass names on."""
        imports = ((bundle, module) for bundle in self.bundles for module in read_reexports(bundle.parts))
        return list(filter(None, starmap(self._providing_package, imports)))

    def _providing_package(self, importer: Bundle, imported: str) -> Package | None:
        own = self._package_of(importer)
        package = own and self._dependencies.installed.provider(own.ecosystem, imported, own)
        return None if package == own else package

    def unready(self) -> list[str]:
        pending = self._dependencies.pending()
        if self.is_live:
            # A build may have ended since these bundles were listed.
            folders = {bundle.folder for bundle in self.bundles}
            pending += [
                each for each, folder in self._dependencies.folders().items() if folder not in folders
            ]
        absent = [package for package, bundle in self._installed_versions.values() if not bundle]
        return list(dict.fromkeys(each.label for each in [*pending, *absent]))

    def unreadable(self) -> dict[str, str]:
        return self._dependencies.failures()

    @cached_property
    def _installed_versions(self) -> dict[str, tuple[Package, Bundle | None]]:
        """For each loaded project that is also installed: the package, and its bundle if that is loaded."""
        packages: dict[str, list[Package]] = {}
        for package in self._dependencies.installed.packages():
            packages.setdefault(plain_name(package.name), []).append(package)
        versions = {}
        for name, newest in self._newest.items():
            namesakes = packages.get(plain_name(name.rpartition(":")[2]), ())
            found = [each for each in namesakes if newest.manifest.ecosystem in ("", each.ecosystem)]
            if found and not self._dependencies.is_worked_on(found[0], {newest.manifest.origin}):
                # npm may have several versions installed. The project's own comes first.
                loaded = (self._loaded(f"{name}@{each.version}") for each in found)
                versions[name] = found[0], next(filter(None, loaded), None)
        return versions

    def _one_of_each(self) -> list[Bundle]:
        versions = self._installed_versions
        chosen = (versions[name][1] if name in versions else bundle for name, bundle in self._newest.items())
        return list(filter(None, chosen))

    def _none_loaded(self) -> str:
        choose = f"Set {self.chosen_with} to any installed package, and the call waits for it."
        if unready := self.unready():
            state = "ready yet; to come are" if self.is_live else "indexed at its installed version:"
            return f"no package is {state} {listed(unready, LISTED_CHOICES)}. {choose}"
        if not self.is_live:
            return f"{super()._none_loaded()} Or set {self.chosen_with} to a package that is installed here."
        problems = "".join(f" {name}: {problem}" for name, problem in list(self.unreadable().items())[:3])
        return f"no dependency of {self._dependencies.folder.name} is indexed. {choose}{problems}"

    def _package_of(self, bundle: Bundle) -> Package | None:
        manifest = bundle.manifest
        built = (
            package for package, folder in self._dependencies.folders().items() if folder == bundle.folder
        )
        name = f"{manifest.ecosystem}:{manifest.name.rpartition(':')[2]}@{manifest.version}"
        return next(built, None) or next(iter(self._dependencies.named(name)), None)

    def _find(self, project: str) -> Bundle:
        if bundle := self._by_label.get(project):
            return bundle
        loaded, package = self._loaded(project), self._dependencies.find(project)
        origins = {loaded.manifest.origin} if loaded else set()
        if package and _comes_first(self._dependencies, package, project, origins):
            self.several = True  # so that the answer names its version
            return self._loader.bundle_of(package)
        if loaded:
            return loaded
        names = [package.name for package in self._dependencies.installed.packages()]
        hint = did_you_mean(project, dict.fromkeys([*names, *self._by_label]))
        why = next((f" {why}" for name, why in self.unreadable().items() if name.endswith(f":{project}")), "")
        raise SourcebookError(
            f"no project {quoted(project)} is loaded or installed."
            + (why or hint or f" The projects are: {self._choices() or 'none'}.")
        )


def loader_inside(
    folder: Path, indexes: Sequence[str], names: Sequence[str], report: Report, *, on_use: bool = False
) -> Loader:
    """For a command run in `folder`. `names` are those of its `indexes` that may stand for a package."""
    if not (project := project_around(folder)):
        return Loader(indexes, report, on_use=on_use)
    from sourcebook_indexer.library.dependencies import Dependencies

    dependencies = Dependencies(project, None, report)
    if not indexes:
        return InstalledLoader((), report, dependencies, is_live=False, on_use=on_use)
    packages = {name: dependencies.find(name) for name in names}
    installed = {
        name: each
        for name, each in packages.items()
        if each and _comes_first(dependencies, each, name, _origins_in_library(name))
    }
    return Loader(
        [dependencies.folder_of(installed[each]) if each in installed else each for each in indexes],
        report,
        on_use=on_use,
    )


def _comes_first(dependencies: Dependencies, package: Package, wanted: str, origins: set[str]) -> bool:
    """A bundle of that very name comes before an import name, and before what is being worked on."""
    is_its_name = is_named(package.name, package.version, wanted.rpartition(":")[2])
    return not origins or (is_its_name and not dependencies.is_worked_on(package, origins))


def _origins_in_library(name: str) -> set[str]:
    try:
        return {read_manifest(folder).origin for folder in folders_named(name)}
    except NotFound:
        return set()
    except SourcebookError:
        return {""}  # Opening it will name the damage.
