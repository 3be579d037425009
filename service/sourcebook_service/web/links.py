"""Decides where a link in a document or in an answer leads."""

import posixpath
import re
from urllib.parse import quote, unquote

from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.code import source_of
from sourcebook_service.web.site import Visit

_LINES = re.compile(r"L\d+(-L?\d+)?")


def from_document(visit: Visit, path: str, target: str) -> str | None:
    bundle = visit.bundle
    if found := bundle.docs.links.resolve(path, target):
        return visit.urls.document(*found)
    file, _, fragment = target.partition("#")
    return _file(visit, bundle, posixpath.join(posixpath.dirname(path), unquote(file)), fragment)


def from_answer(visit: Visit, target: str) -> str | None:
    """A model cites ids and paths as the tools gave them, whichever project they are in."""
    name, _, fragment = unquote(target).partition("#")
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
