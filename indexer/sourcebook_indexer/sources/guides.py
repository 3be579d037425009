"""Adds a repository's guides to a release of its package, from the tag of that very version."""

import filecmp
import posixpath
import re
from collections.abc import Collection

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Fetched, Project, ProjectFile, Role
from sourcebook_indexer.project.remotes import parse_remote
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.git import check_out_release
from sourcebook_indexer.sources.request import Request

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod")
_RELEASE_PAGES = re.compile(r"(?i)(?:readme|changelog|changes|history)\b")


def with_guides(project: Project, address: str, request: Request) -> Project:
    """If they cannot be had, the project gains only a note that says why."""
    if not (url := _over_https(address)):
        return replace(
            project, notes=[*project.notes, f"No guides were added: {project.name} names no repository."]
        )
    (folder := request.scratch / "repository").mkdir()
    request.progress("Fetching the guides", 0, 1)
    try:
        commit = check_out_release(url, _tag_names(project, url), project.version, folder)
        repository = describe_folder(folder, tests=False)
    except SourcebookError as error:
        return replace(project, notes=[*project.notes, f"No guides were added: {error}"])
    everything = {file.path: file for file in repository.files}
    own = {file.path for file in project.files}
    included = set(repository.included)
    # The commit tells whether they changed.
    guides = [
        replace(file, changed_ns=0, role=file.role if _is_guide(file, everything) else Role.INCLUDED)
        for file in repository.files
        if file.path not in own and (_is_guide(file, everything) or file.path in included)
    ]
    if not guides:
        return replace(project, notes=[*project.notes, f"No guides were added: {url} has none at that tag."])
    same = {
        file.path
        for file in project.files
        if file.path in everything
        and filecmp.cmp(file.location, everything[file.path].location, shallow=False)
    }
    # The repository knows how its guides are laid out and published; the rest is the package's.
    return replace(
        repository,
        root=project.root,
        name=project.name,
        version=project.version,
        origin=project.origin,
        ecosystem=project.ecosystem,
        fingerprint=project.fingerprint,
        links=replace(repository.links, unpublished=sorted(own - same)),
        files=sorted(project.files + guides, key=lambda file: file.path),
        fetched={file.path: Fetched(commit, file.size) for file in guides},
        included=[],
        without_reference=project.without_reference,
        omissions=project.omissions,
        notes=[*project.notes, f"Its guides are from {url} at {commit[:12]}."],
    )


def _over_https(address: str) -> str:
    """A package's metadata is a stranger's, so it may name no other protocol, and no file of this machine."""
    remote = parse_remote(address.strip())
    if (
        not remote
        or not remote.web
        or not re.fullmatch(r"\w[\w.:-]*", host := remote.web.partition("://")[2])
    ):
        return ""
    return f"https://{host}/" + re.sub(r"(?:/-)?/(?:tree|blob)/.*", "", remote.path)


def _tag_names(project: Project, url: str) -> list[str]:
    if project.ecosystem == "go":
        # A module in a subfolder is tagged with that folder, and without its major version.
        inner = re.sub(r"/v\d+$", "", project.name).removeprefix(url.removeprefix("https://")).strip("/")
        return [inner] if inner else []
    return [project.name]


def _is_guide(file: ProjectFile, paths: Collection[str]) -> bool:
    """A README beside a manifest in a subfolder is about some other package, or an example."""
    folder, name = posixpath.split(file.path)
    is_a_packages = folder and any(f"{folder}/{manifest}" in paths for manifest in _MANIFESTS)
    return file.role is not Role.SOURCE and not (is_a_packages and _RELEASE_PAGES.match(name))
