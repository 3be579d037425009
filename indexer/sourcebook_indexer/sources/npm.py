"""Packages in `node_modules`, as npm, pnpm, Yarn and Bun lay it out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import is_link
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.model import Project, Role
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.tables import mapping, metadata, value_at
from sourcebook_indexer.sources.ecosystem import (
    Ecosystem,
    Everything,
    Package,
    describe_release,
    subfolders,
    unreadable,
)
from sourcebook_indexer.sources.npm_origins import MODULES, Origins
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.store.naming import is_version, unreleased

_NAME = lazy_regex(r"(?:@\w[\w.~-]*/)?\w[\w.~-]*")
# pnpm, Yarn and Bun keep every version in one of these, each in a `node_modules` of its own.
_STORES = (".pnpm", ".store", ".bun")
# Each manager rewrites its own on every install.
_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_NEEDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


class Npm(Ecosystem):
    name = "npm"
    how_to_install = "Install the project's packages first, or fetch one as npm:NAME@VERSION."

    def __init__(self, folder: Path, python: str | None = None) -> None:
        super().__init__(folder, python)
        self._origins = Origins(self)
        self._listings: dict[Path, dict[str, Path]] = {}
        self._chains: dict[Path, list[dict[str, Path]]] = {}

    def direct(self) -> Iterator[Package | str]:
        members = self._workspace()
        found: list[Package | str] = []
        for folder in members:
            manifest = mapping(self.table(folder / "package.json"))
            optional = mapping(manifest.get("optionalDependencies"))
            for kind in _NEEDS:
                for name in mapping(manifest.get(kind)):
                    if package := self._resolve(name, folder):
                        found.append(package)
                    elif kind == "dependencies" and name not in optional:
                        found.append(name)
        packages = [each for each in found if isinstance(each, Package)]
        covered = {*members, *(package.types.location for package in packages if package.types)}
        return (each for each in found if isinstance(each, str) or each.location not in covered)

    def _workspace(self) -> list[Path]:
        """The folder, and the members of the workspace if it is the top of one."""
        patterns = value_at(self.table(self.folder / "package.json"), "workspaces")
        if text := peek_text(file := self.watch(self.folder / "pnpm-workspace.yaml")):
            import yaml

            try:
                patterns = yaml.safe_load(text)
            except (yaml.YAMLError, RecursionError) as error:
                raise unreadable(file, error) from None
        patterns = value_at(patterns, "packages") or patterns
        return [self.folder, *self.members(self.folder, patterns, "package.json")]

    def _installed(self) -> Iterator[Package]:
        waiting = [*self.upwards(MODULES), *(member / MODULES for member in self._workspace()[1:])]
        seen = set()
        for modules in waiting:
            for name, location in self._listing(modules).items():
                if name in _STORES:
                    waiting += [kept / MODULES for kept in subfolders(location)]
                elif name[0] != "." and location not in seen:
                    seen.add(location)
                    waiting.append(location / MODULES)
                    yield from filter(None, [self._read(location)])

    def find(self, name: str, version: str = "") -> Package | None:
        nearest = self._resolve(name, self.folder)
        return nearest if nearest and is_version(nearest.version, version) else super().find(name, version)

    def provider(self, imported: str, importer: Package | None = None) -> Package | None:
        if not (found := _NAME.match(re.sub("^node:.*", "node", imported))):
            return None
        starts = [each.location for each in (importer, importer.types) if each] if importer else []
        # A package may be there only as its types, as `csstype`'s users and Node's own modules are.
        names = (found[0], _types_name(found[0]))
        reached = (self._resolve(name, start) for name in names for start in [*starts, self.folder])
        return next(filter(None, reached), None)

    def _resolve(self, name: str, start: Path) -> Package | None:
        location = self._locate(name, start)
        return self._read(location, start) if location else None

    def _locate(self, name: str, start: Path) -> Path | None:
        return next((listing[name] for listing in self._visible(start) if name in listing), None)

    def _visible(self, folder: Path) -> list[dict[str, Path]]:
        """Where Node looks for what a file in `folder` imports, the nearest first."""
        if folder not in self._chains:
            above = self._visible(folder.parent) if folder.parent != folder else []
            self._chains[folder] = [*filter(None, [self._listing(folder / MODULES)]), *above]
        return self._chains[folder]

    def _listing(self, modules: Path) -> dict[str, Path]:
        """The real folder of each name in one `node_modules`."""
        if modules not in self._listings:
            if modules.parts.count(MODULES) == 1 and os.path.isdir(self.watch(modules)):
                for record in _RECORDS:
                    self.watch(modules / record)
            found = {}
            for folder in subfolders(Path(os.path.realpath(modules)) if is_link(modules) else modules):
                for named in subfolders(folder) if folder.name[0] == "@" else [folder]:
                    name = named.name if named is folder else f"{folder.name}/{named.name}"
                    found[name] = Path(os.path.realpath(named)) if is_link(named) else named
            self._listings[modules] = found
        return self._listings[modules]

    def _read(self, location: Path, user: Path | None = None) -> Package | None:
        if not (package := read_package(location)):
            return None
        if MODULES not in location.parts:
            return replace(package, checkout=location)
        difference = self._origins.difference(package)
        version = unreleased(package.version, difference) if difference else package.version
        return replace(package, version=version, types=self._types(package, user or self.folder))

    def _types(self, package: Package, user: Path) -> Package | None:
        """A nested copy of another major version is not what the project's `@types` describes."""
        is_the_projects = MODULES not in user.parts and self._locate(package.name, user) == package.location
        for start in (user, package.location):
            location = self._locate(_types_name(package.name), start)
            types = read_package(location) if location else None
            if types and (is_the_projects or _major(types) == _major(package)):
                return types
        return None

    def fetch(self, name: str, version: str, request: Request) -> Package:
        from sourcebook_indexer.sources.registries import download_npm

        if not (package := read_package(download_npm(name, version, self.folder, request))):
            raise SourcebookError(f"{name}@{version} came without a sound package.json.")
        if name.startswith("@types/") or any(package.location.rglob("*.d.*ts")):
            return package
        # DefinitelyTyped follows a library's major and minor numbers, though not each minor.
        for series in (".".join(package.version.split(".")[:2]), _major(package)):
            with suppress(SourcebookError):
                types = download_npm(_types_name(name), series, self.folder, request)
                return replace(package, types=read_package(types))
        return package

    @property
    def where(self) -> str:
        if any(self.upwards(".pnp.cjs")):
            return f"in a {MODULES}, which Yarn makes only with `nodeLinker: node-modules` in .yarnrc.yml"
        return f"in {self.folder / MODULES}"

    @classmethod
    def read(cls, location: Path) -> Package | None:
        return read_package(location)

    @classmethod
    def describe(cls, package: Package, request: Request) -> Project:
        project = describe_release(package, package.location, Everything(), request)
        if not (types := package.types):
            return project
        files = describe_release(types, types.location, Everything(), request).files
        added = [
            replace(file, path=f"{types.name}/{file.path}") for file in files if file.role is Role.SOURCE
        ]
        return replace(
            project,
            files=sorted(project.files + added, key=lambda file: file.path),
            notes=[f"Its types are {types.label}, under {types.name}/."],
        )

    @classmethod
    def repository(cls, package: Package) -> str:
        stated: Any = metadata(package.location / "package.json").get("repository", "")
        address = str(value_at(stated, "url") or stated)
        hosts = {
            None: "github.com",
            "github": "github.com",
            "gitlab": "gitlab.com",
            "bitbucket": "bitbucket.org",
        }
        short = re.fullmatch(r"(?:(github|gitlab|bitbucket):)?([\w.-]+/[\w.-]+)", address)
        return f"https://{hosts[short[1]]}/{short[2]}" if short else address


def read_package(location: Path) -> Package | None:
    manifest = metadata(location / "package.json")
    name, version = manifest.get("name"), manifest.get("version", "dev")
    if isinstance(name, str) and isinstance(version, str):
        return Package(Npm.name, name, version, location)
    return None


def _types_name(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _major(package: Package) -> str:
    return package.version.partition(".")[0]
