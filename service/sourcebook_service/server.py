"""Runs the application on uvicorn, in one process or several."""

import os
import socket
import tempfile
from collections.abc import Callable
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from sourcebook_indexer.errors import SourcebookError
from sourcebook_service.app import application
from sourcebook_service.metrics import SHARED_FOLDER_VARIABLE
from sourcebook_service.service import Service

BACKLOG = 2048
SHUTDOWN_SECONDS = 15
KEEP_ALIVE_SECONDS = 75
"""Longer than the 60 s of common proxies, which must be the ones to close an idle connection."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise SourcebookError(
            f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def run(app: ASGIApp, listener: socket.socket) -> None:
    uvicorn.Server(_settings(lambda: app, 1)).run([listener])


def run_workers(open_service: Callable[[], Service], listener: socket.socket, workers: int) -> None:
    """Each worker is a fresh process, so `open_service` must pickle."""
    with tempfile.TemporaryDirectory(prefix="sourcebook-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        Multiprocess(_settings(partial(_worker_application, open_service), workers), [listener]).run()


def _worker_application(open_service: Callable[[], Service]) -> ASGIApp:
    return application(open_service())


def _settings(make_app: Callable[[], ASGIApp], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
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
