"""Signing in with an API key, and out again. The server keeps no session."""

import re
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from sourcebook_service import auth
from sourcebook_service.web import responses
from sourcebook_service.web.site import HelpSite, Visit, refusing
from sourcebook_service.web.urls import Urls

FORM_BYTES = 16_384


def routes(site: HelpSite) -> list[Route]:
    async def submit(request: Request) -> Response:
        key = dict(parse_qsl((await request.body()).decode(errors="replace"))).get("key", "")
        onward = RedirectResponse(_destination(request), 303)
        if auth.sign_in(site.service.config.settings, key, request, onward):
            return onward
        return await site.run(request, lambda visit: form(visit, refused=True))

    async def leave(request: Request) -> Response:
        response = RedirectResponse(Urls.under(request).help("signin"), 303)
        auth.sign_out(request, response)
        return response

    return [
        Route(auth.SIGN_IN, site.data(form)),
        Route(auth.SIGN_IN, refusing(submit), methods=["POST"], max_body_size=FORM_BYTES),
        Route("/help/api/session", Response(status_code=204), methods=["GET"]),
        Route(auth.SIGN_OUT, leave, methods=["POST"]),
    ]


def form(visit: Visit, *, refused: bool = False) -> Response:
    """Anyone may see it, so it is given nothing about the projects."""
    request, destination = visit.request, _destination(visit.request)
    if not visit.settings.api_keys:
        return RedirectResponse(destination, 303)
    return responses.html(
        "sign_in", 403 if refused else 200, urls=Urls.under(request), refused=refused, destination=destination
    )


def _destination(request: Request) -> str:
    """Only a page of this site; a browser reads `//host` and `/\\host` as another."""
    wanted, prefix = request.query_params.get("next", ""), Urls.under(request).prefix
    is_ours = re.fullmatch(r"/(help([/?][!-~]*)?|\?[!-~]*)?", wanted.removeprefix(prefix))
    return wanted if is_ours and wanted.startswith(prefix) else f"{prefix}/"
