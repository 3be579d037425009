"""The three searches of the source: grep, definitions and file names."""

import posixpath
import re
from contextlib import suppress

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.symbols.names import Definition
from sourcebook_service.tools.code.browse import FIND
from sourcebook_service.tools.code.grep import GREP
from sourcebook_service.tools.code.symbols import SYMBOLS, Symbols
from sourcebook_service.tools.tool import A, R, Tool
from sourcebook_service.web.site import Site, Visit
from sourcebook_service.web.views.source import file_nodes

NEARBY = 5
GREP_OPTIONS = ("pattern", "path", "glob", "ignore_case", "literal", "context", "offset", "start")


def routes(site: Site) -> list[Route]:
    return [
        Route("/help/grep", site.page(grep)),
        Route("/help/symbols", site.page(symbols)),
        Route("/help/find", site.page(find)),
        Route("/help/api/symbols", site.data(peek)),
    ]


def grep(visit: Visit) -> Response:
    found = _search(visit, "grep", GREP, _asked(visit, *GREP_OPTIONS))
    return visit.page("grep", tree=file_nodes(visit, ""), **found)


def symbols(visit: Visit) -> Response:
    return visit.page("symbols", tree=file_nodes(visit, ""), **_definitions(visit))


def peek(visit: Visit) -> Response:
    """A name that is clicked most likely means what its own file defines, or else its own folder."""
    found, file = _definitions(visit), visit.get("file")
    definitions: list[Definition] = []
    for path in filter(None, (file, posixpath.dirname(file))):
        with suppress(SourcebookError):
            definitions += visit.use(SYMBOLS, name=visit.get("name"), path=path, limit=NEARBY).definitions
    if isinstance(result := found["result"], Symbols):
        result.definitions = list(dict.fromkeys(definitions + result.definitions))
    return visit.page("parts/definitions", **found)


def _definitions(visit: Visit) -> dict[str, object]:
    # A use seldom spells out the qualifiers.
    word = ["", *re.findall(r"\w+", visit.get("name"))][-1]
    uses = rf"\b{word}\b" if word.isascii() else word
    return _search(visit, "symbols", SYMBOLS, _asked(visit, "name", "offset")) | {"uses": uses}


def find(visit: Visit) -> Response:
    asked = _asked(visit, "pattern", "offset")
    # People type a part of a name, where the tool takes a whole one.
    if (pattern := asked["pattern"].strip()) and not any(wildcard in pattern for wildcard in "*?[{"):
        asked["pattern"] = f"**/*{pattern}*"
    return visit.page("find", tree=file_nodes(visit, ""), **_search(visit, "find", FIND, asked))


def _asked(visit: Visit, *names: str) -> dict[str, str]:
    return {name: visit.get(name) for name in names}


def _search(visit: Visit, view: str, tool: Tool[A, R], asked: dict[str, str]) -> dict[str, object]:
    """The first of `asked` is what to look for. A failure is shown under the form, which can mend it."""
    found: dict[str, object] = {"result": None, "error": None, "is_mistake": False, "more": ""}
    if not next(iter(asked.values())):
        return found
    try:
        result = visit.use(tool, **asked)
    except SourcebookError as error:
        return found | {"error": error, "is_mistake": not isinstance(error, NotFound)}
    resume = result.notice.resume if result.notice else {}
    return found | {"result": result, "more": resume and visit.urls.help(view, **asked | resume)}
