"""The documents of one bundle, and searches on them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.errors import NotFound, did_you_mean, quoted
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.entries import Entry, Filters
from sourcebook_indexer.search.hits import Hit, explaining, search
from sourcebook_indexer.search.index.whoosh_reader import Postings, WhooshReader
from sourcebook_indexer.search.ranking.weights import WEIGHTS, Weights
from sourcebook_indexer.search.store import Store
from sourcebook_indexer.search.vocabulary import Vocabulary
from sourcebook_indexer.store.parts import Parts

if TYPE_CHECKING:
    from sourcebook_indexer.formats.references import LinkResolver
    from sourcebook_indexer.search.semantic import Meaning

CACHE_BYTES = 32 * 1024 * 1024
CACHE_ENTRY_BYTES = 400


class _PostingsCache(dict[str, Postings | None]):
    def __init__(self, reader: WhooshReader) -> None:
        self._reader = reader
        self._bytes = 0

    def __missing__(self, term: str) -> Postings | None:
        # Reading again is so quick that choosing what to forget would cost more than it saved.
        if self._bytes > CACHE_BYTES:
            self.clear()
            self._bytes = 0
        found = self[term] = self._reader.postings(term)
        self._bytes += CACHE_ENTRY_BYTES + (found.units.nbytes + found.weights.nbytes if found else 0)
        return found


class DocsIndex:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, weights: Weights = WEIGHTS) -> None:
        self._parts = parts
        self.weights = weights
        self.store = Store(parts)
        self.entries = self.store.entries
        self.vocabulary = Vocabulary(parts)
        self.is_semantic = any(name.startswith("semantic/") for name in parts)
        self.section_count = self.store.starts[-1]
        self.unit_count = self.section_count + len(self.entries)
        self.postings = _PostingsCache(WhooshReader(parts, self.unit_count)).__getitem__
        self.first_sections = np.array(self.store.starts[:-1], np.intp)
        self.pages_of_units = np.repeat(
            np.arange(len(self.entries) + 1), np.diff([*self.store.starts, self.unit_count])
        )
        """Each section's page; for the units that are pages, one past the last."""
        self.originals = [page if e.original is None else e.original for page, e in enumerate(self.entries)]
        self.standing_with_history = np.array([entry.weight for entry in self.entries], np.float32)
        histories = [weights.history if entry.is_history else 1 for entry in self.entries]
        self.standing = self.standing_with_history * np.array(histories, np.float32)
        self.allowed = lru_cache(32)(self._allowed)
        self.select = lru_cache(32)(self._select)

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
        return search([self], query, limit, Filters(category, tag, path), prefix=prefix).hits

    def explaining(self, name: str, limit: int = 3) -> list[Hit]:
        """The documents that define this very name, and then those that mention it."""
        return explaining(self, name, limit)

    def _select(self, filters: Filters) -> Sequence[Entry]:
        """By category and id. Guides come before the generated reference, which can be far longer."""
        return sorted(
            filter(filters.admit, self.entries),
            key=lambda entry: (entry.kind == "api", entry.category.lower(), entry.category, entry.id),
        )

    def _allowed(self, filters: Filters) -> NDArray[np.bool] | None:
        return np.array([filters.admit(entry) for entry in self.entries]) if any(filters) else None

    @cached_property
    def _pages(self) -> dict[str, int]:
        return {entry.id: page for page, entry in enumerate(self.entries)}

    @cached_property
    def _other_names(self) -> dict[str, str]:
        # Where several documents come from one file, its path names the first.
        entries = self.entries[::-1]
        names = {entry.id + PurePosixPath(entry.path).suffix: entry.id for entry in entries}
        names |= {entry.path.rpartition(".")[0]: entry.id for entry in entries}
        return names | {entry.path: entry.id for entry in entries}

    def __contains__(self, id: str) -> bool:
        return id in self._pages

    def identify(self, name: str) -> str:
        """The id of the document with this id or path; empty when there is none."""
        if name in self._pages or (name := name.strip().removeprefix("./").strip("/")) in self._pages:
            return name
        return self._other_names.get(name, "") if name else ""

    def document(self, id: str) -> Document:
        """Its sections' `prose` and `code`, and its `links`, are blank."""
        if id not in self._pages:
            raise NotFound(f"no document with id {quoted(id)}.{did_you_mean(id, self._pages)}")
        return self.store.document(self._pages[id])

    @cached_property
    def links(self) -> "LinkResolver":
        from sourcebook_indexer.formats.references import LinkResolver

        return LinkResolver(self.store.document(page, with_text=False) for page in range(len(self.entries)))

    @cached_property
    def meaning(self) -> "Meaning":
        from sourcebook_indexer.search.semantic import Meaning

        return Meaning(self._parts, self.store.starts)
