"""MCP over Streamable HTTP: one POST, one JSON reply, no session."""

from base64 import b64decode

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from sourcebook_indexer.base.errors import quoted
from sourcebook_service.exchange import CLIENT_GONE, JsonResponse, read_json, while_connected
from sourcebook_service.mcp.dispatcher import Dispatcher
from sourcebook_service.mcp.messages import (
    CAPABILITIES_KEY,
    HEADER_MISMATCH,
    INVALID_REQUEST,
    LEGACY_VERSIONS,
    MODERN_VERSION,
    PARSE_ERROR,
    VERSION_KEY,
    RpcError,
    RpcRequest,
    read_request,
    unsupported_version,
)
from sourcebook_service.service import Service
from sourcebook_service.wire import UnreadableJson

NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
"""The parameter that `Mcp-Name` repeats."""
PROTOCOL_HEADERS = {b"accept", b"mcp-protocol-version", b"mcp-method", b"mcp-name"}

Headers = dict[bytes, bytes]


def routes(service: Service) -> list[BaseRoute]:
    dispatcher = Dispatcher(service)
    both_eras, modern_only = Endpoint(dispatcher, legacy=True), Endpoint(dispatcher, legacy=False)
    # Clients drop the body or the key when they follow a redirect, so a final slash is served as it is.
    return [
        Route(path + slash, endpoint)
        for slash in ("", "/")
        for path, endpoint in (("/mcp", both_eras), ("/api/mcp", modern_only))
    ]


class Endpoint:
    """Plain ASGI, since Starlette's request wrapper would cost as much as a search."""

    def __init__(self, dispatcher: Dispatcher, *, legacy: bool) -> None:
        self._dispatcher = dispatcher
        self._legacy = legacy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(scope, receive)
        await response(scope, receive, send)

    async def _respond(self, scope: Scope, receive: Receive) -> Response:
        if scope["method"] != "POST":
            refusal = RpcError(INVALID_REQUEST, "this endpoint has no streams or sessions. Send a POST.")
            return JsonResponse(refusal.answer(), 405, {"Allow": "POST"})
        try:
            message = await read_json(receive)
        except UnreadableJson as error:
            return JsonResponse(RpcError(PARSE_ERROR, error).answer(), error.status)
        try:
            request = read_request(message)
            if request.id is None:
                return Response(status_code=202)
            self._admit(request, scope)
            return JsonResponse(await while_connected(receive, self._dispatcher.answer(request)))
        except RpcError as error:
            return JsonResponse(error.answer(message), error.status)
        except ClientDisconnect:
            return Response(status_code=CLIENT_GONE)

    def _admit(self, request: RpcRequest, scope: Scope) -> None:
        """Settles the request's era, and refuses it if it breaks that era's rules."""
        headers = _protocol_headers(scope["headers"])
        version = headers.get(b"mcp-protocol-version", b"").decode("latin-1")
        if self._legacy and not request.modern and (not version or version in LEGACY_VERSIONS):
            request.legacy_version = version or request.legacy_version
            return
        older_clients = "" if self._legacy else f"{scope.get('root_path', '')}/mcp"
        if VERSION_KEY not in request.meta:
            if not version and request.method == "initialize":
                version = str(request.params.get("protocolVersion", LEGACY_VERSIONS[-1]))
            if version and version != MODERN_VERSION:
                raise unsupported_version(version, older_clients)
            # Every real client accepts streams. A call typed by hand may leave `_meta` out.
            if "_meta" not in request.params and b"text/event-stream" not in headers.get(b"accept", b""):
                request.meta = {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: {}}
        request.modern = True
        request.check_meta()
        _check_headers(request, headers)
        request.check_version(older_clients)


def _protocol_headers(pairs: list[tuple[bytes, bytes]]) -> Headers:
    """A repeated header counts whole, so that a proxy and this server cannot each believe another copy."""
    values: dict[bytes, list[bytes]] = {}
    for name, value in pairs:
        if name in PROTOCOL_HEADERS:
            values.setdefault(name, []).append(value.strip(b" \t"))
    return {name: b", ".join(copies) for name, copies in values.items()}


def _check_headers(request: RpcRequest, headers: Headers) -> None:
    _check_header("Mcp-Protocol-Version", headers.get(b"mcp-protocol-version"), request.meta[VERSION_KEY])
    _check_header("Mcp-Method", headers.get(b"mcp-method"), request.method)
    if request.method in NAMED_BY:
        _check_header("Mcp-Name", _decoded(headers.get(b"mcp-name")), request.text(NAMED_BY[request.method]))


def _check_header(name: str, value: bytes | None, expected: str) -> None:
    if value != expected.encode():
        fault = "is missing" if value is None else "does not match the body"
        raise RpcError(
            HEADER_MISMATCH, f"the {name} header {fault}. Set it to {quoted(expected)}.", status=400
        )


def _decoded(value: bytes | None) -> bytes | None:
    if not (value and value.startswith(b"=?base64?") and value.endswith(b"?=")):
        return value
    try:
        return b64decode(value[len(b"=?base64?") : -len(b"?=")], validate=True)
    except ValueError:
        raise RpcError(HEADER_MISMATCH, "the Mcp-Name header is not valid Base64.", status=400) from None
