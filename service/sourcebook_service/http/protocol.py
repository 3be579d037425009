"""Stands between a connection and uvicorn, to add the limits that it lacks and to gather its writes."""

import asyncio
import re
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
MAX_HELD_BYTES = 32 * 1024
STALL_SECONDS = 30
"""A request that is unfinished at two looks this far apart loses its connection."""
LAST_UPGRADE_HEADER = re.compile(rb"(?is)(.*\n)upgrade:")


class Protocol(asyncio.Protocol):
    """Follows the requests with a parser of its own, and passes a head on only when it is whole."""

    def __init__(self, **settings: Any) -> None:
        self._uvicorn = HttpToolsProtocol(**settings)
        self._parser = httptools.HttpRequestParser(self)
        self._held = bytearray()
        self._head_bytes = 0
        self._in_head = self._is_unfinished = True
        self._finished_requests = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._writes = _GatheredWrites(cast(asyncio.Transport, transport))
        self._transport = cast(asyncio.Transport, self._writes)
        self._uvicorn.connection_made(self._transport)
        self._look_for_stall(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        self._uvicorn.connection_lost(exc)

    def pause_writing(self) -> None:
        self._uvicorn.pause_writing()

    def resume_writing(self) -> None:
        self._uvicorn.resume_writing()

    def data_received(self, data: bytes) -> None:
        self._held += data
        self._in_head = self._in_head or not self._is_unfinished
        self._is_unfinished = True
        self._head_bytes += len(data) if len(self._held) > len(data) else 0
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._refuse("This is not a valid HTTP/1.1 request.")
            return
        if not self._in_head:
            self._uvicorn.data_received(bytes(self._held))
            self._held.clear()
            self._head_bytes = 0
        elif self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(f"The URL and headers are past the limit of {MAX_HEAD_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        self._in_head = self._is_unfinished = True

    def on_headers_complete(self) -> None:
        self._in_head = False
        self._writes.has_answered = False

    def on_message_complete(self) -> None:
        # uvicorn forgets to time out a connection that it answered before the body came.
        self._is_unfinished = self._writes.has_answered
        self._finished_requests += 1

    def _parse(self, data: bytes) -> None:
        """Drops an offer of HTTP/2, as Java's client makes, since the parser would skip the body after it."""
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            head_end = len(self._held) - len(data) + upgrade.args[0]
            if not (offer := LAST_UPGRADE_HEADER.match(self._held, 0, head_end)):
                raise httptools.HttpParserError from None
            self._held[offer.end(1) : offer.end()] = b"ignored:"
            self._parser = httptools.HttpRequestParser(self)
            self._parse(bytes(self._held))

    def _refuse(self, reason: str) -> None:
        head = f"HTTP/1.1 400 Bad Request\r\ncontent-length: {len(reason)}\r\nconnection: close\r\n\r\n"
        self._transport.write(f"{head}{reason}".encode())
        self._transport.close()

    def _look_for_stall(self, finished_before: int | None) -> None:
        # uvicorn stops reading while it answers an earlier request, which is no fault of the caller's.
        is_waited_for = self._is_unfinished and self._transport.is_reading()
        if is_waited_for and finished_before == self._finished_requests:
            self._transport.close()
        else:
            finished = self._finished_requests if is_waited_for else None
            self._next_look = asyncio.get_running_loop().call_later(
                STALL_SECONDS, self._look_for_stall, finished
            )


class _GatheredWrites:
    """Holds small writes back until the event loop's next turn.

    uvicorn writes a response's head and body apart. Joining them, and sending a turn's responses one after
    another, saves a fifth of a short answer's whole cost.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._loop = asyncio.get_running_loop()
        self._held = b""
        self.has_answered = False
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self.has_answered = not data.startswith(b"HTTP/1.1 100 ")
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
