"""Keeps apart, in the library, packages of several ecosystems that have the same name."""

from contextlib import suppress
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.store.home import library_folder, version_folders
from sourcebook_indexer.store.manifest import Manifest, read_manifest
from sourcebook_indexer.store.naming import declared


def library_name(project: Project, *, unattended: bool) -> str:
    """The first to come keeps the bare name, and the other is `npm:redis`, so that a label means one bundle.

    A dependency is built `unattended`, so it also makes way for another origin's bundle of its version.
    """
    name, version, ecosystem, origin = project.name, project.version, project.ecosystem, project.origin
    qualified = f"{ecosystem}:{name}"
    if not ecosystem or not (unattended or origin == qualified):
        return name
    namesakes = _manifests(name)
    if any(each.version == version and each.origin == origin for each in namesakes):
        return name
    foreign = any(_ecosystem(each) not in ("", ecosystem) for each in namesakes)
    taken = unattended and any(each.version == version for each in namesakes)
    return qualified if foreign or taken or _manifests(qualified) else name


def release_folder(package: Package) -> Path | None:
    """The library's bundle of an installed release, if there is one. A folder or a fork is no release."""
    may_change = package.checkout or declared(package.version) != package.version
    for name in () if may_change else (package.name, package.source):
        with suppress(SourcebookError):
            if read_manifest(folder := library_folder(name, package.version)).origin == package.source:
                return folder
    return None


def had_tests(package: Package) -> bool:
    """Whether the library has it with its tests. A working folder's version is not known beforehand."""
    return any(
        each.tests
        and (each.origin != package.source if package.checkout else each.version == package.version)
        for each in _manifests(package.name) + _manifests(package.source)
    )


def _manifests(name: str) -> list[Manifest]:
    found = []
    for folder in version_folders(name):
        with suppress(SourcebookError):
            found.append(read_manifest(folder))
    return found


def _ecosystem(manifest: Manifest) -> str:
    # Format 1 has no such field.
    return manifest.ecosystem or ("python" if manifest.origin.startswith("python:") else "")
