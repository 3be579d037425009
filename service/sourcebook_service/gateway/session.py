"""One connection to an upstream, from its handshake to its end."""

import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, NoReturn

import anyio
import httpx2
from mcp import Client
from mcp.client._transport import TransportStreams
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError
from mcp.shared.message import SessionMessage
from mcp_types import Implementation, ToolListChangedNotification
from pydantic import ValidationError

from sourcebook_indexer import __version__
from sourcebook_indexer.errors import SourcebookError
from sourcebook_service.gateway.entries import Entry
from sourcebook_service.gateway.scrubber import Scrubber
from sourcebook_service.gateway.transports import Evidence
from sourcebook_service.gateway.upstream import Upstream
from sourcebook_service.tools.toolbox import Reply

Opener = Callable[[Entry, Evidence], AbstractAsyncContextManager[TransportStreams]]

RELIST_SECONDS = 15
"""Listing again finds new tools, and a server that died in silence."""
RELIST_PAUSE_SECONDS = 0.2
MAX_TOOLS = 10_000
MAX_REASON_CHARACTERS = 400
TOOL_FIELDS = {"name", "title", "description", "input_schema", "output_schema", "annotations", "icons"}
AS_JSON: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude_none": True}


class Session:
    """The SDK needs a connection to be opened and closed by one task: the one in `run`."""

    def __init__(self, upstream: Upstream, opener: Opener, mode: str) -> None:
        self._upstream = upstream
        self._entry = upstream.entry
        self._scrub = Scrubber(upstream.entry)
        self._doubt = anyio.Event()
        self.evidence = Evidence()
        self.was_connected = False
        self._client = Client(
            self._watched(opener),
            mode=mode,
            client_info=Implementation(name="sourcebook", version=__version__),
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
            return self._reason(error)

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
    async def _watched(self, opener: Opener) -> AsyncIterator[TransportStreams]:
        """The SDK tells of a closed stream only at the next request, so this prompts one."""
        sender, receiver = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            self._doubt.set()

        async with (
            opener(self._entry, self.evidence) as (incoming, outgoing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay)
            yield receiver, outgoing
            tasks.cancel_scope.cancel()

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._doubt.set()

    async def _list_tools(self) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = []
        cursor = None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            tools += (tool.model_dump(include=TOOL_FIELDS, **AS_JSON) for tool in page.tools)
            if len(tools) > MAX_TOOLS:
                raise SourcebookError(f"it lists more than the limit of {MAX_TOOLS:,} tools")
            if page.next_cursor in (None, cursor) or not (page.tools or page.next_cursor):
                return tools
            cursor = page.next_cursor

    async def _call(self, tool: str, arguments: Mapping[str, object]) -> Reply:
        try:
            with anyio.fail_after(self._entry.timeout):
                result = await self._client.call_tool(tool, dict(arguments))
        except Exception as error:
            if not isinstance(error, TimeoutError):
                self._doubt.set()
            return Reply.error(f"the call to {self._entry.name} failed: {self._reason(error)}")
        content = [block.model_dump(**AS_JSON) for block in result.content]
        if not result.is_error:
            return Reply(content, structured=result.structured_content)
        texts = (block | {"text": self._scrub(block["text"])} for block in content if block["type"] == "text")
        return Reply(list(texts), is_error=True)

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, TimeoutError | RequestTimeoutError | httpx2.TimeoutException):
            return f'no answer within {self._entry.timeout:g} s. Raise its "timeout" if it needs longer.'
        if status := self.evidence.status:
            advice = ' Check its "headers".' if status in (401, 403) else ""
            return f"it answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}.{advice}"
        if isinstance(error, ConnectionClosedError):
            ended = "its process ended." if self._entry.transport == "stdio" else "it closed the connection."
            return (
                f"{ended} It said: {self._quote(self.evidence.complaint)}"
                if self.evidence.complaint
                else ended
            )
        if isinstance(error, OSError) and self._entry.transport == "stdio":
            command = self._quote(self._entry.command)
            return f'cannot start {command}: {error.strerror}. Check its "command" and "cwd".'
        if isinstance(error, httpx2.RequestError):
            return f"cannot reach its URL: {self._quote(str(error) or type(error).__name__)}"
        if isinstance(error, ValidationError):
            # Pydantic's message quotes shortened values, which no scrubber would recognise.
            return f"its answer is not valid MCP: {self._quote(error.errors()[0]['msg'])}"
        return self._quote(str(error) or type(error).__name__)

    def _quote(self, text: str) -> str:
        return self._scrub(text)[:MAX_REASON_CHARACTERS]
