"""Describes a folder as a project: its name, version, files and links."""

import re
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.project.declared import DeclaredPackage, declared_package, folder_identity
from sourcebook_indexer.project.discovery import admitting, discover
from sourcebook_indexer.project.git import Repository
from sourcebook_indexer.project.ignore import Ignores
from sourcebook_indexer.project.includes import Inclusions
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.model import Omission, Project, ProjectFile, Reason, printable
from sourcebook_indexer.project.remotes import Ref, parse_remote, without_credentials
from sourcebook_indexer.project.selection import Selection
from sourcebook_indexer.project.settings import ProjectSettings, read_settings
from sourcebook_indexer.project.sites import find_site
from sourcebook_indexer.project.tags import Tag, release_tags, same_version
from sourcebook_indexer.project.tree import Tree
from sourcebook_indexer.store.naming import DEV, unreleased


def describe_folder(root: Path, *, tests: bool, out: Path | None = None) -> Project:
    tree = Tree(root, repository := Repository.around(root))
    settings = read_settings(tree)
    selection = Selection(tree, settings, tests=tests)
    ignores = Ignores.above(root, repository)
    files, omissions = discover(tree, selection, ignores, out)
    notes = selection.idle_settings(files, omissions)
    site, style = find_site(tree, files, omissions, selection.docs_root, bool(settings.docs.root))
    inclusions = Inclusions(tree, files, admitting(tree, selection, ignores))
    site = inclusions.follow(site)
    files, omissions = inclusions.files, inclusions.still_left_out(omissions)
    if repository and not repository.readable:
        notes.append(
            f"git is missing or refuses {repository.top} (see `git status` there), so the bundle has no tag "
            "or line links, and ignore rules applied to tracked files too."
        )
    prefix = "".join(f"{name}/" for name in root.relative_to(repository.top).parts) if repository else ""
    if prefix and repository and repository.readable and not repository.tracks_below(prefix):
        repository, prefix = None, ""  # it only happens to lie inside that repository
    remote = repository.remote if repository else None
    folder_name, folder_version = folder_identity(root)
    usual_name = remote.name if remote and not prefix else folder_name
    name = settings.name or usual_name or "root"
    package = declared_package(root, name)
    version = settings.version or folder_version or package.version
    tag, edited = None, False
    if repository:
        omissions += [Omission(printable(path), Reason.SPARSE) for path in repository.sparse(prefix)]
        tag = _release_tag(repository, prefix, package, [name, usual_name, package.name, prefix[:-1]])
        edited = any(file.untracked for file in files) or any(
            path.startswith(prefix) for path in repository.edited or ()
        )
        if not tag or edited or repository.edited is None:
            version = unreleased(version or (tag.version if tag else ""))
        elif not same_version(tag.version, settings.version):
            version = tag.version
    links = _source_links(settings, repository, prefix, files, tag.name if tag else "")
    links = replace(links, anchored_level=2 if style == "docusaurus" else 1)
    if settings.docs.url:
        # It is the address of `docs.root`, unless the site publishes some other folder than one above that.
        site_root = selection.docs_root if selection.docs_root.startswith(site.root) else site.root
        site_url = without_credentials(settings.docs.url).rstrip("/") + "/"
        links = replace(links, site_url=site_url, site_root=site_root, site_style=style)
        site = replace(site, root=site_root if style == "jekyll" else site.root)
        site = replace(site, base=site_url[site_url.find("/", site_url.find("//") + 2) :])
    elif site.url:
        links = replace(links, site_url=site.url, site_root=site.root, site_style=style)
    return Project(
        root=root,
        name=name,
        version=version or DEV,
        origin=f"{remote.origin}/{prefix}".rstrip("/") if remote else root.as_posix(),
        ecosystem=package.ecosystem,
        commit=repository.commit if repository else "",
        edited=edited,
        docs_root=selection.docs_root,
        site=site,
        included=inclusions.included,
        links=links,
        files=files,
        without_reference=selection.without_reference(files),
        omissions=omissions,
        notes=notes,
    )


def _release_tag(
    repository: Repository, prefix: str, package: DeclaredPackage, names: list[str]
) -> Tag | None:
    """The tag at HEAD that releases this package, and not another of the repository."""
    tags = release_tags(repository.tags())
    agreeing = [tag for tag in tags if not package.version or same_version(tag.version, package.version)]
    # A bare tag outranks the root's manifest, which may be stale, but not that of one package among many.
    bare = [tag for tag in (agreeing if prefix or package.member else tags) if not tag.package]
    # A project may call its tags anything, as in `llvmorg-17.0.1`, but a folder's name means that package.
    nicknamed = (
        tag
        for tag in agreeing
        if not (prefix or re.search("[@/]", tag.name))
        and not any(tag.is_of(path.split("/")[:-1]) for path in repository.tracked if path.count("/") < 4)
    )
    return next(chain((tag for tag in tags if tag.is_of(names)), bare, nicknamed), None)


def _source_links(
    settings: ProjectSettings, repository: Repository | None, prefix: str, files: list[ProjectFile], tag: str
) -> Links:
    remote = parse_remote(settings.repository) or (repository.remote if repository else None)
    # An unknown host may have no web pages at all, unless the settings say so.
    if not remote or not (remote.forge or settings.repository):
        return Links()
    published = repository.published(tag) if repository else None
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
