"""One connection to an upstream, from its handshake to its end."""

import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

import anyio
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage
from mcp_types import METHOD_NOT_FOUND, Implementation, Tool, ToolListChangedNotification

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.gateway.entries import Entry
from sourcebook_service.gateway.failures import Failures
from sourcebook_service.gateway.upstream import Upstream
from sourcebook_service.tools.toolbox import Reply

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

Opener = Callable[[Entry, Failures], AbstractAsyncContextManager["TransportStreams"]]

RELIST_SECONDS = 15
"""Listing again finds new tools, and a server that died in silence."""
RELIST_PAUSE_SECONDS = 0.2
MAX_TOOLS = 10_000
IDENTITY = Implementation(name="sourcebook", version=__version__)
TOOL_FIELDS = {"name", "title", "description", "input_schema", "output_schema", "annotations", "icons"}
AS_JSON: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude_none": True}


class Session:
    """The SDK needs a connection to be opened and closed by one task: the one in `run`."""

    def __init__(self, upstream: Upstream, opener: Opener, mode: str) -> None:
        self._upstream = upstream
        self._entry = upstream.entry
        self._failures = Failures(upstream.entry)
        self._doubt = anyio.Event()
        self.was_connected = False
        self._client = Client(
            self._watched(opener),
            mode=mode,
            client_info=IDENTITY,
            message_handler=self._hear,
            validate_tool_results=False,
            cache=None,
        )

    async def run(self) -> str:
        """Serves calls until the connection fails, and returns why it did."""
        try:
            with anyio.fail_after(self._entry.timeout) as deadline:
                async with self._client:
                    tools = await self._list_tools()
                    deadline.deadline = math.inf
                    await self._stay_connected(tools)
        except Exception as error:
            return self._failures.explain(error)

    async def _stay_connected(self, tools: list[dict[str, Any]]) -> NoReturn:
        self.was_connected = True
        while True:
            self._upstream.connected(self._call, tools)
            with anyio.move_on_after(RELIST_SECONDS):
                await self._doubt.wait()
            self._doubt = anyio.Event()
            with anyio.fail_after(self._entry.timeout):
                tools = await self._list_tools()
            await anyio.sleep(RELIST_PAUSE_SECONDS)

    @asynccontextmanager
    async def _watched(self, opener: Opener) -> AsyncIterator["TransportStreams"]:
        """The SDK tells of a closed stream only at the next request, so this prompts one."""
        sender, receiver = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            self._doubt.set()

        async with (
            opener(self._entry, self._failures) as (incoming, outgoing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay)
            yield receiver, outgoing
            tasks.cancel_scope.cancel()

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._doubt.set()

    async def _list_tools(self) -> list[dict[str, Any]]:
        try:
            tools = [tool.model_dump(include=TOOL_FIELDS, **AS_JSON) for tool in await self._all_pages()]
        except MCPError as error:
            if error.code == METHOD_NOT_FOUND and not self._client.server_capabilities.tools:
                return []
            raise
        if self._client.server_info and self._client.server_info.name == IDENTITY.name:
            # A client's file may well name this very server, whose list would then grow without end.
            return [tool for tool in tools if self._entry.name not in tool["name"].split("__")[:-1]]
        return tools

    async def _all_pages(self) -> list[Tool]:
        tools: list[Tool] = []
        cursor = None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if len(tools) > MAX_TOOLS:
                raise SourcebookError(f"it lists more than the limit of {MAX_TOOLS:,} tools.")
            # Some servers answer every request with the same cursor.
            if page.next_cursor in (None, cursor):
                return tools
            cursor = page.next_cursor

    async def _call(self, tool: str, arguments: Mapping[str, object]) -> Reply:
        try:
            with anyio.fail_after(self._entry.timeout):
                result = await self._client.call_tool(tool, dict(arguments))
        except Exception as error:
            if not isinstance(error, TimeoutError):
                self._doubt.set()
            return Reply.error(f"the call to {self._entry.name} failed: {self._failures.explain(error)}")
        content = [block.model_dump(**AS_JSON) for block in result.content]
        if not result.is_error:
            return Reply(content, structured=result.structured_content)
        texts = (
            block | {"text": self._failures.scrub(block["text"])}
            for block in content
            if block["type"] == "text"
        )
        return Reply(list(texts), is_error=True)
