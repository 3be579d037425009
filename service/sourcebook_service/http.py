"""What the HTTP routes share: a bounded JSON body, a JSON response, and work that ends with its caller."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

import msgspec
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive

from sourcebook_service.wire import MAX_MESSAGE_BYTES, TooLarge, UnreadableJson, decode_message

T = TypeVar("T")

CLIENT_GONE = 499
"""nginx's status for a request that its client abandoned. Nobody receives it."""


class JsonResponse(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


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
    loop = asyncio.get_running_loop()
    watchers: list[asyncio.Task[None]] = []
    try:
        async with asyncio.timeout(None) as deadline:
            # Work that never waits is over before the loop can run this, and so costs no task.
            start = loop.call_soon(lambda: watchers.append(loop.create_task(_expire(deadline, receive))))
            try:
                return await work
            finally:
                start.cancel()
                for watcher in watchers:
                    watcher.cancel()
    except TimeoutError:
        if deadline.expired():
            raise ClientDisconnect from None
        raise


async def _expire(deadline: asyncio.Timeout, receive: Receive) -> None:
    if (await receive())["type"] == "http.disconnect":
        deadline.reschedule(0)
