"""What the HTTP routes share: a bounded JSON body, a JSON response, and work that ends with its caller."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar, cast

import msgspec
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive

from sourcebook_service.wire import MAX_MESSAGE_BYTES, TooLarge, UnreadableJson, decode_message

T = TypeVar("T")

CLIENT_GONE = 499
"""nginx's status for a request that its client abandoned. Nobody receives it."""


class JsonResponse(Response):
    background = None

    def __init__(self, content: Any, status_code: int = 200, headers: dict[str, str] | None = None) -> None:
        self.status_code, self.body = status_code, msgspec.json.encode(content)
        self.raw_headers = [
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % len(self.body)),
        ]
        if headers:
            self.headers.update(headers)


async def read_json(receive: Receive, limit: int = MAX_MESSAGE_BYTES) -> Any:
    """Raises `UnreadableJson`, which carries the status to answer with."""
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise UnreadableJson("the client left before its request was complete.")
        body += message.get("body", b"")
        if len(body) > limit:
            raise TooLarge(limit)
        if not message.get("more_body"):
            return decode_message(body)


async def while_connected(receive: Receive, work: Awaitable[T]) -> T:
    """Awaits `work`, or cancels it and raises `ClientDisconnect`. The body must have been read."""
    watch = _Watch(receive)
    try:
        return await work
    except asyncio.CancelledError:
        if watch.caller_left and watch.task.uncancel() == 0:
            raise ClientDisconnect from None
        raise
    finally:
        watch.pending.cancel()


class _Watch:
    """Cancels the current task when its caller leaves."""

    caller_left = False

    def __init__(self, receive: Receive) -> None:
        self.task = cast("asyncio.Task[Any]", asyncio.current_task())
        # Work that never waits is over before the loop can run this, and so costs no task.
        self.pending: asyncio.Handle | asyncio.Task[None] = self.task.get_loop().call_soon(
            self._start, receive
        )

    def _start(self, receive: Receive) -> None:
        self.pending = asyncio.create_task(self._wait(receive))

    async def _wait(self, receive: Receive) -> None:
        if (await receive())["type"] == "http.disconnect":
            self.caller_left = True
            self.task.cancel()
