"""Runs the application on uvicorn, in one process or several."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import uvicorn
from starlette.types import ASGIApp

from sourcebook_indexer.errors import SourcebookError
from sourcebook_indexer.parallel import when_parent_exits
from sourcebook_service.app import application
from sourcebook_service.coalescing import CoalescingProtocol
from sourcebook_service.metrics import SHARED_FOLDER_VARIABLE
from sourcebook_service.service import Service

BACKLOG = 2048
RESTART_SECONDS = 1
SHUTDOWN_SECONDS = 15
KEEP_ALIVE_SECONDS = 75
"""Longer than the 60 s of common proxies, which must be the ones to close an idle connection."""

logger = logging.getLogger("sourcebook")


def listen(host: str, port: int, workers: int) -> list[socket.socket]:
    """A socket for each worker."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        only = socket.create_server((host, port), family=family, backlog=BACKLOG)
        if workers == 1 or sys.platform != "linux":
            return [only] * workers
        # On one socket the first worker awake takes every connection; Linux spreads them over several.
        # Binding alone first showed that no other server has the port.
        with only:
            address = only.getsockname()
        return [
            socket.create_server(address, family=family, backlog=BACKLOG, reuse_port=True)
            for _ in range(workers)
        ]
    except OSError as error:
        raise SourcebookError(
            f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def run(app: ASGIApp, listener: socket.socket) -> None:
    settings = uvicorn.Config(
        app,
        interface="asgi3",
        http=CoalescingProtocol,
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    uvicorn.Server(settings).run([listener])


def run_workers(open_service: Callable[[], Service], listeners: list[socket.socket]) -> None:
    """Keeps a worker on each listener. Each is a fresh process, so `open_service` must pickle."""

    def start(listener: socket.socket) -> BaseProcess:
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=(open_service, listener))
        worker.start()
        return worker

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="sourcebook-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        try:
            workers = [start(listener) for listener in listeners]
            while wait([worker.sentinel for worker in workers]):
                logger.error("A worker stopped; starting another")
                time.sleep(RESTART_SECONDS)
                workers = [
                    worker if worker.is_alive() else start(listener)
                    for worker, listener in zip(workers, listeners, strict=True)
                ]
        finally:
            for listener in listeners:
                listener.close()
            for stop in (BaseProcess.terminate, BaseProcess.join):
                for worker in multiprocessing.active_children():
                    stop(worker)


def _work(open_service: Callable[[], Service], listener: socket.socket) -> None:
    # Ctrl-C reaches the parent alone, which then stops each worker once.
    os.setpgid(0, 0)
    when_parent_exits(signal.SIGTERM)
    try:
        run(application(open_service()), listener)
    except SourcebookError as error:
        sys.exit(f"Error: {error}")
