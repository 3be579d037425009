"""Answers MCP requests of both eras, for every transport. Nothing is kept from one to the next."""

import logging
from collections.abc import Awaitable, Callable

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import NotFound, SourcebookError, listed, quoted
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.mcp import resources
from sourcebook_service.mcp.cursors import first_key, page
from sourcebook_service.mcp.messages import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    LEGACY_VERSIONS,
    METHOD_NOT_FOUND,
    MODERN_VERSION,
    SERVER_INFO_KEY,
    STDIO_VERSIONS,
    Json,
    RpcError,
    RpcRequest,
)
from sourcebook_service.service import Service
from sourcebook_service.tools.toolbox import UnknownTool

BLOCKS_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
"""The revisions that added a type of content."""
SERVER_INFO = {"name": "sourcebook", "version": __version__}
COMPLETE = {"resultType": "complete", "_meta": {SERVER_INFO_KEY: SERVER_INFO}}
TTL_MS = 60_000
"""Bundles and upstreams come and go, and a stateless server cannot announce it."""
UNSETTLED_TTL_MS = 1000
"""While an upstream's tools are still to come."""
NAMED_PROJECTS = 12

logger = logging.getLogger("sourcebook")


class Dispatcher:
    def __init__(self, service: Service, *, on_stdio: bool = False) -> None:
        self._service = service
        self._announces_changes = on_stdio and service.gateway is not None
        self._versions = STDIO_VERSIONS if on_stdio else LEGACY_VERSIONS
        shared: dict[str, Callable[[RpcRequest], Awaitable[Json]]] = {
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "resources/list": self._list_resources,
            "resources/templates/list": self._list_templates,
            "resources/read": self._read_resource,
        }
        self._modern = shared | {"server/discover": self._discover}
        self._legacy = shared | {"initialize": self._initialize, "ping": self._ping}

    async def answer(self, request: RpcRequest) -> Json:
        """The response to a request whose version has been checked. Raises `RpcError`."""
        methods = self._modern if request.modern else self._legacy
        if request.method not in methods:
            message = f"unknown method {quoted(request.method)}. The methods are: {', '.join(methods)}."
            # An HTTP error ends a legacy client's whole session.
            raise RpcError(METHOD_NOT_FOUND, message, status=404 if request.modern else 200)
        try:
            result = await methods[request.method](request)
        except RpcError:
            raise
        except SourcebookError as error:
            raise RpcError(INTERNAL_ERROR, error) from None
        except Exception:
            logger.exception("%s failed", request.method)
            message = f"{request.method} failed unexpectedly. The server's log has the details."
            raise RpcError(INTERNAL_ERROR, message) from None
        return {"jsonrpc": "2.0", "id": request.id, "result": result | COMPLETE if request.modern else result}

    async def _discover(self, request: RpcRequest) -> Json:
        result = {
            "supportedVersions": [MODERN_VERSION],
            "capabilities": {"tools": {}, "resources": {}},
            "instructions": _instructions(self._service.projects),
        }
        return self._cacheable(request, result)

    async def _initialize(self, request: RpcRequest) -> Json:
        wanted = request.params.get("protocolVersion")
        tools = {"listChanged": True} if self._announces_changes else {}
        return {
            "protocolVersion": wanted if wanted in self._versions else LEGACY_VERSIONS[0],
            "capabilities": {"tools": tools, "resources": {}},
            "serverInfo": SERVER_INFO,
            "instructions": _instructions(self._service.projects),
        }

    async def _ping(self, request: RpcRequest) -> Json:
        return {}

    async def _list_tools(self, request: RpcRequest) -> Json:
        tools = (listing.definition for listing in self._service.toolbox.listings(on_mcp=True))
        result = page(
            "tools", tools if request.modern else map(_legacy_tool, tools), "name", first_key(request)
        )
        gateway = self._service.gateway
        return self._cacheable(
            request, result, UNSETTLED_TTL_MS if gateway and gateway.connecting else TTL_MS
        )

    async def _call_tool(self, request: RpcRequest) -> Json:
        arguments = request.params.get("arguments")
        if arguments is not None and not isinstance(arguments, dict):
            raise RpcError(INVALID_PARAMS, "params.arguments must be an object.")
        try:
            reply = await self._service.toolbox.call(request.text("name"), arguments or {})
        except UnknownTool as error:
            raise RpcError(INVALID_PARAMS, error) from None
        content = reply.content
        if not request.modern and request.legacy_version < max(BLOCKS_SINCE.values()):
            content = [_for_revision(block, request.legacy_version) for block in content]
        result: Json = {"content": content, "isError": reply.is_error}
        if reply.structured is not None and (request.modern or isinstance(reply.structured, dict)):
            result["structuredContent"] = reply.structured
        return result

    async def _list_resources(self, request: RpcRequest) -> Json:
        first = first_key(request)
        run = self._service.toolbox.run
        return self._cacheable(request, await run("resources", lambda c: resources.list_resources(c, first)))

    async def _list_templates(self, request: RpcRequest) -> Json:
        templates = page("resourceTemplates", [resources.TEMPLATE], "name", first_key(request))
        return self._cacheable(request, templates)

    async def _read_resource(self, request: RpcRequest) -> Json:
        uri = request.text("uri")
        run = self._service.toolbox.run
        try:
            return self._cacheable(request, await run("resources", lambda c: resources.read_resource(c, uri)))
        except NotFound as error:
            code = INVALID_PARAMS if request.modern else LEGACY_RESOURCE_NOT_FOUND
            raise RpcError(code, error, {"uri": uri}) from None

    def _cacheable(self, request: RpcRequest, result: Json, ttl_ms: int = TTL_MS) -> Json:
        if not request.modern:
            return result
        scope = "private" if self._service.config.settings.api_keys else "public"
        return result | {"ttlMs": ttl_ms, "cacheScope": scope}


def _legacy_tool(tool: Json) -> Json:
    """Legacy clients reject the whole list over one output schema that is not an object's."""
    if "outputSchema" in tool and tool["outputSchema"].get("type") != "object":
        return {key: value for key, value in tool.items() if key != "outputSchema"}
    return tool


def _for_revision(block: Json, version: str) -> Json:
    """A client refuses a whole result for one block of a type that it does not know."""
    if version >= BLOCKS_SINCE.get(block["type"], ""):
        return block
    text = f"{block['name']}: {block['uri']}" if "uri" in block else f"[{block['type']} left out]"
    return {"type": "text", "text": text}


def _instructions(projects: Projects) -> str:
    labels = [bundle.label for bundle in projects.bundles]
    named = listed(labels, NAMED_PROJECTS)
    choosing = " Set `project` to choose one; docs__list_projects lists them." if projects.several else ""
    if projects.is_live:
        named = "this project's dependencies, at the versions installed"
        choosing = " Set `project` to any installed package's name, or leave it out to cover the direct ones."
    elif not labels:
        return "No project is loaded, so the docs__ and code__ tools have nothing to answer from."
    return (
        f"The documentation and source code of {named}.{choosing} Prefer these tools to memory, which may "
        "be of another version. For usage, options and the API, start with docs__search_docs, then read a "
        "hit with docs__get_doc. For how or where something is implemented, use code__search. Give both your "
        "guesses at the project's own words in `also`. For a name that you know use code__symbols, for its "
        "uses code__references, and for exact text code__grep; then code__read. A reply that was cut ends "
        "with a notice in brackets that says how to go on."
    )
