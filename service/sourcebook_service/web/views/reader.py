"""The documents: their overview, and the reader."""

from collections import Counter
from functools import partial
from itertools import islice

from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound
from sourcebook_indexer.formats.document import Document, Section
from sourcebook_service.tools.docs.get import GET_DOC
from sourcebook_service.web import links
from sourcebook_service.web.contents import Folder
from sourcebook_service.web.navigation import document_nodes
from sourcebook_service.web.reading import reading_of
from sourcebook_service.web.site import HelpSite, Visit

OUTLINE_ENTRIES = 400
OUTLINE_DEPTH = 3
CARDS_A_GROUP = 6
CARDS_IN_FULL = 40
CARDS_A_PAGE = 120


def routes(site: HelpSite) -> list[Route]:
    return [
        Route("/help", site.page(overview)),
        Route("/help/docs/{id:path}", site.page(read)),
        Route("/help/api/contents", site.data(contents_branch)),
        Route("/help/api/document", site.data(piece)),
    ]


def overview(visit: Visit) -> Response:
    """A sample of each category, or one folder's documents in full."""
    contents = reading_of(visit).contents
    folder, first = contents.folder(visit.get("folder")), visit.number("offset")
    last = first + CARDS_A_PAGE
    categories = [entry for entry in contents.root.entries[:CARDS_A_PAGE] if isinstance(entry, Folder)]
    samples = CARDS_A_GROUP if folder.count > CARDS_IN_FULL else CARDS_IN_FULL
    return visit.page(
        "overview",
        folder=folder,
        trail=folder.trail,
        tree=document_nodes(visit.urls, contents.root, folder.trail or categories[:1]),
        groups=[] if folder.key else [(each, list(islice(each.documents(), samples))) for each in categories],
        documents=list(islice(folder.documents(), first, last)) if folder.key else [],
        next_offset=last if folder.key and last < folder.count else 0,
    )


def contents_branch(visit: Visit) -> Response:
    return visit.page(
        "parts/branch",
        tree=document_nodes(visit.urls, reading_of(visit).contents.folder(visit.get("folder"))),
    )


def read(visit: Visit) -> Response:
    wanted, bundle = visit.get("id").rstrip("/"), visit.bundle
    if not wanted:
        return RedirectResponse(visit.urls.help())
    if not bundle.docs.identify(wanted) and (address := _folder_address(visit, wanted)):
        return RedirectResponse(address)
    if bundle.docs.identify(wanted) != wanted:
        # The tool knows a document by its other names, and what to suggest when there is none.
        found = visit.use(GET_DOC, id=wanted, max_lines=1)
        return RedirectResponse(visit.urls.document(found.id, found.anchor))
    document, contents = reading_of(visit).document(wanted), reading_of(visit).contents
    trail = contents.homes[wanted].trail
    return visit.page(
        "document",
        document=document,
        layout=reading_of(visit).layout(wanted),
        first_piece=_piece_html(visit, document, 0),
        outline=_outline(document),
        trail=trail,
        tree=document_nodes(visit.urls, contents.root, trail, wanted),
        previous=contents.neighbour(wanted, -1),
        following=contents.neighbour(wanted, 1),
        published=bundle.links.document(document.path, document.id, document.slug, "", 0),
    )


def _folder_address(visit: Visit, folder: str) -> str:
    """Its front page, or else the group that holds all its documents, or else the first of them."""
    homes = reading_of(visit).contents.homes
    inside = [id for id in homes if id.startswith(f"{folder}/")]
    fronts = [id for id in inside if id[len(folder) :].lower() in ("/index", "/readme", "/_index")]
    trails = zip(*(homes[id].trail for id in inside), strict=False)
    shared = [groups[0] for groups in trails if len(set(groups)) == 1]
    if shared and not fronts:
        return visit.urls.help(folder=shared[-1].key)
    return visit.urls.document((fronts or inside)[0]) if inside else ""


def piece(visit: Visit) -> Response:
    document, number = reading_of(visit).document(visit.get("id")), visit.number("piece")
    layout = reading_of(visit).layout(document.id)
    if layout.edition != visit.get("edition") or number >= len(layout.pieces):
        raise NotFound("the document has changed. Reload the page.")
    return visit.page("parts/markup", markup=_piece_html(visit, document, number))


def _piece_html(visit: Visit, document: Document, number: int) -> str:
    known = links.resolved(document)
    resolve = partial(links.from_document, visit, document.path, known)
    entitle = partial(links.title_of, visit, known) if document.markup in ("rst", "asciidoc") else None
    return visit.renderer.document_piece(reading_of(visit).layout(document.id), number, resolve, entitle)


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
