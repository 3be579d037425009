"""Describes a folder as a project: its name, version, files and links."""

import re
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.project.declared import declared_identity
from sourcebook_indexer.project.discovery import discover
from sourcebook_indexer.project.git import Repository
from sourcebook_indexer.project.ignore import Ignores
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.model import Project, ProjectFile
from sourcebook_indexer.project.remotes import Ref, parse_remote, without_credentials
from sourcebook_indexer.project.selection import Selection
from sourcebook_indexer.project.settings import Settings, read_settings
from sourcebook_indexer.project.sites import find_site

UNVERSIONED = "dev"


def describe_folder(root: Path, *, tests: bool, out: Path | None = None) -> Project:
    settings, repository = read_settings(root), Repository.around(root)
    selection = Selection(root, settings, tests=tests)
    files, omissions = discover(root, selection, Ignores.above(root, repository), out)
    notes = selection.idle_settings(files, omissions)
    if repository and not repository.readable:
        notes.append(
            f"git is missing or refuses {repository.top} (see `git status` there), so the bundle has no tag "
            "or line links, and ignore rules applied to tracked files too."
        )
    prefix = "".join(f"{name}/" for name in root.relative_to(repository.top).parts) if repository else ""
    if repository and prefix and not any(path.startswith(prefix) for path in repository.tracked):
        repository, prefix = None, ""  # it only happens to lie inside that repository
    remote = repository.remote if repository else None
    # A monorepo's tags name the package too, as in `tea/v1.2` and `@shop/tea@1.2`.
    tag = re.split(r"[/@]", repository.tag)[-1] if repository else ""
    links, site = _source_links(settings, repository, prefix, files), find_site(root, selection.docs_root)
    if settings.docs.url:
        site_url = without_credentials(settings.docs.url).rstrip("/") + "/"
        links = replace(links, site_url=site_url, site_root=site.pages, site_style=site.style)
    name = settings.name or (remote.name if remote and not prefix else "")
    version = settings.version or tag
    if not (name and version):
        declared_name, declared_version = declared_identity(root)
        name, version = name or declared_name, version or declared_version
    return Project(
        root=root,
        name=name or "root",
        version=version or UNVERSIONED,
        origin=f"{remote.origin}/{prefix}".rstrip("/") if remote else str(root),
        docs_root=selection.docs_root,
        site=site.generator,
        links=links,
        files=files,
        without_reference=selection.without_reference(files),
        omissions=omissions,
        notes=notes,
    )


def _source_links(
    settings: Settings, repository: Repository | None, prefix: str, files: list[ProjectFile]
) -> Links:
    remote = parse_remote(settings.repository) or (repository.remote if repository else None)
    # An unknown host may have no web pages at all, unless the settings say so.
    if not remote or not (remote.forge or settings.repository):
        return Links()
    published = repository.published() if repository else None
    ref, revision = published or (Ref("branch", "main" if remote.forge == "gitea" else "HEAD"), "")
    links = Links(files_url=remote.files_url(ref, prefix), forge=remote.forge or "github", compared=False)
    changed = repository.changed_since(revision) if repository and revision else None
    if repository is None or changed is None:
        return links
    present = repository.files_at(revision)
    return replace(
        links,
        compared=True,
        modified=[file.path for file in files if prefix + file.path in changed],
        unpublished=[file.path for file in files if prefix + file.path not in present],
    )
