"""`/llms.txt`, the index of llmstxt.org, and the documents' text that it links to."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.entries import Filters
from sourcebook_service.auth.origins import is_forwarded_from_afar
from sourcebook_service.settings.addresses import is_local
from sourcebook_service.tools.docs.addresses import document_address, document_at
from sourcebook_service.tools.tool import Context
from sourcebook_service.tools.toolbox import Toolbox

# A browser must not take a document that holds HTML for a page of this site.
HEADERS = {"X-Content-Type-Options": "nosniff"}
LINK_SYNTAX = re.compile(r"[\\\[\]<]")


def routes(toolbox: Toolbox) -> list[BaseRoute]:
    async def respond(work: Callable[[Context], str]) -> Response:
        try:
            return PlainTextResponse(await toolbox.run("llms.txt", work), headers=HEADERS)
        except SourcebookError as error:
            return PlainTextResponse(
                f"Error: {error}\n", 404 if isinstance(error, NotFound) else 503, HEADERS
            )

    async def index(request: Request) -> Response:
        path = quote(request.scope.get("root_path", "")) + "/llms/"
        # A proxy that does not pass `Host` on leaves the public name unknown.
        is_hidden = is_local(request.url.hostname or "") and is_forwarded_from_afar(request.scope)
        base = path if is_hidden else str(request.base_url.replace(path=path))
        return await respond(lambda context: _index(context, base))

    async def text(request: Request) -> Response:
        return await respond(lambda context: document_at(context, request.path_params["address"]).text)

    return [Route("/llms.txt", index), Route("/llms/{address:path}", text)]


def _index(context: Context, base: str) -> str:
    bundles = context.projects.bundles
    labels = ", ".join(bundle.label for bundle in bundles)
    title = bundles[0].manifest.name if len(bundles) == 1 else "Sourcebook"
    about = f"The documentation of {labels}." if bundles else "No project is loaded."
    sections = (section for bundle in bundles for section in _sections(bundle, base, len(bundles) > 1))
    return "\n\n".join([f"# {_inline(title)}", f"> {_inline(about)}", *sections]) + "\n"


def _sections(bundle: Bundle, base: str, labelled: bool) -> Iterator[str]:
    bundle.notice_changes()
    for category, entries in groupby(bundle.docs.select(Filters()), lambda entry: entry.category):
        lines = [f"## {_inline(f'{bundle.label}: {category}' if labelled else category)}", ""]
        for entry in entries:
            link = f"- [{_inline(entry.title or entry.id)}]({base}{document_address(bundle, entry.id)})"
            lines.append(f"{link}: {_inline(entry.summary)}" if entry.summary else link)
        yield "\n".join(lines)


def _inline(text: str) -> str:
    """One line that can start no link of its own."""
    return LINK_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))
