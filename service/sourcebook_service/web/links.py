"""Decides where a link in a document or in an answer leads."""

import posixpath
import re
from urllib.parse import quote, unquote

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.formats.blocks import Link
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.project.model import Role
from sourcebook_service.tools.answering import split_address
from sourcebook_service.tools.code.source import snapshot_path, source_of
from sourcebook_service.web.reading import reading_of
from sourcebook_service.web.site import Visit

_LINES = re.compile(r"L\d+(-L?\d+)?")


def resolved(document: Document) -> dict[str, Link]:
    """Its links, by their targets however they are quoted."""
    return {unquote(link.target): link for link in reversed(document.links) if link.id}


def from_document(visit: Visit, path: str, links: dict[str, Link], target: str) -> str | None:
    name, _, fragment = target.partition("#")
    name = name.partition("?")[0]
    file = posixpath.join(posixpath.dirname(path), unquote(name))
    # A module's API reference has the module's path, but a link to that path means the code.
    source = _file(visit, visit.bundle, file, fragment) if name else None
    if source and (_LINES.fullmatch(fragment) or not _is_page(visit, file)):
        return source
    if link := links.get(unquote(target)):
        return visit.urls.document(link.id, link.anchor or "")
    return source or (_folder(visit, file) if name else None)


def title_of(visit: Visit, links: dict[str, Link], target: str) -> str:
    """What Sphinx and Antora show for a reference that has no text of its own."""
    link = links.get(unquote(target))
    return reading_of(visit).headings(link.id).get(link.anchor or "", "") if link else ""


def from_answer(visit: Visit, target: str) -> str | None:
    """A model cites ids and paths as the tools gave them, whichever project they are in."""
    name, _, fragment = map(unquote, target.partition("#"))
    if lines := re.fullmatch(r"(.+):(\d+(?:-\d+)?)", name):
        name, fragment = lines[1], f"L{lines[2]}"
    projects = visit.context.projects
    label, inner = split_address(name, projects)
    label, name = (label, inner) if label and projects.knows(label) else (visit.project, name)
    for bundle in projects.searched(label):
        if not _LINES.fullmatch(fragment) and (id := bundle.docs.identify(name)):
            return visit.urls_of(bundle.label).document(id, fragment)
        if address := _file(visit, bundle, name, fragment):
            return address
    return None


def _file(visit: Visit, bundle: Bundle, path: str, fragment: str) -> str | None:
    snapshot = source_of(visit.context, bundle.label)[1]
    if (path := snapshot_path(snapshot, path)) not in snapshot:
        return None
    return visit.urls_of(bundle.label).source(path) + (f"#{quote(fragment)}" if fragment else "")


def _is_page(visit: Visit, path: str) -> bool:
    return visit.bundle.snapshot.role(snapshot_path(visit.bundle.snapshot, path)) is Role.DOCUMENT


def _folder(visit: Visit, path: str) -> str | None:
    snapshot = source_of(visit.context, visit.bundle.label)[1]
    path = snapshot_path(snapshot, path)
    return visit.urls.source(path) if path and snapshot.ranges(path) else None
