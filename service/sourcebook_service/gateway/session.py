"""Keeps each upstream connected: one session after another, with growing pauses between them."""

import asyncio
import json
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

import anyio
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage
from mcp_types import METHOD_NOT_FOUND, Implementation, Tool, ToolListChangedNotification
from pydantic import ValidationError

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.gateway.entries import Entry
from sourcebook_service.gateway.failures import Failures
from sourcebook_service.gateway.transports import child_transport, http_transport, sse_transport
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
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30

WAYS: dict[str, list[tuple[Opener, str]]] = {
    # Some older servers exit, or fall silent, when their first message is not `initialize`.
    "stdio": [(child_transport, "auto"), (child_transport, "legacy")],
    # Clients' files seldom say which of the two HTTP transports a URL has.
    "streamable-http": [(http_transport, "auto"), (sse_transport, "legacy")],
    "sse": [(sse_transport, "legacy")],
}
"""The transports and handshakes to try, in order."""


async def keep_connected(upstreams: Sequence[Upstream], stopping: asyncio.Event) -> None:
    # The SDK logs URLs and whatever a server sent. Each failure is reported here instead, scrubbed.
    for name in ("mcp", "client", "httpx2"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # Only anyio's cancellation lets a child be ended gently.
    async with anyio.create_task_group() as tasks:
        for upstream in upstreams:
            tasks.start_soon(_keep, upstream)
        await stopping.wait()
        tasks.cancel_scope.cancel()


async def _keep(upstream: Upstream) -> None:
    pause = FIRST_PAUSE_SECONDS
    while True:
        started = time.monotonic()
        await _connect(upstream)
        if time.monotonic() - started > LONGEST_PAUSE_SECONDS:
            pause = FIRST_PAUSE_SECONDS
        await anyio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


async def _connect(upstream: Upstream) -> None:
    reasons = []
    for opener, mode in WAYS[upstream.entry.transport]:
        session = Session(upstream, opener, mode)
        started = time.monotonic()
        reasons.append(await session.run())
        if session.was_connected:
            upstream.failed(reasons[-1])
            return
        if time.monotonic() - started >= upstream.entry.timeout:
            # Waiting callers should not sit through a second time-out.
            upstream.failed(reasons[0])
    upstream.failed(reasons[0])


class Session:
    """The SDK needs a connection to be opened and closed by one task: the one in `run`."""

    def __init__(self, upstream: Upstream, opener: Opener, mode: str) -> None:
        self._upstream = upstream
        self._entry = upstream.entry
        self._failures = Failures(upstream.entry)
        self._needs_check = anyio.Event()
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
                await self._needs_check.wait()
            self._needs_check = anyio.Event()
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
                    if isinstance(message, SessionMessage):
                        _mend_listing(getattr(message.message, "result", None))
                    await sender.send(message)
            self._needs_check.set()

        async with (
            opener(self._entry, self._failures) as (incoming, outgoing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay)
            yield receiver, outgoing
            tasks.cancel_scope.cancel()

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._needs_check.set()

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
                self._needs_check.set()
            return Reply.error(f"the call to {self._entry.name} failed: {self._failures.explain(error)}")
        content = [block.model_dump(**AS_JSON) for block in result.content]
        if not result.is_error:
            hide = self._failures.without_credentials
            return Reply(hide(content), structured=hide(result.structured_content))
        texts = [block["text"] for block in content if block["type"] == "text"]
        if not texts and result.structured_content is not None:
            texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return Reply([{"type": "text", "text": self._failures.scrub(text)} for text in texts], is_error=True)


def _mend_listing(result: object) -> None:
    """The SDK refuses a whole list for one careless tool, such as one whose `inputSchema` is `{}`."""
    if not isinstance(result, dict) or not isinstance(result.get("tools"), list):
        return
    usable = []
    for tool in result["tools"]:
        with suppress(AttributeError, TypeError, ValidationError):
            tool["inputSchema"] = (tool.get("inputSchema") or {}) | {"type": "object"}
            if "type" not in (tool.get("outputSchema") or {}):
                tool.pop("outputSchema", None)
            Tool.model_validate(tool, by_name=False)
            usable.append(tool)
    result["tools"] = usable
