"""The ASGI application: every route, behind one guard."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service import web
from sourcebook_service.auth import Guard
from sourcebook_service.http import rest
from sourcebook_service.http.metrics import Metrics
from sourcebook_service.mcp import http as mcp_http
from sourcebook_service.service import Service
from sourcebook_service.web.responses import refusal_page

StrPath = str | os.PathLike[str]

PATH_PREFIX = re.compile(rb"((?:/[\w~-][\w.~-]*)+)/?")


def create_app(
    index: StrPath | Sequence[StrPath] = (),
    config: StrPath | None = None,
    app_config: Callable[[], object] | None = None,
) -> ASGIApp:
    """An application to mount under any prefix.

    `index` and `config` are as `--index` and `--config`. `app_config` returns the host's live
    configuration, which `config__get_config` redacts and serves.
    """
    indexes = [index] if isinstance(index, str | os.PathLike) else index
    return application(
        Service(indexes, config=None if config is None else Path(config), app_config=app_config)
    )


def application(service: Service) -> ASGIApp:
    metrics = Metrics()
    service.toolbox.observers.append(metrics.observe)
    service.warm_up()

    async def health(request: Request) -> Response:
        ready = _is_ready(service)
        return JSONResponse({"status": "ok" if ready else "unavailable"}, 200 if ready else 503)

    async def figures(request: Request) -> Response:
        return Response(metrics.exposition(), media_type="text/plain; version=0.0.4")

    routes = [
        *mcp_http.routes(service),
        *rest.routes(service),
        Route("/healthz", health),
        Route("/metrics", figures),
        *web.routes(service),
    ]
    router = Router(routes, redirect_slashes=False, lifespan=lambda _: service.running())
    return _under_forwarded_prefix(Guard(router, service.config, refusal_page))


def _under_forwarded_prefix(app: ASGIApp) -> ASGIApp:
    """Puts back the path prefix that a proxy stripped, so that links lead through the proxy."""

    async def prefixed(scope: Scope, receive: Receive, send: Send) -> None:
        for name, value in scope.get("headers", ()):
            if name == b"x-forwarded-prefix" and (found := PATH_PREFIX.fullmatch(value)):
                prefix = found[1].decode()
                scope = {**scope, **{key: prefix + scope.get(key, "") for key in ("root_path", "path")}}
        await app(scope, receive, send)

    return prefixed


def _is_ready(service: Service) -> bool:
    bundles = service.projects.bundles
    try:
        for bundle in bundles:
            bundle.notice_changes()
    except SourcebookError:
        return False
    return bool(bundles or service.gateway or service.projects.is_live)
