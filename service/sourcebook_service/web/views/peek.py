"""What a click on a name in the file view shows."""

import posixpath
import re
from itertools import islice
from typing import TYPE_CHECKING

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.symbols.names import Definition, Located, Name, steps
from sourcebook_service.tools.code.definitions import MAX_NAME_CHARACTERS, lookup_in
from sourcebook_service.tools.code.source import existing_file, source_of
from sourcebook_service.web.site import HelpSite, Visit

if TYPE_CHECKING:
    from sourcebook_indexer.symbols.lookup import Lookup
    from sourcebook_indexer.symbols.resolver import External

SHOWN = 20


def routes(site: HelpSite) -> list[Route]:
    return [Route("/help/api/origin", site.data(peek))]


def peek(visit: Visit) -> Response:
    # Starting the server should not wait for numpy.
    from sourcebook_indexer.symbols.origins import Local, origin_at
    from sourcebook_indexer.symbols.resolver import External
    from sourcebook_indexer.symbols.table import Module

    bundle, snapshot = source_of(visit.context, visit.bundle.label)
    path, clicked = existing_file(visit.context, bundle, snapshot, visit.get("file")), visit.get("name")
    # The highlighter takes `@app.route` and `os.path` for one name.
    if len(clicked) > MAX_NAME_CHARACTERS or not (last := re.search(r"(\w[\w$]*|\$+)\W*$", clicked)):
        raise SourcebookError(f"{quoted(clicked)} is not a name.")
    lookup, word = lookup_in(visit.context, bundle), last[1]
    origin = origin_at(lookup, path, visit.number("line"), visit.number("column") + last.start(), word)
    shown: dict[str, object] = {"word": word, "name": word, "home": visit.urls, "note": "", "place": None}
    found = origin.namesakes
    match origin.target:
        case Located() as target:
            found = lookup.with_overloads([target]) or [target]
            shown["name"] = _whole_name(lookup, target)
        case Local(line, text, function):
            shown |= {"note": f"Local to {function}", "name": "", "place": (text, path, line)}
        case Module(name=name, paths=paths):
            shown |= {"name": "", "place": (name, posixpath.commonpath(paths), 0)}
        case External() as target:
            found, more = _in_another_project(visit, target)
            shown |= more
        case None:
            shown["note"] = "These match by name alone" if found else "No definition is in reach from here"
    return visit.page("parts/peek", definitions=list(map(Definition.of, found[:SHOWN])), **shown)


def _whole_name(lookup: "Lookup", found: Located) -> str:
    """One that tells it from its namesakes, if that can be typed."""
    module = lookup.table.module_of(found.path)
    whole = module.qualify(found.key[1]) if module else ""
    name = lookup.read(whole)
    is_found = name and any(each.key == found.key for each in islice(lookup.definitions(name), SHOWN))
    return whole if is_found else found.symbol.qualified_name


def _in_another_project(visit: Visit, target: "External") -> tuple[list[Located], dict[str, object]]:
    shown: dict[str, object] = {"note": f"Imported from {target.module}"}
    provider = visit.context.projects.provider(visit.bundle, target.module)
    if not (provider and provider.has_symbols and target.name):
        return [], shown
    *qualifiers, last = *steps(target.module), *steps(target.name)
    found = lookup_in(visit.context, provider).definitions(Name(tuple(qualifiers), last))
    return list(islice(found, SHOWN)), shown | {"home": visit.urls_of(provider.label)}
