"""Other MCP servers, whose tools are offered beside the built-in ones as `<server>__<tool>`."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sourcebook_service.gateway.entries import read_entries
from sourcebook_service.gateway.upstream import ServerStatus, Upstream
from sourcebook_service.tools.toolbox import Reply, ToolListing


class Gateway:
    def __init__(self, config_path: Path) -> None:
        self._upstreams = {entry.name: Upstream(entry, self._changed) for entry in read_entries(config_path)}
        self.has_stdio = any(upstream.entry.transport == "stdio" for upstream in self._connecting())
        self.on_change: Callable[[], None] | None = None
        """Hears when tools come or go."""

    @property
    def connecting(self) -> bool:
        return bool(self._connecting())

    def statuses(self) -> list[ServerStatus]:
        return [upstream.status() for upstream in self._upstreams.values()]

    def listings(self) -> list[ToolListing]:
        return [listing for upstream in self._upstreams.values() for listing in upstream.listings()]

    def serves(self, name: str) -> bool:
        server, separator, _ = name.partition("__")
        return bool(separator) and server in self._upstreams

    async def call(self, name: str, arguments: Mapping[str, object], *, on_mcp: bool) -> Reply:
        return await self._upstreams[name.partition("__")[0]].call(name, arguments, on_mcp=on_mcp)

    async def settle(self, seconds: float) -> None:
        """Waits that long at most for each upstream's first attempt to connect."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for upstream in self._connecting():
                    await upstream.settled.wait()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Connects in the background. On leaving, every child process has ended."""
        stopping = asyncio.Event()
        keeper = asyncio.create_task(self._keep_connected(stopping))
        try:
            yield
        finally:
            stopping.set()
            await asyncio.shield(keeper)

    async def _keep_connected(self, stopping: asyncio.Event) -> None:
        # The SDK takes longer to import than the whole service takes to start.
        session = await asyncio.to_thread(importlib.import_module, f"{__name__}.session")
        await session.keep_connected(self._connecting(), stopping)

    def _connecting(self) -> list[Upstream]:
        return [upstream for upstream in self._upstreams.values() if upstream.state == "connecting"]

    def _changed(self) -> None:
        if self.on_change:
            self.on_change()
