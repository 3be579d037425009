"""The searches of the source: in plain words, by pattern, for definitions, for references and for files."""

import re
import sys

from msgspec.structs import replace
from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_service.tools.code.browse import FIND, FindArguments, PathListing
from sourcebook_service.tools.code.grep import GREP
from sourcebook_service.tools.code.references import REFERENCES
from sourcebook_service.tools.code.search import SEARCH_CODE
from sourcebook_service.tools.code.source import source_of
from sourcebook_service.tools.code.symbols import SYMBOLS
from sourcebook_service.tools.paging import page_entries
from sourcebook_service.tools.tool import A, Context, R, Tool
from sourcebook_service.web.finder import best_first
from sourcebook_service.web.site import HelpSite, Visit
from sourcebook_service.web.views.source import file_nodes

HITS = 12
GREP_OPTIONS = ("pattern", "path", "glob", "ignore_case", "literal", "context", "offset", "start")


def routes(site: HelpSite) -> list[Route]:
    return [
        Route("/help/code", site.page(code)),
        Route("/help/grep", site.page(grep)),
        Route("/help/symbols", site.page(symbols)),
        Route("/help/references", site.page(references)),
        Route("/help/find", site.page(find)),
    ]


def code(visit: Visit) -> Response:
    uncut = replace(
        SEARCH_CODE, run=lambda _, asked: SEARCH_CODE.run(visit.uncut, replace(asked, max_results=HITS))
    )
    return visit.page("code", **_search(visit, "code", uncut, "query", "also", "path", "glob"))


def grep(visit: Visit) -> Response:
    return visit.page("grep", **_search(visit, "grep", GREP, *GREP_OPTIONS))


def symbols(visit: Visit) -> Response:
    return visit.page("symbols", **_search(visit, "symbols", SYMBOLS, "name", "offset"))


def references(visit: Visit) -> Response:
    def spans_in(text: str) -> list[tuple[int, int]]:
        last = re.findall(r"\w+", visit.get("name"))[-1:]
        return [word.span() for word in re.finditer(r"\w+", text) if word[0] in last]

    found = _search(visit, "references", REFERENCES, "name", "path", "offset")
    return visit.page("references", spans_in=spans_in, **found)


def find(visit: Visit) -> Response:
    return visit.page("find", **_search(visit, "find", replace(FIND, run=_find_files), "pattern", "offset"))


def _find_files(context: Context, arguments: FindArguments) -> PathListing:
    """Brackets are a part of many a file's name, so a glob is tried second."""
    _, snapshot = source_of(context, arguments.project)
    if not (paths := best_first(snapshot.paths(), arguments.pattern)):
        if any(wildcard in arguments.pattern for wildcard in "*?[{"):
            return FIND.run(context, arguments)
        raise NotFound(f"no file's path is like {quoted(arguments.pattern)}.")
    page, notice = page_entries(
        paths, "paths", offset=arguments.offset, limit=arguments.limit, room=sys.maxsize, size=len
    )
    return PathListing(page, notice=notice)


def _search(visit: Visit, view: str, tool: Tool[A, R], *names: str) -> dict[str, object]:
    """The first of `names` is what to look for. A failure is shown under the form, which can mend it."""
    asked = {name: visit.get(name) for name in names}
    found: dict[str, object] = {
        "tree": file_nodes(visit, ""),
        "result": None,
        "error": None,
        "is_mistake": False,
        "more": "",
    }
    if not asked[names[0]]:
        return found
    try:
        result = visit.use(tool, **asked)
    except SourcebookError as error:
        return found | {"error": error, "is_mistake": not isinstance(error, NotFound)}
    resume = result.notice.resume if result.notice else {}
    return found | {"result": result, "more": resume and visit.urls.help(view, **asked | resume)}
