"""The transports to an upstream. They pass what they overhear to `Failures`."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import anyio
import httpx2
from anyio.abc import ObjectReceiveStream, ObjectSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.sse import sse_client
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from sourcebook_indexer.base.platform import end_process_tree, start_process_tree
from sourcebook_service.gateway.entries import Entry
from sourcebook_service.gateway.failures import Failures

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

MAX_EVENT_BYTES = 64 * 1024 * 1024
MAX_LOG_LINE = 16 * 1024
LAST_LINE_SECONDS = 0.2
GRACE_SECONDS = 2
"""To exit when its input closes, and again after SIGTERM."""
LOOK_SECONDS = 0.01
WATCH_SECONDS = 0.25
CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)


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


@asynccontextmanager
async def child_transport(entry: Entry, failures: Failures) -> AsyncIterator["TransportStreams"]:
    """The SDK's own leaves behind whatever a child started, if that exits."""
    from_child, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_child = anyio.create_memory_object_stream[SessionMessage]()
    with from_child, incoming, outgoing, to_child:
        async with _child(entry, failures) as process, anyio.create_task_group() as tasks:
            tasks.start_soon(_read, process, from_child)
            tasks.start_soon(_write, process, to_child, from_child)
            tasks.start_soon(_close_at_exit, process, from_child)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def _child(entry: Entry, failures: Failures) -> AsyncIterator[Process]:
    # A child may print its secrets, so its standard error is not ours.
    reading, writing = os.pipe()
    listener = threading.Thread(target=_listen, args=[reading, failures], daemon=True)
    listener.start()
    env = get_default_environment() | entry.env | entry.lineage
    with open(writing, "wb") as log, anyio.CancelScope(shield=True):
        process = await start_process_tree([entry.command, *entry.args], env, entry.cwd, log)
    try:
        yield process
    finally:
        with anyio.CancelScope(shield=True):
            await _end(process)
            await anyio.to_thread.run_sync(listener.join, LAST_LINE_SECONDS)


async def _end(process: Process) -> None:
    assert process.stdin
    try:
        with anyio.move_on_after(GRACE_SECONDS), suppress(*CLOSED):
            await process.stdin.aclose()
            # `wait` would also wait for all who inherited the pipes.
            while process.returncode is None:
                await anyio.sleep(LOOK_SECONDS)
    finally:
        await end_process_tree(process, GRACE_SECONDS)
    with anyio.move_on_after(GRACE_SECONDS), suppress(*CLOSED):
        await process.aclose()


async def _read(process: Process, messages: ObjectSendStream[SessionMessage | Exception]) -> None:
    assert process.stdout
    lines = BufferedByteReceiveStream(process.stdout)
    async with messages:
        with suppress(*CLOSED):
            while True:
                line = (await lines.receive_until(b"\n", MAX_EVENT_BYTES)).decode(errors="replace")
                # Many servers print more than their messages.
                with suppress(ValueError):
                    message = jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await messages.send(SessionMessage(message))


async def _write(
    process: Process,
    messages: ObjectReceiveStream[SessionMessage],
    answers: ObjectSendStream[SessionMessage | Exception],
) -> None:
    assert process.stdin
    # Once the child has stopped reading, no answer is worth waiting for.
    async with messages, answers:
        with suppress(*CLOSED):
            async for sent in messages:
                line = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
                await process.stdin.send(f"{line}\n".encode())


async def _close_at_exit(process: Process, answers: ObjectSendStream[SessionMessage | Exception]) -> None:
    """A dead child's output stays open for as long as something that it started holds the pipe."""
    async with answers:
        while process.returncode is None:
            await anyio.sleep(WATCH_SECONDS)
        await anyio.sleep(LAST_LINE_SECONDS)


def _listen(descriptor: int, failures: Failures) -> None:
    with open(descriptor, encoding="utf-8", errors="replace") as log:
        was_whole = True
        while line := log.readline(MAX_LOG_LINE):
            # A secret that is cut in two would not be recognised.
            is_whole = len(line) < MAX_LOG_LINE
            if was_whole and is_whole:
                failures.overhear(line)
            was_whole = is_whole
