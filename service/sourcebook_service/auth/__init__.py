"""The door in front of every route: origins and hosts, CORS, keys, the rate limit and `helpagent.disable`."""

import hashlib
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sourcebook_service.auth.keys import COOKIE, COOKIE_SECONDS, Keys, cookie_value
from sourcebook_service.auth.origins import is_forwarded_from_afar, objection, shares_with
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.model import Settings

SIGN_IN = "/help/signin"
SIGN_OUT = "/help/signout"
STATIC_FILES = "/help/static/"
HELP_DATA = "/help/api/"
TOOL_ROUTES = ("/mcp/", "/api/mcp/", "/v1/mcp/", "/llms.txt/", "/llms/", HELP_DATA)
NEEDS_KEY = (
    "A valid API key is needed. Send it as `Authorization: Bearer KEY`, `x-api-key` or a Basic password."
)
MAX_CALLERS = 10_000

Headers = Mapping[bytes, bytes]
RefusalPage = Callable[[Request, int, str], Response]


class RateLimiter:
    """A token bucket for each caller, in bounded memory. For one event loop."""

    def __init__(self) -> None:
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def admit(self, caller: object, per_minute: int, now: float) -> float:
        """Counts one request and returns 0, or else the seconds until there is room for it."""
        left, then = self._buckets.pop(caller, (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        admitted = left >= 1
        self._buckets[caller] = left - admitted, now
        if len(self._buckets) > MAX_CALLERS:
            self._buckets.popitem(last=False)
        return 0 if admitted else (1 - left) * 60 / per_minute


class _Policy:
    """What follows from one version of the settings, worked out once."""

    def __init__(self, live: LiveConfig) -> None:
        self.settings = live.settings
        self.remedy = live.remedy
        self.keys = Keys(self.settings.api_keys)
        self.objection = lru_cache(64)(partial(objection, live, self.settings))


class Guard:
    def __init__(self, app: ASGIApp, live: LiveConfig, page: RefusalPage | None = None) -> None:
        self._app = app
        self._page = page
        self._live = live
        self._policy = _Policy(live)
        self._limiter = RateLimiter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if self._policy.settings is not self._live.settings:
            self._policy = _Policy(self._live)
        policy = self._policy
        headers = dict(scope["headers"])
        origin = headers[b"origin"].decode("latin-1") if b"origin" in headers else None
        host = headers.get(b"host", b"").decode("latin-1")
        answer: ASGIApp | None = None
        if reason := policy.objection((scope.get("server") or [""])[0], host, origin):
            answer = self._refuse(scope, headers, 403, reason)
        elif policy.remedy and is_forwarded_from_afar(scope) and _route_path(scope) != "/healthz/":
            reason = f"A proxy forwards other machines' requests here, so {policy.remedy}"
            answer = self._refuse(scope, headers, 403, reason)
        elif origin and shares_with(policy.settings, origin):
            send = partial(_send_shared, send, origin)
            if scope["method"] == "OPTIONS" and b"access-control-request-method" in headers:
                answer = _preflight(headers)
        await (answer or self._turn_away(scope, headers, policy) or self._app)(scope, receive, send)

    def _turn_away(self, scope: Scope, headers: Headers, policy: _Policy) -> Response | None:
        settings = policy.settings
        if not (settings.api_keys or settings.rate_limit or settings.helpagent.disable):
            return None
        path = _route_path(scope)
        is_leaving = path == f"{SIGN_OUT}/" and scope["method"] == "POST"
        if path == "/healthz/" or path.startswith(STATIC_FILES) or is_leaving:
            return None
        key = policy.keys.presented(headers) if settings.api_keys else None
        if settings.rate_limit:
            caller = key or (scope.get("client") or [""])[0]
            if wait := math.ceil(self._limiter.admit(caller, settings.rate_limit, time.monotonic())):
                message = (
                    f"The rateLimit of {settings.rate_limit} requests a minute is used up. Wait {wait} s."
                )
                refusal = self._refuse(scope, headers, 429, message)
                refusal.headers["Retry-After"] = str(wait)
                return refusal
        if path == f"{SIGN_IN}/":
            return None
        if settings.api_keys and not key:
            return _ask_for_key(scope, headers, path)
        if settings.helpagent.disable:
            if path.startswith(TOOL_ROUTES):
                return _refusal(404, "Not found: helpagent.disable is set.")
            if path.startswith("/help/"):
                return RedirectResponse(f"{_prefix(scope)}/", 302)
        return None

    def _refuse(self, scope: Scope, headers: Headers, status: int, message: str) -> Response:
        if self._page and _wants_page(headers, _route_path(scope)):
            return self._page(Request(scope), status, message)
        return _refusal(status, message)


def sign_in(settings: Settings, key: str, request: Request, response: Response) -> bool:
    """If `key` is one of `apiKeys`, gives `response` a cookie that stands in for it."""
    if digest := Keys(settings.api_keys).find(key.strip().encode(errors="replace")):
        _set_cookie(request, response, cookie_value(digest), COOKIE_SECONDS)
    return bool(digest)


def sign_out(request: Request, response: Response) -> None:
    _set_cookie(request, response, "", 0)


def session_of(request: Request) -> str:
    """Tells one sign-in from another, so that what a browser keeps for one is not shown to the next."""
    presented = request.cookies.get(COOKIE), *map(request.headers.get, ("authorization", "x-api-key"))
    return hashlib.blake2s(repr(presented).encode(), digest_size=4).hexdigest()


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    path = _prefix(request.scope) or "/"
    response.set_cookie(COOKIE, value, seconds, path=path, secure=secure, httponly=True, samesite="strict")


def _prefix(scope: Scope) -> str:
    return quote(scope.get("root_path", "").rstrip("/"))


def _route_path(scope: Scope) -> str:
    """The path below the mount, as Starlette's router finds it, with one final slash."""
    path: str = scope["path"].rstrip("/") + "/"
    root = scope.get("root_path")
    return path[len(root) :] if root and path.startswith(f"{root}/") else path


def _wants_page(headers: Headers, path: str) -> bool:
    is_page = path == "/" or (path.startswith("/help/") and not path.startswith(HELP_DATA))
    return is_page and b"text/html" in headers.get(b"accept", b"")


def _ask_for_key(scope: Scope, headers: Headers, path: str) -> Response:
    if scope["method"] == "GET" and _wants_page(headers, path):
        query = scope["query_string"].decode("latin-1")
        wanted = _prefix(scope) + quote(path[:-1] or "/") + (f"?{query}" if query else "")
        return RedirectResponse(f"{_prefix(scope)}{SIGN_IN}?{urlencode({'next': wanted})}", 302)
    return _refusal(401, NEEDS_KEY, {"WWW-Authenticate": 'Bearer realm="Sourcebook"'})


def _refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)


def _preflight(headers: Headers) -> Response:
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST, DELETE",
        # `Mcp-Param-*` is open-ended, and `*` would not cover `Authorization`.
        "Access-Control-Allow-Headers": headers.get(b"access-control-request-headers", b"").decode("latin-1"),
        "Access-Control-Max-Age": "600",
    }
    return Response(status_code=204, headers=allowed)


async def _send_shared(send: Send, origin: str, message: Message) -> None:
    if message["type"] == "http.response.start":
        # A copy, since a route may send the same list of headers to every caller.
        headers = MutableHeaders(raw=list(message.get("headers", ())))
        headers["Access-Control-Allow-Origin"] = origin
        headers["Access-Control-Expose-Headers"] = "Retry-After, WWW-Authenticate"
        headers.add_vary_header("Origin")
        message = {**message, "headers": headers.raw}
    await send(message)
