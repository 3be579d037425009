"""The home page and the Help page."""

from html import escape
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

if TYPE_CHECKING:
    from sourcebook_service.service import Service


def routes(service: "Service") -> list[BaseRoute]:
    async def home(request: Request) -> Response:
        served = "".join(f"<li>{escape(bundle.label)}</li>" for bundle in service.projects.bundles)
        return HTMLResponse(f"<!doctype html><title>Sourcebook</title><h1>Sourcebook</h1><ul>{served}</ul>")

    return [Route("/", home)]
