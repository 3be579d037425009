"""uvicorn's HTTP/1.1, with the limits that it lacks, and one system call for a short response."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
MAX_HELD_BYTES = 32 * 1024
STALL_SECONDS = 30
"""A request that is unfinished at two looks this far apart loses its connection."""


class Protocol(HttpToolsProtocol):
    _head: object = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _GatheredWrites(transport, self.loop)))
        self._look = self.loop.call_later(STALL_SECONDS, self._close_if_stalled, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._look.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                if self.cycle is None or self.cycle.scope is not self.scope:
                    self._count_head(len(data))
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = self._decline_upgrade() + data[upgrade.args[0] :] if self._should_upgrade() else b""
            except httptools.HttpParserError:
                self.send_400_response("This is not a valid HTTP/1.1 request.")
                return

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from starting a request whose body the parser is about to skip."""
        return self._get_upgrade() is not None

    def _decline_upgrade(self) -> bytes:
        """The head to parse again. Java's client and `curl --http2` offer HTTP/2 with ordinary requests."""
        start = b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        self.parser = httptools.HttpRequestParser(self)
        return b"\r\n".join([start, *headers, b"\r\n"])

    def _count_head(self, size: int) -> None:
        # The piece in which a head starts may hold earlier requests too.
        self._head_bytes = self._head_bytes + size if self._head is self.scope else 0
        self._head = self.scope
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response(f"The URL and headers are past the limit of {MAX_HEAD_BYTES:,} bytes.")

    def _close_if_stalled(self, earlier: object) -> None:
        cycle = self.cycle
        is_answering = self.pipeline or (cycle and not cycle.more_body and not cycle.response_complete)
        if self.scope is earlier and not is_answering and self.timeout_keep_alive_task is None:
            self.transport.close()
        else:
            self._look = self.loop.call_later(STALL_SECONDS, self._close_if_stalled, self.scope)


class _GatheredWrites:
    """Holds small writes back until the event loop's next turn.

    uvicorn writes a response's head and body apart. Joining them, and sending a turn's responses one after
    another, saves a fifth of a short answer's whole cost.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held += data
        if len(self._held) > MAX_HELD_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)
