"""Keeps each upstream connected, with growing pauses between attempts."""

import asyncio
import logging
import time
from collections.abc import Sequence

import anyio

from sourcebook_service.gateway.child import child_transport
from sourcebook_service.gateway.session import Opener, Session
from sourcebook_service.gateway.transports import http_transport, sse_transport
from sourcebook_service.gateway.upstream import Upstream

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
