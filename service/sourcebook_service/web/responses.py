"""Pages, fragments and refusals, each with the headers that keep other people's text inert."""

from collections.abc import Iterable
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from sourcebook_indexer.base.errors import DamagedBundle, NotFound, SourcebookError, counted
from sourcebook_service.exchange import JsonResponse
from sourcebook_service.web import assets
from sourcebook_service.web.render.model import is_entry
from sourcebook_service.web.urls import Urls

if TYPE_CHECKING:
    from jinja2 import Environment

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'self'; "
    "require-trusted-types-for 'script'; trusted-types server"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
BEHIND_A_KEY = {"Cache-Control": "no-store"}
"""Back shows a page from the cache without asking, even after signing out."""


def html(template: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(_environment().get_template(f"{template}.html").render(values), status, HEADERS)


def refusal(error: SourcebookError) -> Response:
    return JsonResponse({"detail": sentence(error)}, status_of(error), HEADERS)


def refusal_page(request: Request, status: int, message: str) -> Response:
    """Anyone may see it, so it is given nothing about the projects."""
    return html("refusal", status, urls=Urls.under(request), message=message)


def status_of(error: SourcebookError) -> int:
    if isinstance(error, NotFound | DamagedBundle):
        return 404 if isinstance(error, NotFound) else 503
    return getattr(error, "status", 400)


def sentence(message: object) -> str:
    """Messages are written to follow "Error:"."""
    text = str(message)
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def marked_runs(text: str, spans: Iterable[tuple[int, int]]) -> list[tuple[str, bool]]:
    """`text` in runs, each with whether it lies in a span."""
    runs, done = [], 0
    for start, end in sorted(spans):
        if end > (start := max(start, done)):
            runs += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [*runs, (text[done:], False)]


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"counted": counted, "sentence": sentence, "marked_runs": marked_runs}
    # Jinja's own `groupby` sorts, which would lose the order of the matches.
    environment.filters["by_path"] = partial(groupby, key=attrgetter("path"))
    environment.tests["entry"] = is_entry
    environment.globals["asset"] = assets.address
    return environment
