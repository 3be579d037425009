"""The documents of one bundle, and searches on them."""

from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sourcebook_indexer.bundle.parts import Parts
from sourcebook_indexer.docs.analysis import analyse, words
from sourcebook_indexer.docs.snippets import snippet
from sourcebook_indexer.docs.store import Entry, Store
from sourcebook_indexer.docs.whoosh_reader import WhooshReader
from sourcebook_indexer.errors import NotFound, did_you_mean, quoted
from sourcebook_indexer.formats.document import Document

if TYPE_CHECKING:
    from sourcebook_indexer.formats.references import LinkResolver


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A document's best section."""

    entry: Entry
    anchor: str
    heading: str
    line: int
    snippet: str
    score: float


class DocsIndex:
    def __init__(self, parts: Parts) -> None:
        self._store = Store(parts)
        self.entries = self._store.entries
        self._postings = lru_cache(4096)(WhooshReader(parts).postings)

    @cached_property
    def _pages(self) -> dict[str, int]:
        return {entry.id: page for page, entry in enumerate(self.entries)}

    def __contains__(self, id: str) -> bool:
        return id in self._pages

    def document(self, id: str) -> Document:
        if id not in self._pages:
            raise NotFound(f"no document with id {quoted(id)}.{did_you_mean(id, self._pages)}")
        return self._store.document(self._pages[id])

    def identify(self, name: str) -> str:
        """The id of the document with this id or path; empty when there is none."""
        if name in self._pages:
            return name
        name = name.strip().removeprefix("./").strip("/")
        found = (e.id for e in self.entries if name in (e.id, e.path, e.id + PurePosixPath(e.path).suffix))
        return next(found, "")

    def select(self, *, category: str = "", tag: str = "", path: str = "") -> list[Entry]:
        return [
            e
            for e in self.entries
            if category in ("", e.category) and tag in ("", *e.tags) and e.path.startswith(path)
        ]

    @cached_property
    def links(self) -> "LinkResolver":
        from sourcebook_indexer.formats.references import LinkResolver

        return LinkResolver([self._store.document(page) for page in range(len(self.entries))])

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        category: str = "",
        tag: str = "",
        path: str = "",
        prefix: bool = False,
    ) -> list[Hit]:
        starts = self._store.starts
        terms = {term for word in words(query) for group in analyse(word) for term in group}
        scores = np.zeros(starts[-1] + len(self.entries))
        for units, weights in filter(None, map(self._postings, terms)):
            scores[units] += weights
        totals = np.maximum.reduceat(scores[: starts[-1]], starts[:-1]) + scores[starts[-1] :]
        hits = []
        for page in np.argsort(-totals)[:limit].tolist():
            entry = self.entries[page]
            wanted = (
                category in ("", entry.category) and tag in ("", *entry.tags) and entry.path.startswith(path)
            )
            if totals[page] and wanted:
                section = self._store.section(
                    starts[page] + int(scores[starts[page] : starts[page + 1]].argmax())
                )
                row, text = snippet(section, [(term, 1) for term in terms])
                hits.append(
                    Hit(entry, section.anchor, section.heading, section.line(row), text, totals.item(page))
                )
        return hits

    def explaining(self, name: str, limit: int = 3) -> list[Hit]:
        """The best documents that have this very name."""
        return self.search(f'"{name}"', limit)
