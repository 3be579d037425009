"""The tools over plain HTTP, in the shape of oMLX's `/v1/mcp` API."""

from collections import Counter
from typing import Any

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from sourcebook_service.exchange import CLIENT_GONE, JsonResponse, read_json, while_connected
from sourcebook_service.gateway.upstream import ServerStatus
from sourcebook_service.http import llms
from sourcebook_service.service import Service
from sourcebook_service.tools.toolbox import Reply, UnknownTool
from sourcebook_service.wire import UnreadableJson


class Execution(msgspec.Struct, forbid_unknown_fields=True):
    tool_name: str
    arguments: dict[str, Any] | None = None


def routes(service: Service) -> list[BaseRoute]:
    api = RestApi(service)
    return [
        Route("/v1/mcp/execute", api.execute, methods=["POST"]),
        Route("/v1/mcp/tools", api.tools),
        Route("/v1/mcp/servers", api.servers),
        *llms.routes(service.toolbox),
    ]


class RestApi:
    def __init__(self, service: Service) -> None:
        self._toolbox = service.toolbox
        self._gateway = service.gateway

    async def tools(self, request: Request) -> Response:
        tools = [
            {
                "name": listing.definition["name"],
                "description": listing.definition.get("description", ""),
                "server": listing.server,
                "parameters": listing.definition["inputSchema"],
            }
            for listing in self._toolbox.listings(on_mcp=False)
        ]
        return JsonResponse({"tools": tools, "count": len(tools)})

    async def servers(self, request: Request) -> Response:
        counts = Counter(listing.server for listing in self._toolbox.builtin_listings())
        builtin = [ServerStatus(name, "connected", "builtin", count) for name, count in counts.items()]
        return JsonResponse({"servers": builtin + (self._gateway.statuses() if self._gateway else [])})

    async def execute(self, request: Request) -> Response:
        try:
            call = msgspec.convert(await read_json(request.receive), Execution)
        except UnreadableJson as error:
            return JsonResponse({"detail": str(error)}, error.status)
        except msgspec.ValidationError as error:
            return JsonResponse({"detail": f'{error}. Send {{"tool_name": "…", "arguments": {{…}}}}.'}, 422)
        try:
            work = self._toolbox.call(call.tool_name, call.arguments or {}, on_mcp=False)
            reply = await while_connected(request.receive, work)
        except ClientDisconnect:
            return Response(status_code=CLIENT_GONE)
        except UnknownTool as error:
            if not self._gateway:
                return JsonResponse({"detail": "MCP not configured. Start server with --mcp-config"}, 503)
            reply = Reply.error(error)
        return JsonResponse(
            {
                "tool_name": call.tool_name,
                "content": _content(reply),
                "is_error": reply.is_error,
                "error_message": _error_message(reply) if reply.is_error else None,
            }
        )


def _content(reply: Reply) -> object:
    if not reply.content and reply.structured is not None:
        return reply.structured
    return reply.text if all(block["type"] == "text" for block in reply.content) else reply.content


def _error_message(reply: Reply) -> str:
    return reply.text.removeprefix("Error: ") or "the tool failed and gave no reason."
