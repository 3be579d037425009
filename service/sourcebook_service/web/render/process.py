"""The server's side of the rendering process.

markdown-it and Pygments are pure Python. In a thread they would hold the interpreter from other callers, and
a lexer that backtracks could not be stopped.
"""

import threading
from collections.abc import Callable
from functools import cache
from html import escape, unescape
from typing import Any
from urllib.parse import unquote

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.formats.document import Document
from sourcebook_service.web.render.model import LINK_MARK, Layout

JOB_SECONDS = 30
MEMORY_MIB = 512
LONG_JOB_SECONDS = 1.5
"""More than a turn of colouring takes, since the lexer's state ends with the process."""
SOURCE_TURNS = 40

Resolve = Callable[[str], str | None]
"""Gives the address that a link within the project leads to, if there is one."""


class RenderingFailed(SourcebookError):
    status = 503


class Renderer:
    """Runs one job at a time; each method blocks its thread. The process starts on first use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool = Pool(LONG_JOB_SECONDS, MEMORY_MIB << 20)

    def layout(self, document: Document) -> Layout:
        layout: Layout = self._run("document:layout", document)
        return layout

    def document_piece(
        self, layout: Layout, number: int, resolve: Resolve, entitle: Resolve | None = None
    ) -> str:
        """`entitle` gives the text of a link that has none but its target."""
        html = self._run("document:piece_html", layout.pieces[number].tokens, layout.link_definitions)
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
        try:
            with self._lock:
                return self._pool.run(f"{__package__}.{job}", *arguments, seconds=JOB_SECONDS)
        except JobStopped:
            fault = f"took more than {JOB_SECONDS} s or {MEMORY_MIB} MiB"
        except ChildProcessError:
            fault = "failed, and the server's log has the details"
        raise RenderingFailed(f"rendering {fault}. A document can still be read under Source.")


def _linked(html: str, resolve: Resolve, entitle: Resolve | None = None) -> str:
    parts, resolve = html.split(LINK_MARK), cache(resolve)
    for at in range(1, len(parts), 2):
        target = unescape(parts[at])
        address = resolve(target)
        parts[at] = f' href="{escape(address)}"' if address else ""
        bare = f">{escape(unquote(target.split('/', 3)[-1] if target.startswith('ref:') else target))}</a>"
        if entitle and parts[at + 1].startswith(bare) and (title := entitle(target)):
            parts[at + 1] = f">{escape(title)}</a>{parts[at + 1].removeprefix(bare)}"
    return "".join(parts)
