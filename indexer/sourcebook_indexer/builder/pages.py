"""Reads a snapshot's pages on every core, and only those that changed since the last build."""

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.excerpts import Unexpandable
from sourcebook_indexer.formats.include_syntax import may_include
from sourcebook_indexer.formats.includes import page_budget
from sourcebook_indexer.formats.pages import may_have_markup, read_page
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.model import Role, printable
from sourcebook_indexer.search.store import PARSED, Store
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import Parts

LISTED_FAULTS = 10


def read_pages(snapshot: Snapshot, site: Site, previous: Parts | None, progress: Progress) -> list[Document]:
    """A `.proto` file is source, and its own reference too."""
    protocols = [path for path in snapshot.paths(Role.SOURCE) if path.endswith(".proto")]
    paths, reader = [*snapshot.paths(Role.DOCUMENT), *protocols], _Reader(snapshot, site)
    pages = {}
    if previous and PARSED in previous:
        store = Store(previous)
        for id in (entry.id for entry in store.entries if entry.kind == "page"):
            stored = store.parsed(id)
            page = stored.unfilled or replace(stored, text=store.document(id).text)
            if page.digest == reader.digest(page):
                pages[page.path] = page
    changed = [path for path in paths if path not in pages]
    for done, packed in enumerate(map_on_cores(reader.packed, changed, snapshot.size), 1):
        pages[changed[done - 1]] = msgspec.msgpack.decode(packed, type=Document)
        progress("Reading documents", done, len(changed))
    return [pages[path] for path in paths]


class _Reader:
    def __init__(self, snapshot: Snapshot, site: Site) -> None:
        self._snapshot, self._site = snapshot, site
        pages = (
            snapshot.data(path).tobytes() for path in snapshot.paths(Role.DOCUMENT) if may_have_markup(path)
        )
        self._budget = page_budget(sum(map(may_include, pages)))
        self._setting = msgspec.msgpack.encode(replace(site, navigation=[], folders={}))

    def packed(self, path: str) -> bytes:
        """Pickling so many blocks would take several times as long."""
        consulted: dict[str, None] = {}

        def read(wanted: str) -> tuple[str, str] | None:
            if reason := self._site.refusals.get(wanted):
                raise Unexpandable(f"is left out: {reason}")
            consulted[real := self._site.symlinks.get(wanted, wanted)] = None
            return (real, self._snapshot.text(real)) if real in self._snapshot else None

        page = read_page(path, self._snapshot.text(path), self._site, read, self._budget)
        page.consulted = list(consulted)
        page.digest = self.digest(page)
        return msgspec.msgpack.encode(page)

    def digest(self, page: Document) -> str:
        digest = xxh3_128(self._setting + str(page.consulted and self._budget).encode())
        for path in page.path, *page.consulted:
            digest.update(xxh3_128(self._snapshot.data(path)).digest() if path in self._snapshot else b"-")
        return digest.hexdigest()


def include_notes(documents: list[Document]) -> list[str]:
    """For whoever runs the build."""
    faults = list(dict.fromkeys(fault for document in documents for fault in document.unexpanded))
    notes = [printable(f"Not included at {fault}."[:500]) for fault in faults[:LISTED_FAULTS]]
    return notes + [f"Nor were {len(faults) - LISTED_FAULTS:,} more includes."] * (
        len(faults) > LISTED_FAULTS
    )
