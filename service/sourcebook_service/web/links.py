"""Decides where a link in a document or in an answer leads."""

import posixpath
import re
from urllib.parse import quote, unquote

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.formats.readers import DOCUMENT_EXTENSIONS
from sourcebook_service.tools.code.source import source_of
from sourcebook_service.web.reading import reading_of
from sourcebook_service.web.site import Visit

_LINES = re.compile(r"L\d+(-L?\d+)?")


def from_document(visit: Visit, path: str, target: str) -> str | None:
    bundle = visit.bundle
    name, _, fragment = target.partition("#")
    name = name.partition("?")[0]
    file = posixpath.join(posixpath.dirname(path), unquote(name))
    # A module's API reference has the module's path, but a link to that path means the code.
    source = _file(visit, bundle, file, fragment) if name else None
    if source and (_LINES.fullmatch(fragment) or not name.lower().endswith(tuple(DOCUMENT_EXTENSIONS))):
        return source
    found = bundle.docs.links.resolve(path, target)
    if found:
        return visit.urls.document(*found)
    return source or (_folder(visit, file) if name else None)


def title_of(visit: Visit, path: str, target: str) -> str:
    """What Sphinx shows for a reference that has no text of its own."""
    found = visit.bundle.docs.links.resolve(path, target)
    return reading_of(visit).headings(found[0]).get(found[1], "") if found else ""


def from_answer(visit: Visit, target: str) -> str | None:
    """A model cites ids and paths as the tools gave them, whichever project they are in."""
    name, _, fragment = map(unquote, target.partition("#"))
    name, _, line = name.partition(":") if re.search(r"^[^:]+:\d+$", name) else (name, "", "")
    fragment = f"L{line}" if line else fragment
    for bundle in visit.context.projects.searched(visit.project):
        if not _LINES.fullmatch(fragment) and (id := bundle.docs.identify(name)):
            return visit.urls_of(bundle.label).document(id, fragment)
        if address := _file(visit, bundle, name, fragment):
            return address
    return None


def _file(visit: Visit, bundle: Bundle, path: str, fragment: str) -> str | None:
    path = posixpath.normpath(path).lstrip("/")
    if path not in source_of(visit.context, bundle.label)[1]:
        return None
    return visit.urls_of(bundle.label).source(path) + (f"#{quote(fragment)}" if fragment else "")


def _folder(visit: Visit, path: str) -> str | None:
    path = posixpath.normpath(path).lstrip("/")
    snapshot = source_of(visit.context, visit.bundle.label)[1]
    return visit.urls.source(path) if path and snapshot.ranges(path) else None
