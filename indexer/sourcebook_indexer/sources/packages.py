"""Opens a package: `python:DIST`, `npm:NAME`, `go:MODULE` or `cargo:CRATE`, with or without `@VERSION`."""

from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.project.model import Project
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.installed import ECOSYSTEMS, Installed, split_version
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.store.naming import DEV, unreleased


def open_named(source: str, request: Request) -> Project:
    """As the project in the working folder has it installed."""
    prefix, _, wanted = source.partition(":")
    name, version = split_version(wanted)
    ecosystem = ECOSYSTEMS[prefix](Path.cwd().resolve(), request.python)
    if not version:
        if not (package := ecosystem.find(name)):
            raise ecosystem.not_installed(name)
        return open_package(package, request)
    installed = Installed(ecosystem.folder, request.python).find(source)
    releases = [package for package in installed if not package.checkout]
    return open_package(releases[0] if releases else ecosystem.fetch(name, version, request), request)


def open_package(package: Package, request: Request) -> Project:
    if not package.checkout:
        project = ECOSYSTEMS[package.ecosystem].describe(package, request)
        return replace(project, notes=[f"Read from {project.root}.", *project.notes])
    project = describe_folder(package.checkout, tests=request.tests, out=request.out)
    note = f"{package.name} is installed from a working folder, so that was indexed: {package.checkout}"
    return replace(
        project,
        name=package.name,
        version=unreleased(package.version) if project.version == DEV != package.version else project.version,
        ecosystem=package.ecosystem,
        notes=[*project.notes, note],
    )
