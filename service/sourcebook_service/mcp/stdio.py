"""MCP over standard input and output: one message a line, in UTF-8, several under way at once."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import BinaryIO

import msgspec

from sourcebook_indexer.base.platform import call_on_sigterm, is_closed_pipe, take_standard_streams
from sourcebook_service.mcp.dispatcher import Dispatcher
from sourcebook_service.mcp.messages import PARSE_ERROR, Json, RpcError, RpcRequest, is_id, read_request
from sourcebook_service.service import Service
from sourcebook_service.tools.toolbox import MAX_CALLS
from sourcebook_service.wire import MAX_MESSAGE_BYTES, TooLarge, UnreadableJson, decode_message

WORKERS = MAX_CALLS
"""Further requests wait their turn, so a long file of them is never refused as too many."""
UPSTREAM_GRACE_SECONDS = 3
"""A client that starts this server lists its tools at once, and many never ask again."""
STOP_SECONDS = 1


async def serve_stdio(service: Service) -> None:
    """Returns when the input has ended and all of it is answered, or when the client has gone."""
    # Whatever else prints must not end up among the messages.
    requests, replies = take_standard_streams()
    with _until_client_leaves(), suppress(TimeoutError), open(replies, "wb") as output:
        await Connection(service, requests, output).serve()


class Connection:
    def __init__(self, service: Service, input_descriptor: int, output: BinaryIO) -> None:
        self._service = service
        self._gateway = service.gateway
        self._dispatcher = Dispatcher(service, on_stdio=True)
        self._input_descriptor = input_descriptor
        self._output = output
        self._loop = asyncio.get_running_loop()
        self._grace_ends = self._loop.time() + UPSTREAM_GRACE_SECONDS
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._room_for_lines = threading.Semaphore(WORKERS)
        self._legacy_version = ""
        self._under_way: dict[object, asyncio.Timeout] = {}

    async def serve(self) -> None:
        # Only a thread can read a pipe, a file and a terminal alike.
        threading.Thread(target=self._read, daemon=True).start()
        workers = [asyncio.create_task(self._work()) for _ in range(WORKERS)]
        try:
            async with asyncio.timeout(None) as deadline:
                # Dying of the signal would leave calls unanswered, and the gateway's children behind.
                call_on_sigterm(self._loop, lambda: self._stop(deadline))
                await asyncio.gather(*workers)
        finally:
            if self._gateway:
                self._gateway.on_change = None
            for worker in workers:
                worker.cancel()

    def _stop(self, deadline: asyncio.Timeout) -> None:
        # The signal may come when serving has already ended.
        with suppress(RuntimeError):
            deadline.reschedule(self._loop.time() + STOP_SECONDS)
            self._service.toolbox.stop_calls()
            self._lines.put_nowait(None)

    def _read(self) -> None:
        # The loop may have stopped by the time a line arrives.
        with suppress(RuntimeError):
            for line in chain(_input_lines(self._input_descriptor), [None]):
                self._room_for_lines.acquire()
                self._loop.call_soon_threadsafe(self._lines.put_nowait, line)

    async def _work(self) -> None:
        while (line := await self._lines.get()) is not None:
            self._room_for_lines.release()
            if response := await self._respond(line):
                self._send(response)
                # Any sooner, the imports would delay the tool list, which is what a client waits for.
                self._service.keeps_warm |= "tools" in response.get("result", ())
        self._lines.put_nowait(None)

    def _send(self, message: Json) -> None:
        self._output.write(msgspec.json.encode(message) + b"\n")
        self._output.flush()

    async def _respond(self, line: bytes) -> Json | None:
        try:
            if len(line) > MAX_MESSAGE_BYTES:
                raise TooLarge
            message = decode_message(line)
        except UnreadableJson as error:
            return RpcError(PARSE_ERROR, error).answer()
        try:
            request = read_request(message)
            if request.id is None:
                self._notice(request)
                return None
            if request.modern:
                request.check_meta()
                request.check_version()
            return await self._answer(request)
        except RpcError as error:
            return error.answer(message)

    async def _answer(self, request: RpcRequest) -> Json | None:
        """None when the client cancelled the request."""
        try:
            async with asyncio.timeout(None) as deadline:
                self._under_way[request.id] = deadline
                if self._gateway and request.method == "tools/list":
                    await self._gateway.settle(self._grace_ends - self._loop.time())
                request.legacy_version = self._legacy_version or request.legacy_version
                response = await self._dispatcher.answer(request)
                if request.method == "initialize":
                    self._legacy_version = response["result"]["protocolVersion"]
                return response if deadline.when() is None else None
        except TimeoutError:
            return None
        finally:
            self._under_way.pop(request.id, None)

    def _notice(self, notification: RpcRequest) -> None:
        if notification.method == "notifications/cancelled":
            id = notification.params.get("requestId")
            if is_id(id) and (deadline := self._under_way.pop(id, None)):
                deadline.reschedule(0)
        elif notification.method == "notifications/initialized" and self._gateway:
            self._gateway.on_change = self._announce_tools

    def _announce_tools(self) -> None:
        with _until_client_leaves():
            self._send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})


@contextmanager
def _until_client_leaves() -> Iterator[None]:
    try:
        yield
    except ConnectionError:
        pass
    except OSError as error:
        if not is_closed_pipe(error):
            raise


def _input_lines(descriptor: int) -> Iterator[bytes]:
    """Of a line past the limit, only enough to tell that it is."""
    with suppress(OSError), open(descriptor, "rb", closefd=False) as stream:
        while line := stream.readline(MAX_MESSAGE_BYTES + 1):
            if not line.isspace():
                yield line.removesuffix(b"\n")
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_MESSAGE_BYTES)
