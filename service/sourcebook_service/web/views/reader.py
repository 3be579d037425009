"""The documents: their overview, and the reader."""

from collections import Counter
from functools import cache, partial

from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from sourcebook_indexer.formats.document import Document, Section
from sourcebook_service.tools.docs_get import GET_DOC
from sourcebook_service.web import links
from sourcebook_service.web.navigation import Folder, contents_of, document_nodes
from sourcebook_service.web.site import RENDERING, Site, Visit

OUTLINE_ENTRIES = 400
OUTLINE_DEPTH = 3
CARDS_A_GROUP = 6
CARDS_A_PAGE = 120


def routes(site: Site) -> list[Route]:
    return [
        Route("/help", site.page(overview)),
        Route("/help/docs/{id:path}", site.page(read, RENDERING)),
        Route("/help/api/contents", site.data(contents_branch)),
        Route("/help/api/document", site.data(piece, RENDERING)),
    ]


def overview(visit: Visit) -> Response:
    """A sample of each category, or one folder's documents in full."""
    contents = contents_of(visit)
    folder, first = contents.folder(visit.get("folder")), visit.number("offset")
    documents = list(folder.documents())
    trail = folder.trail
    folders = [entry for entry in folder.entries if isinstance(entry, Folder)]
    samples = CARDS_A_GROUP if len(documents) > CARDS_A_PAGE // 3 else CARDS_A_PAGE
    groups = [(group, list(group.documents())) for group in folders[:CARDS_A_PAGE]]
    return visit.page(
        "overview",
        folder=folder,
        trail=trail,
        tree=document_nodes(visit, contents.root, trail or folders[:1]),
        groups=[] if folder.key else [(group, every[:samples], len(every)) for group, every in groups],
        documents=documents[first : first + CARDS_A_PAGE] if folder.key else [],
        total=len(documents),
        next_offset=first + CARDS_A_PAGE if folder.key and first + CARDS_A_PAGE < len(documents) else 0,
    )


def contents_branch(visit: Visit) -> Response:
    return visit.page(
        "parts/branch", tree=document_nodes(visit, contents_of(visit).folder(visit.get("folder")))
    )


def read(visit: Visit) -> Response:
    wanted, bundle = visit.get("id").rstrip("/"), visit.bundle
    if not wanted:
        return RedirectResponse(visit.urls.help())
    if bundle.docs.identify(wanted) != wanted:
        # The tool knows a document by its other names, and what to suggest when there is none.
        found = visit.use(GET_DOC, id=wanted, max_lines=1)
        return RedirectResponse(visit.urls.document(found.id, found.anchor))
    document, contents = bundle.docs.document(wanted), contents_of(visit)
    trail = contents.homes[wanted].trail
    return visit.page(
        "document",
        document=document,
        pieces=visit.renderer.document_pieces(document),
        first_piece=_piece_html(visit, document, 0),
        outline=_outline(document),
        trail=trail,
        tree=document_nodes(visit, contents.root, trail, wanted),
        previous=contents.neighbour(wanted, -1),
        following=contents.neighbour(wanted, 1),
        published=bundle.links.document(document.path, document.id, document.slug, "", 0),
    )


def piece(visit: Visit) -> Response:
    document = visit.bundle.docs.document(visit.get("id"))
    return visit.page("parts/markup", markup=_piece_html(visit, document, visit.number("piece")))


def _piece_html(visit: Visit, document: Document, number: int) -> str:
    resolve = partial(links.from_document, visit, document.path)
    entitle = cache(partial(links.title_of, visit, document.path)) if document.markup == "rst" else None
    return visit.renderer.document_piece(document, number, resolve, entitle)


def _outline(document: Document) -> list[tuple[int, Section]]:
    """Each heading with its depth, to as many levels as fit."""
    sections = [section for section in document.sections if section.heading and section.anchor]
    if sections and sections[0].heading == document.title:
        del sections[0]
    above: list[int] = []
    outline = []
    for section in sections:
        above = [level for level in above if level < section.level] + [section.level]
        outline.append((len(above) - 1, section))
    counts = Counter(depth for depth, _ in outline)
    deepest = OUTLINE_DEPTH - 1
    while deepest and sum(counts[depth] for depth in range(deepest + 1)) > OUTLINE_ENTRIES:
        deepest -= 1
    return [entry for entry in outline if entry[0] <= deepest][: 5 * OUTLINE_ENTRIES]
