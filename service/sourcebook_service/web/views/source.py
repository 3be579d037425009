"""The source browser: folders, and files with their outlines."""

import posixpath
import sys

from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound
from sourcebook_indexer.languages.registry import language_of
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_service.tools.code.browse import LS
from sourcebook_service.tools.code.source import existing_file, existing_path, source_of
from sourcebook_service.tools.code.symbols import SYMBOLS, Symbols
from sourcebook_service.web.navigation import SidebarNode, branch
from sourcebook_service.web.render.model import PIECE_LINES, edition_of, shown_lines
from sourcebook_service.web.responses import HEADERS
from sourcebook_service.web.site import HelpSite, Visit

FOLDER_ENTRIES = 2000
OUTLINE_ENTRIES = 2000
OUTLINED_BYTES = 1024 * 1024
SHOWN_LINES = 500_000
"""Browsers cannot scroll much further."""


def routes(site: HelpSite) -> list[Route]:
    return [
        Route("/help/source", site.page(browse)),
        Route("/help/source/{path:path}", site.page(browse)),
        Route("/help/raw/{path:path}", site.page(raw)),
        Route("/help/api/files", site.data(files_branch)),
        Route("/help/api/colours", site.data(colours)),
        Route("/help/api/outline", site.data(outline)),
    ]


def browse(visit: Visit) -> Response:
    bundle, snapshot = source_of(visit.context, visit.bundle.label)
    path = existing_path(visit.context, bundle, snapshot, visit.get("path"))
    frame = {"path": path, "tree": file_nodes(visit, "", path)}
    if path in snapshot:
        return visit.page("file", **frame, **_file(visit, snapshot, path))
    entries, first = _entries(visit, path), visit.number("offset")
    last = first + FOLDER_ENTRIES
    return visit.page(
        "folder", **frame, entries=entries[first:last], next_offset=last if last < len(entries) else 0
    )


def _file(visit: Visit, snapshot: Snapshot, path: str) -> dict[str, object]:
    text = snapshot.text(path)
    lines = shown_lines(text) if text else []
    shown = min(len(lines), SHOWN_LINES)
    return {
        "pieces": ["\n".join(lines[first : first + PIECE_LINES]) for first in range(0, shown, PIECE_LINES)],
        "first_piece": visit.renderer.source_piece(path, text, 0),
        "edition": edition_of(text.encode()),
        "piece_lines": PIECE_LINES,
        "line_count": len(lines),
        "shown_count": shown,
        "size": snapshot.size(path),
        "has_outline": language_of(path, bytes(snapshot.data(path)[:256]))
        and snapshot.size(path) <= OUTLINED_BYTES,
        "document_id": next((entry.id for entry in visit.bundle.docs.entries if entry.path == path), ""),
        "published": visit.bundle.links.source(path),
    }


def _requested_file(visit: Visit) -> tuple[str, str]:
    bundle, snapshot = source_of(visit.context, visit.bundle.label)
    path = existing_file(visit.context, bundle, snapshot, visit.get("path"))
    return path, snapshot.text(path)


def raw(visit: Visit) -> Response:
    return PlainTextResponse(_requested_file(visit)[1], headers=HEADERS)


def colours(visit: Visit) -> Response:
    path, text = _requested_file(visit)
    if edition_of(text.encode()) != visit.get("edition"):
        raise NotFound("the file has changed. Reload the page.")
    html = visit.renderer.source_piece(path, text, visit.number("piece"))
    return visit.page("parts/markup", markup=html or "")


def outline(visit: Visit) -> Response:
    try:
        found = visit.use_uncut(SYMBOLS, path=_requested_file(visit)[0], limit=OUTLINE_ENTRIES)
    except NotFound:
        found = Symbols(definitions=[])
    return visit.page("parts/file_outline", definitions=found.definitions, notice=found.notice)


def files_branch(visit: Visit) -> Response:
    return visit.page("parts/branch", tree=file_nodes(visit, visit.get("path")))


def file_nodes(visit: Visit, folder: str, current: str = "") -> list[SidebarNode]:
    """A folder's entries, open down to the path `current`."""
    names = _entries(visit, folder)
    paths = [posixpath.join(folder, name.removesuffix("/")) for name in names]
    leading = next((number for number, path in enumerate(paths) if f"{current}/".startswith(f"{path}/")), -1)

    def node(number: int) -> SidebarNode:
        name, path = names[number], paths[number]
        if not name.endswith("/"):
            return SidebarNode(name, visit.urls.source(path), path == current)
        inner = file_nodes(visit, path, current) if number == leading else []
        return SidebarNode(name[:-1], visit.urls.help("api/files", path=path), is_branch=True, entries=inner)

    return branch(len(names), leading, node, visit.urls.source(folder))


def _entries(visit: Visit, folder: str) -> list[str]:
    names = visit.use_uncut(LS, path=folder, limit=sys.maxsize).entries
    return sorted(names, key=lambda name: (not name.endswith("/"), name.lower()))
