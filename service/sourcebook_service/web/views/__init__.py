"""One module for each part of the site. Each gives its pages and its data routes from `routes(site)`."""

from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from sourcebook_indexer.base.errors import NotFound
from sourcebook_service.service import Service
from sourcebook_service.web import assets
from sourcebook_service.web.site import HelpSite, Visit
from sourcebook_service.web.views import (
    ask,
    changes,
    code_search,
    console,
    home,
    peek,
    reader,
    search,
    sign_in,
    source,
)


def all_routes(service: Service) -> list[BaseRoute]:
    site = HelpSite(service)
    parts = search, home, reader, source, peek, code_search, changes, console, ask, sign_in
    return [
        *(route for part in parts for route in part.routes(site)),
        # No key is asked for here, so nothing under it may reach a page.
        Route("/help/static{rest:path}", assets.serve),
        Route("/help/{rest:path}", site.page(_elsewhere)),
    ]


def _elsewhere(visit: Visit) -> Response:
    rest, query = visit.request.path_params["rest"], visit.request.url.query
    if rest == "docs" or not rest or rest.endswith("/"):
        view = "" if rest == "docs" else rest.rstrip("/")
        return RedirectResponse(visit.urls.of("").help(view) + (f"?{query}" if query else ""))
    raise NotFound("there is no page at this address.")
