"""An open index: its postings, its words, and which sections make up each page."""

from collections.abc import Sequence

import numpy as np

from sourcebook_indexer.search.index.vocabulary import Vocabulary
from sourcebook_indexer.search.index.whoosh_reader import Postings, WhooshReader
from sourcebook_indexer.search.weights import Weights
from sourcebook_indexer.store.parts import Parts

CACHE_BYTES = 32 * 1024 * 1024
CACHE_ENTRY_BYTES = 400


class Index:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, name: str, starts: Sequence[int], weights: Weights) -> None:
        self.starts = starts
        """Each page's first section, and last the number of sections."""
        self.weights = weights
        self.page_count, self.section_count = len(starts) - 1, starts[-1]
        self.unit_count = self.section_count + self.page_count
        self.vocabulary = Vocabulary(parts, name)
        self.postings = _PostingsCache(WhooshReader(parts, name, self.unit_count)).__getitem__
        self.first_sections = np.array(starts[:-1], np.intp)
        self.pages_of_units = np.arange(len(starts)).repeat(np.diff(starts, append=self.unit_count))
        """Each section's page; for the units that are pages, one past the last."""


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
