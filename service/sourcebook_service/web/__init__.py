"""The home page and the Help page.

Views render Jinja templates from the tools' typed results. Scripts fetch more from `/help/api/*`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

    from sourcebook_service.service import Service


def routes(service: "Service") -> "list[BaseRoute]":
    # The rendering process imports this package too, and needs none of the server.
    from sourcebook_service.web.views import all_routes

    return all_routes(service)
