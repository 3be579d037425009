"""Search: its page, and the results that replace themselves at each keystroke."""

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.errors import NotFound, SourcebookError
from sourcebook_service.tools.docs_list import UNCATEGORISED
from sourcebook_service.tools.docs_search import SearchArguments, search_marked
from sourcebook_service.web.site import Site, Visit

HITS = 12
CATEGORIES = 200


def routes(site: Site) -> list[Route]:
    return [Route("/help/search", site.page(page)), Route("/help/api/search", site.data(results))]


def page(visit: Visit) -> Response:
    return visit.page("search", **_found(visit))


def results(visit: Visit) -> Response:
    return visit.page("parts/hits", **_found(visit))


def _found(visit: Visit) -> dict[str, object]:
    bundles, query = visit.context.projects.searched(visit.project), visit.get("q")
    known = {entry.category or UNCATEGORISED for bundle in bundles for entry in bundle.docs.entries}
    # A category that was chosen in another project is dropped, as it is from the list.
    category = visit.get("category") if visit.get("category") in known else ""
    result, message = None, ""
    try:
        if query.strip():
            arguments = visit.arguments(SearchArguments, query=query, category=category, max_results=HITS)
            result = search_marked(visit.context, arguments, prefix=not query[-1].isspace())
    except NotFound:
        message = f"No document{f' in {category}' if category else ''} matches “{query.strip()}”."
    except SourcebookError as error:
        message = str(error)
    return {
        "result": result,
        "message": message,
        "categories": sorted(known, key=str.lower)[:CATEGORIES],
        "urls_of": visit.urls_of,
        "across_projects": len(bundles) > 1,
    }
