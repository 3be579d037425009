"""Runs the application on uvicorn, in one process or several."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import leave_ctrl_c_to_parent, new_server_loop, send_sigterm_to_self
from sourcebook_service.http.app import application
from sourcebook_service.http.metrics import SHARED_FOLDER_VARIABLE
from sourcebook_service.http.protocol import Protocol
from sourcebook_service.service import POLL_SECONDS, Service
from sourcebook_service.settings.live import LiveConfig

BACKLOG = 2048
SHUTDOWN_SECONDS = 15
KEEP_ALIVE_SECONDS = 75
"""Longer than the 60 s of common proxies, which must be the ones to close an idle connection."""
SOCKET_EACH = sys.platform == "linux"
"""On one socket the first worker awake takes every connection; Linux spreads them over several."""

Listener = socket.socket | Callable[[], socket.socket]

logger = logging.getLogger("sourcebook")


def listen(host: str, port: int, workers: int) -> list[socket.socket]:
    """A socket for each worker."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        only = socket.create_server((host, port), family=family, backlog=BACKLOG)
        if workers == 1 or not SOCKET_EACH:
            return [only] * workers
        # Binding alone first showed that no other server has the port.
        with only:
            listen_too = _joiner(only)
        return [listen_too() for _ in range(workers)]
    except OSError as error:
        raise SourcebookError(
            f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def _joiner(listener: socket.socket) -> Callable[[], socket.socket]:
    """What opens one more socket on the same port."""
    address = listener.getsockname()
    return partial(socket.create_server, address, family=listener.family, backlog=BACKLOG, reuse_port=True)


class _Server(uvicorn.Server):
    stop_calls: Callable[[], None]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A second later uvicorn cancels what is left, and its callers would get no JSON.
        asyncio.get_running_loop().call_later(SHUTDOWN_SECONDS, self.stop_calls)
        await super().shutdown(sockets)


def serve(service: Service, listener: socket.socket) -> None:
    run(application(service), listener, service.toolbox.stop_calls)


def run(app: ASGIApp, listener: socket.socket, stop_calls: Callable[[], None] = lambda: None) -> None:
    settings = uvicorn.Config(
        app,
        interface="asgi3",
        http=Protocol,
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS + 1,
    )
    server = _Server(settings)
    server.stop_calls = stop_calls
    # uvicorn would log as crashes the requests that it cancels as it stops.
    logging.getLogger("uvicorn.error").addFilter(
        lambda record: not (server.force_exit or (server.should_exit and record.exc_info))
    )
    _exit_on_sigterm()
    # A request's objects die with it, so the collector's usual visits would find nothing.
    gc.set_threshold(20_000)
    with asyncio.Runner(loop_factory=new_server_loop) as runner:
        runner.run(server.serve([listener]))


def run_workers(
    open_service: Callable[[], Service], config: LiveConfig, listeners: list[socket.socket]
) -> None:
    """Keeps as many workers as listeners. Each is a fresh process, so `open_service` must pickle.

    It carries `config`, so a new worker starts with the settings in force, whatever the file then holds.
    """
    # Nothing is sent. It closes when this process wants its workers to stop, or is killed.
    lifeline, held = multiprocessing.Pipe(duplex=False)

    def start(listener: Listener) -> BaseProcess:
        arguments = open_service, listener, lifeline
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=arguments)
        worker.start()
        return worker

    _exit_on_sigterm()
    with tempfile.TemporaryDirectory(prefix="sourcebook-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        try:
            workers = [start(listener) for listener in listeners]
            spare: Listener = listeners[0]
            if SOCKET_EACH:
                # A socket that outlived its worker would take its share of callers and leave them waiting.
                spare = _joiner(listeners[0])
                for listener in listeners:
                    listener.close()
            while True:
                time.sleep(POLL_SECONDS)
                config.refresh()
                for number, worker in enumerate(workers):
                    if not worker.is_alive():
                        logger.error("A worker stopped; starting another")
                        workers[number] = start(spare)
        finally:
            for listener in listeners:
                listener.close()
            held.close()
            for worker in multiprocessing.active_children():
                worker.join()


def _exit_on_sigterm() -> None:
    """uvicorn raises the signal again once it has stopped, and dying of it would lose the end of the log."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())


def _work(open_service: Callable[[], Service], listener: Listener, lifeline: Any) -> None:
    def stop_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        send_sigterm_to_self()

    # The parent then stops each worker once.
    leave_ctrl_c_to_parent()
    threading.Thread(target=stop_with_parent, daemon=True).start()
    try:
        service = open_service()
    except SourcebookError as error:
        sys.exit(f"Error: {error}")
    serve(service, listener() if callable(listener) else listener)
