"""The server's side of the rendering process.

markdown-it and Pygments are pure Python. In a thread they would hold the interpreter from other callers, and
a lexer that backtracks could not be stopped.
"""

import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from functools import cache
from html import escape, unescape
from multiprocessing.connection import Connection, Pipe
from typing import Any
from urllib.parse import unquote

import msgspec

from sourcebook_indexer.errors import SourcebookError
from sourcebook_indexer.formats.document import Document
from sourcebook_service.web.render.model import LINK_MARK, Piece

JOB_SECONDS = 30
SOURCE_TURNS = 40

Resolve = Callable[[str], str | None]
"""Gives the address that a link within the project leads to, if there is one."""


class RenderingFailed(SourcebookError):
    status = 503


class Renderer:
    """Runs one job at a time; each method blocks its thread. The process starts on first use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def document_pieces(self, document: Document) -> list[Piece]:
        pieces: list[Piece] = self._run("document:pieces", msgspec.msgpack.encode(document))
        return pieces

    def document_piece(
        self, document: Document, number: int, resolve: Resolve, entitle: Resolve | None = None
    ) -> str:
        """`entitle` gives the text of a link that has none but its target."""
        html = self._run("document:piece_html", msgspec.msgpack.encode(document), number)
        return _linked(html, resolve, entitle)

    def markdown(self, text: str, resolve: Resolve) -> str:
        return _linked(self._run("markdown:text_html", text), resolve)

    def source_piece(self, path: str, text: str, number: int) -> str | None:
        """None if the file is too slow to colour. It is lexed in turns, with other jobs in between."""
        for _ in range(SOURCE_TURNS):
            html: str | None = self._run("source:piece_html", path, text, number)
            if html is not None:
                return html
        return None

    def _run(self, job: str, *arguments: object) -> Any:
        with self._lock:
            if not (self._child and self._child.is_alive()):
                self._child = _Child()
            outcome = self._child.ask(job, arguments)
        if isinstance(outcome, SourcebookError):
            raise outcome
        return outcome


class _Child:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            # multiprocessing would start by running a host application's script again.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._stop = weakref.finalize(self, _stop, self._process, self._connection)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, job: str, arguments: tuple[object, ...]) -> Any:
        try:
            self._connection.send((job, arguments))
            if self._connection.poll(JOB_SECONDS):
                return self._connection.recv()
            fault = f"took more than {JOB_SECONDS} s"
        except (OSError, EOFError):
            fault = "failed, and the server's log has the details"
        self._stop()
        raise RenderingFailed(f"rendering {fault}. A document can still be read under Source.")


def _stop(process: "subprocess.Popen[bytes]", connection: Connection) -> None:
    connection.close()
    process.kill()
    process.wait()


def _linked(html: str, resolve: Resolve, entitle: Resolve | None = None) -> str:
    parts, resolve = html.split(LINK_MARK), cache(resolve)
    for at in range(1, len(parts), 2):
        target = unescape(parts[at])
        address = resolve(target)
        parts[at] = f' href="{escape(address)}"' if address else ""
        bare = f">{escape(unquote(target.removeprefix('ref:')))}</a>"
        if entitle and parts[at + 1].startswith(bare) and (title := entitle(target)):
            parts[at + 1] = f">{escape(title)}</a>{parts[at + 1].removeprefix(bare)}"
    return "".join(parts)
