"""Opens the SDK's HTTP transports, and passes what they overhear to `Failures`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from sourcebook_service.gateway.entries import Entry
from sourcebook_service.gateway.failures import Failures

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

MAX_EVENT_BYTES = 64 * 1024 * 1024


@asynccontextmanager
async def http_transport(entry: Entry, failures: Failures) -> AsyncIterator["TransportStreams"]:
    async with (
        _http_client(entry, failures, "POST") as client,
        streamable_http_client(
            entry.url, http_client=client, max_sse_event_size=MAX_EVENT_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


@asynccontextmanager
async def sse_transport(entry: Entry, failures: Failures) -> AsyncIterator["TransportStreams"]:
    def client(*_: object, **__: object) -> httpx2.AsyncClient:
        return _http_client(entry, failures, "GET", "POST")

    async with sse_client(
        entry.url, httpx_client_factory=client, max_sse_event_size=MAX_EVENT_BYTES
    ) as streams:
        yield streams


def _http_client(entry: Entry, failures: Failures, *watched_methods: str) -> httpx2.AsyncClient:
    async def note(response: httpx2.Response) -> None:
        if response.request.method in watched_methods:
            failures.status = response.status_code if response.is_error else 0

    # Each request has its own deadline, and a stream may rightly stay silent.
    timeout = httpx2.Timeout(entry.timeout, read=None)
    return httpx2.AsyncClient(headers=entry.headers, timeout=timeout, event_hooks={"response": [note]})
