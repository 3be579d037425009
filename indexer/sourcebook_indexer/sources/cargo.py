"""Crates: those that `Cargo.lock` names, in `vendor`, Cargo's registry and checkouts, or a local folder."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sourcebook_indexer.project.model import Project
from sourcebook_indexer.project.tables import mapping, metadata, value_at
from sourcebook_indexer.sources.ecosystem import Ecosystem, Everything, Package, describe_release, subfolders
from sourcebook_indexer.sources.request import Request

MANIFEST = "Cargo.toml"

_NEEDS = ("dependencies", "dev-dependencies", "build-dependencies")


class _Need(NamedTuple):
    alias: str
    """What the code calls it."""
    name: str
    path: Path | None
    required: bool
    """Cargo downloads the others only for a build that uses them."""


class Cargo(Ecosystem):
    name = "cargo"
    how_to_install = "Add it to Cargo.toml, and run `cargo fetch` or `cargo vendor`."

    def direct(self) -> Iterator[Package | str]:
        members = self._members if self.folder == self._root else [self.folder]
        for member in members:
            name = value_at(self.table(member / MANIFEST), "package.name")
            for need in self._needs(member):
                if need.path in members:
                    continue
                if used := self._used(need.name, name):
                    yield from used
                elif need.required:
                    yield need.name

    @cached_property
    def _root(self) -> Path | None:
        """The top of the workspace, or else the package's own folder."""
        files = list(self.upwards(MANIFEST))
        tops = [
            file for file in files if "workspace" in self.table(file) or file.with_suffix(".lock").exists()
        ]
        return next((file.parent for file in tops + files), None)

    @cached_property
    def _members(self) -> list[Path]:
        if not self._root:
            return []
        workspace = mapping(self.table(self._root / MANIFEST).get("workspace"))
        patterns = [
            *_list(workspace.get("members")),
            *(f"!{each}" for each in _list(workspace.get("exclude"))),
        ]
        return [self._root, *self.members(self._root, patterns, MANIFEST)]

    @cached_property
    def _locked(self) -> list[dict[str, Any]]:
        entries = self.table(self._root / "Cargo.lock").get("package") if self._root else None
        return [entry for entry in map(mapping, _list(entries)) if {"name", "version"} <= entry.keys()]

    def _needs(self, folder: Path) -> Iterator[_Need]:
        manifest, root = metadata(folder / MANIFEST), self._root or folder
        for table in (manifest, *mapping(manifest.get("target")).values()):
            for kind in _NEEDS:
                for alias, stated in mapping(value_at(table, kind)).items():
                    details, base = mapping(stated), folder
                    if details.get("workspace"):
                        shared = mapping(value_at(self.table(root / MANIFEST), "workspace.dependencies"))
                        details, base = mapping(shared.get(alias)) | details, root
                    path = Path(os.path.realpath(base / str(details["path"]))) if "path" in details else None
                    required = table is manifest and kind == _NEEDS[0] and not details.get("optional")
                    yield _Need(alias, str(details.get("package", alias)), path, required)

    def _used(self, name: str, user: object, user_version: str = "") -> list[Package]:
        """The lock gives a dependency's version only where it holds several."""
        users = [entry for entry in self._locked if entry["name"] == user]
        users = [entry for entry in users if entry["version"] == user_version] or users[:1]
        needs = [f"{need} ".split(" ") for entry in users for need in _list(entry.get("dependencies"))]
        versions = [need[1] for need in needs if need[0] == name] or [""]
        return [package for version in versions if (package := super(Cargo, self).find(name, version))]

    def _installed(self) -> Iterator[Package]:
        local = self._local()
        for entry in self._locked:
            name, version, source = (str(entry.get(key, "")) for key in ("name", "version", "source"))
            if not source and name in local:
                yield Package(self.name, name, version, local[name], checkout=local[name])
            elif source and (package := self._release(name, version, source)):
                yield package
        if self._root and not self._locked:
            # Cargo has yet to choose, so only a crate that is there in one version is certain.
            crates = [read_crate(folder) for vendor in self._vendors for folder in subfolders(vendor)]
            names = [crate.name for crate in crates if crate]
            yield from (crate for crate in crates if crate and names.count(crate.name) == 1)

    def _local(self) -> dict[object, Path]:
        """The workspace's members, and what they and its patches reach by path."""
        folders = list(self._members)
        for patches in mapping(self.table(folders[0] / MANIFEST).get("patch")).values() if folders else ():
            paths = [value_at(patch, "path") for patch in mapping(patches).values()]
            folders += [Path(os.path.realpath(folders[0] / str(path))) for path in paths if path]
        for folder in folders:
            folders += {need.path for need in self._needs(folder) if need.path and need.path not in folders}
        return {value_at(metadata(self.watch(each / MANIFEST)), "package.name"): each for each in folders}

    def _release(self, name: str, version: str, source: str) -> Package | None:
        commit = source.partition("#")[2] if source.startswith("git+") else ""
        # A commit is not the release whose number it carries.
        shown = f"{version}+{commit[:7]}" if commit else version
        for store in self._vendors + ([] if commit else self._registries):
            if os.path.isfile(store / f"{name}-{version}" / MANIFEST):
                return Package(self.name, name, shown, Path(os.path.realpath(store / f"{name}-{version}")))
        folders = [vendor / name for vendor in self._vendors]
        for repository in subfolders(self.watch(self._home / "git" / "checkouts")) if commit else ():
            for checkout in subfolders(self.watch(repository)):
                if commit.startswith(checkout.name):
                    folders += [file.parent for file in checkout.rglob(MANIFEST)]
        for crate in filter(None, map(read_crate, folders)):
            if crate.name == name and (commit or crate.version == version):
                return Package(self.name, name, shown, crate.location)
        return None

    @cached_property
    def _home(self) -> Path:
        return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")

    @cached_property
    def _registries(self) -> list[Path]:
        return [self.watch(folder) for folder in subfolders(self.watch(self._home / "registry" / "src"))]

    @cached_property
    def _vendors(self) -> list[Path]:
        """The folders that Cargo's configuration puts in a registry's place, as Debian's does."""
        folders = [self._root / "vendor"] if self._root else []
        files = [
            *self.upwards(".cargo/config.toml"),
            *self.upwards(".cargo/config"),
            self._home / "config.toml",
        ]
        for file in files:
            for source in mapping(metadata(Path(os.path.realpath(self.watch(file)))).get("source")).values():
                if directory := value_at(source, "directory"):
                    folders.append(file.parent.parent / str(directory))
        return list(dict.fromkeys(filter(os.path.isdir, map(self.watch, folders))))

    def normalize(self, name: str) -> str:
        return name.replace("_", "-").lower()

    def find(self, name: str, version: str = "") -> Package | None:
        found = super().find(name, version)
        if version or not found:
            return found
        own = (each for each in self.direct() if isinstance(each, Package) and each.name == found.name)
        return next(own, found)

    def fetch(self, name: str, version: str, request: Request) -> Package:
        """The registry's folder holds what other projects use, too."""
        return self._release(name, version, "registry") or super().fetch(name, version, request)

    def provider(self, imported: str, importer: Package | None = None) -> Package | None:
        alias = self.normalize(imported.removeprefix("::").partition("::")[0])
        folder = importer.location if importer else self.folder
        needs = list(self._needs(folder))
        user = value_at(metadata(folder / MANIFEST), "package.name"), importer.version if importer else ""
        for need in needs:
            if self.normalize(need.alias) == alias:
                return next(iter(self._used(need.name, *user)), None)
        # A library may be named unlike its package, as `md-5`'s is `md5`.
        for package in (package for need in needs for package in self._used(need.name, *user)):
            if self.normalize(str(value_at(metadata(package.location / MANIFEST), "lib.name"))) == alias:
                return package
        return None if importer else self.find(alias)

    @classmethod
    def read(cls, location: Path) -> Package | None:
        return read_crate(location)

    @classmethod
    def describe(cls, package: Package, request: Request) -> Project:
        return describe_release(package, package.location, Everything(), request)

    @classmethod
    def repository(cls, package: Package) -> str:
        return str(value_at(metadata(package.location / MANIFEST), "package.repository") or "")


def read_crate(folder: Path) -> Package | None:
    stated = mapping(metadata(folder / MANIFEST).get("package"))
    if not isinstance(name := stated.get("name"), str):
        return None
    return Package(Cargo.name, name, str(stated.get("version")), Path(os.path.realpath(folder)))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
