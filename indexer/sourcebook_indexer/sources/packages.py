"""Opens a package: one that is installed, a version from its registry, or the archive of a release."""

import hashlib
import os
import re
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.filenames import escaped
from sourcebook_indexer.project.conventions import DOCS_FOLDERS
from sourcebook_indexer.project.model import Project, ProjectFile, Role
from sourcebook_indexer.sources.cargo import read_crate
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.installed import ECOSYSTEMS, Installed
from sourcebook_indexer.sources.npm import read_package
from sourcebook_indexer.sources.python.distributions import distributions_in
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.store.naming import DEV, declared, split_version, unreleased

NO_GUIDES = "It ships no guides. --guides adds its repository's."
SETTLE_SECONDS = 0.5
"""An installer that has written nothing for so long is taken to be done with a package."""


class StillInstalling(SourcebookError):
    def __init__(self, package: Package) -> None:
        super().__init__(f"an installer changed {package.name} while it was read. Try again when it is done.")


def open_named(source: str, request: Request) -> Project:
    """`ecosystem:name[@version]`, as the project in the working folder sees it."""
    prefix, _, wanted = source.partition(":")
    name, version = split_version(wanted)
    ecosystem = ECOSYSTEMS[prefix](Path.cwd().resolve(), request.python)
    if version:
        releases = [
            each for each in Installed(ecosystem.folder, request.python).find(source) if not each.checkout
        ]
        return open_package(releases[0] if releases else ecosystem.fetch(name, version, request), request)
    if not (package := ecosystem.find(name)):
        raise ecosystem.not_installed(name)
    return open_package(package, request)


def open_package(package: Package, request: Request) -> Project:
    if package.checkout:
        return _open_checkout(package, package.checkout, request)
    ecosystem = ECOSYSTEMS[package.ecosystem]
    project = ecosystem.describe(package, request)
    if package.location.is_relative_to(request.scratch):
        project = _by_contents(project)
    else:
        confirm = partial(_confirm_installed, package, project.files, request)
        project = replace(project, notes=[f"Read from {project.root}.", *project.notes], confirm=confirm)
    if request.guides:
        from sourcebook_indexer.sources.guides import with_guides

        return with_guides(project, ecosystem.repository(package), request)
    documents = (file.path.split("/") for file in project.files if file.role is Role.DOCUMENT)
    if all(map(DOCS_FOLDERS.isdisjoint, documents)):
        return replace(project, notes=[*project.notes, NO_GUIDES])
    return project


def _confirm_installed(package: Package, files: list[ProjectFile], request: Request) -> None:
    """A release's bundle is trusted for good, so it must not hold half an install, or the next version."""
    newest = max(file.changed_ns for file in files) / 1e9
    time.sleep(min(max(newest + SETTLE_SECONDS - time.time(), 0), SETTLE_SECONDS))
    ecosystem = ECOSYSTEMS[package.ecosystem]
    for listed in filter(None, (package, package.types)):
        there = ecosystem.read(listed.location) or listed
        if not listed.location.is_dir() or declared(there.version) != declared(listed.version):
            raise StillInstalling(listed)
    if ecosystem.describe(package, request).files != files:
        raise StillInstalling(package)


def _open_checkout(package: Package, folder: Path, request: Request) -> Project:
    project = describe_folder(folder, tests=request.tests, out=request.out)
    # Outside a repository, nothing shows that a working folder is still the release that it declares.
    stated = package.version if project.version == DEV else project.version
    is_settled = project.commit and project.version != DEV
    return replace(
        project,
        name=package.name,
        version=stated if is_settled or stated == DEV else unreleased(stated),
        ecosystem=package.ecosystem,
        notes=[*project.notes, f"{package.name} is installed from a working folder: {folder}"],
    )


def open_archive(source: str, request: Request) -> Project:
    from sourcebook_indexer.sources.archive import unpack

    file = Path(os.path.realpath(os.path.expanduser(source)))
    # An archive with no folder of its own is named by its file.
    name = re.sub(r"(?:\.tar)?\.\w+$", "", file.name).strip(".") or "archive"
    folder = request.scratch / "archive" / escaped(name)
    root, skipped = unpack(file, folder)
    if package := _release_in(root, folder, file.suffix):
        project = open_package(package, request)
    else:
        while root != folder and root.name in (*DOCS_FOLDERS, "src", "lib"):
            root = root.parent
        project = _by_contents(describe_folder(root, tests=request.tests))
        is_sdist = (root / "PKG-INFO").is_file()
        project = replace(project, origin=f"sdist:{project.name}" if is_sdist else file.as_posix())
        if request.guides:
            project = replace(
                project, notes=[*project.notes, "No guides were added: this is no built package."]
            )
    return replace(project, omissions=project.omissions + skipped)


def _release_in(root: Path, folder: Path, suffix: str) -> Package | None:
    """What a registry serves is the same release as its install, and so gets the same origin."""
    if suffix == ".whl":
        return next(distributions_in(folder), None)
    if suffix == ".crate":
        return read_crate(root)
    # npm packs into `package`, DefinitelyTyped into a .tgz, and Yarn's cache into `node_modules`.
    is_packed = root.name == "package" or suffix == ".tgz" or "node_modules" in root.relative_to(folder).parts
    return read_package(root) if is_packed else None


def _by_contents(project: Project) -> Project:
    """Unpacked files are new each time, so only their bytes tell whether they changed."""
    digest = hashlib.sha256()
    for file in project.files:
        digest.update(Path(file.location).read_bytes())
    return replace(project, fingerprint=digest.hexdigest())
