"""Search: its page, and the results that replace themselves at each keystroke."""

import re
from itertools import dropwhile, islice

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.symbols.names import Definition
from sourcebook_service.tools.code.definitions import definitions_for_query
from sourcebook_service.tools.docs.search import SearchArguments, search_docs
from sourcebook_service.tools.docs.search_result import SearchHit, Spans
from sourcebook_service.web.site import HelpSite, Visit

HITS = 12
CATEGORIES = 200
LONGEST_NAME = 256
LEAD_CHARACTERS, SNIPPET_CHARACTERS = 60, 400


def routes(site: HelpSite) -> list[Route]:
    return [Route("/help/search", site.page(page)), Route("/help/api/search", site.data(results))]


def page(visit: Visit) -> Response:
    return visit.page("search", **_found(visit))


def results(visit: Visit) -> Response:
    return visit.page("parts/hits", **_found(visit))


def _found(visit: Visit) -> dict[str, object]:
    bundles, query = visit.context.projects.searched(visit.project), visit.get("q")
    known = {entry.category for bundle in bundles for entry in bundle.docs.entries}
    # A category that was chosen in another project is dropped, as it is from the list.
    category = visit.get("category") if visit.get("category") in known else ""
    hits, corrections, message = [], {}, ""
    try:
        if query.strip():
            arguments = visit.arguments(
                SearchArguments, query=query, also=visit.get("also"), category=category, max_results=HITS
            )
            result = search_docs(visit.uncut, arguments, prefix=not query[-1].isspace())
            hits, corrections = result.hits, result.corrections
    except NotFound:
        message = f"No document{f' in {category}' if category else ''} matches “{query.strip()}”."
    except SourcebookError as error:
        message = str(error)
    return {
        "hits": [(hit, _words(visit, hit)) for hit in hits],
        "definitions": [] if category else _definitions(visit, query, any_word=not hits),
        "is_documented": any(query.strip() in f"{hit.title} {hit.heading} {hit.snippet}" for hit in hits),
        "is_cut": len(hits) == HITS,
        "corrections": corrections,
        "message": message,
        "categories": sorted(known, key=str.lower)[:CATEGORIES],
        "urls_of": visit.urls_of,
        "across_projects": len(bundles) > 1,
    }


def _words(visit: Visit, hit: SearchHit) -> tuple[str, Spans]:
    """The section's words where most of them match. An agent gets its markup, which is noise here."""
    sections = visit.context.projects.pick(hit.project).docs.parsed(hit.id).sections
    onward = dropwhile(lambda section: section.anchor != hit.anchor, sections)
    text = next(filter(None, (f"{each.prose}\n{each.code}".strip() for each in onward)), "").replace(
        " | ", " · "
    )
    matched = {hit.snippet[start:end] for start, end in hit.spans}
    pattern = re.compile("|".join(map(re.escape, sorted(matched, key=len, reverse=True))) or "(?!)")
    starts = [found.start() for found in islice(pattern.finditer(text), SNIPPET_CHARACTERS)]
    best = max(
        starts, key=lambda at: len(set(pattern.findall(text, at, at + 3 * LEAD_CHARACTERS))), default=0
    )
    start = text.rfind(" ", best - 2 * LEAD_CHARACTERS, best - LEAD_CHARACTERS) + 1 or best
    text = f"…{text[start:]}" if best > 2 * LEAD_CHARACTERS else text
    return text[:SNIPPET_CHARACTERS], [
        found.span() for found in pattern.finditer(text, 0, SNIPPET_CHARACTERS)
    ]


def _definitions(visit: Visit, query: str, *, any_word: bool) -> list[Definition]:
    """In one project only, since looking in many would not keep up with typing."""
    if not visit.chosen or len(query.split()) != 1 or len(query) > LONGEST_NAME:
        return []
    return definitions_for_query(visit.context, visit.chosen, query.strip(), any_word=any_word)
