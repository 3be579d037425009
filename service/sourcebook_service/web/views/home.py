"""The home page: what is served, and how to connect a client."""

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_service.clients import CLIENTS, Target, snippet
from sourcebook_service.web.site import HelpSite, Visit
from sourcebook_service.web.urls import public_url


def routes(site: HelpSite) -> list[Route]:
    return [Route("/", site.page(home))]


def home(visit: Visit) -> Response:
    target = Target(url=public_url(visit.request, "/mcp"), needs_key=bool(visit.settings.api_keys))
    client = visit.get("client") if visit.get("client") in CLIENTS else next(iter(CLIENTS))
    return visit.page("home", clients=CLIENTS, client=client, snippet=snippet(client, target), mcp=target.url)
