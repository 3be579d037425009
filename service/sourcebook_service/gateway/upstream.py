"""One upstream server as callers see it: its state, its tools, and calls to them."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal

import msgspec

from sourcebook_indexer.base.errors import did_you_mean, quoted
from sourcebook_service.gateway.entries import Entry
from sourcebook_service.tools.toolbox import Reply, ToolListing, UnknownTool

State = Literal["disconnected", "connecting", "connected", "error"]
Caller = Callable[[str, Mapping[str, object]], Awaitable[Reply]]

MAX_NAME_CHARACTERS = 128
"""MCP's limit for the name of a tool."""

logger = logging.getLogger("sourcebook")


class ServerStatus(msgspec.Struct, frozen=True):
    name: str
    state: State
    transport: str
    tools_count: int
    error: str | None = None


class Upstream:
    """Only the first attempt is `connecting`. Retries stay in `error`, so the reason stays in sight."""

    def __init__(self, entry: Entry, on_change: Callable[[], None]) -> None:
        self.entry = entry
        self.state: State = "connecting" if entry.enabled else "disconnected"
        self.settled = asyncio.Event()
        self._on_change = on_change
        self._error: str | None = None
        self._caller: Caller | None = None
        self._tools: dict[str, ToolListing] = {}
        """The last that it listed, kept while it is down."""
        self._own_names: dict[str, str] = {}
        if entry.enabled and entry.problem:
            self.failed(entry.problem)

    def status(self) -> ServerStatus:
        return ServerStatus(
            self.entry.name, self.state, self.entry.transport, len(self.listings()), self._error
        )

    def listings(self) -> list[ToolListing]:
        return list(self._tools.values()) if self._caller else []

    def connected(self, caller: Caller, tools: Sequence[dict[str, Any]]) -> None:
        before = self.listings()
        listings = (self._listing(tool) for tool in tools)
        self._tools = {listing.definition["name"]: listing for listing in listings}
        self._own_names = {self._prefixed(tool["name"]): tool["name"] for tool in tools}
        if self.state != "connected":
            logger.info("Upstream %s is connected, with %d tools", self.entry.name, len(self._tools))
        self.state, self._caller, self._error = "connected", caller, None
        self.settled.set()
        if self.listings() != before:
            self._on_change()

    def failed(self, reason: str) -> None:
        had_tools = bool(self.listings())
        if reason != self._error:
            logger.warning("Upstream %s is down: %s", self.entry.name, reason)
        self.state, self._caller, self._error = "error", None, reason
        self.settled.set()
        if had_tools:
            self._on_change()

    async def call(self, name: str, arguments: Mapping[str, object], *, on_mcp: bool) -> Reply:
        """Raises `UnknownTool` for a name that the upstream never listed, or that MCP may not call."""
        if self.state == "connecting":
            await self.settled.wait()
        listing = self._tools.get(name)
        if listing and on_mcp and not listing.on_mcp:
            raise UnknownTool(
                f"{name} may write, so it is offered only at /v1/mcp/execute. "
                f'To offer it here, set "allowWrites": true for {self.entry.name} in the --mcp-config file.'
            )
        if not self._caller:
            reason = self._error or "its entry in the --mcp-config file is not enabled."
            down = f"the server {self.entry.name} is down: {reason}"
            if listing:
                return Reply.error(down)
            raise UnknownTool(down)
        if not listing:
            offered = (known for known, tool in self._tools.items() if tool.on_mcp or not on_mcp)
            raise UnknownTool(f"unknown tool {quoted(name)}.{did_you_mean(name, offered)}")
        return await self._caller(self._own_names[name], arguments)

    def _prefixed(self, own_name: str) -> str:
        """A name that is too long ends in a digest, which keeps it apart and the same on every replica."""
        name = f"{self.entry.name}__{own_name}"
        if len(name) <= MAX_NAME_CHARACTERS:
            return name
        return f"{name[: MAX_NAME_CHARACTERS - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"

    def _listing(self, tool: dict[str, Any]) -> ToolListing:
        definition = tool | {
            "name": self._prefixed(tool["name"]),
            "inputSchema": _without_header_marks(tool["inputSchema"]),
        }
        read_only = tool.get("annotations", {}).get("readOnlyHint") is True
        return ToolListing(self.entry.name, definition, on_mcp=read_only or self.entry.allow_writes)


def _without_header_marks(schema: dict[str, Any]) -> dict[str, Any]:
    """Listing `x-mcp-header` would oblige our callers to send headers that only the upstream reads."""
    plain = {key: value for key, value in schema.items() if key != "x-mcp-header"}
    if isinstance(properties := schema.get("properties"), dict):
        plain["properties"] = {
            name: _without_header_marks(child) if isinstance(child, dict) else child
            for name, child in properties.items()
        }
    return plain
