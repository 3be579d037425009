"""An open index: its postings, its words, and which sections make up each page."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from sourcebook_indexer.search.index.vocabulary import Vocabulary
from sourcebook_indexer.search.index.whoosh_reader import WhooshReader, unit_type
from sourcebook_indexer.search.weights import Numbers, Weights
from sourcebook_indexer.store.parts import Parts

REMEMBERED_TERMS = 16384


class Index:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, name: str, starts: Sequence[int], weights: Weights) -> None:
        self.starts = starts
        """Each page's first section, and last the number of sections."""
        self.weights = weights
        self.page_count, self.section_count = len(starts) - 1, starts[-1]
        self.unit_count = self.section_count + self.page_count
        self.unit_type = unit_type(self.unit_count)
        self.vocabulary = Vocabulary(parts, name)
        self.postings = lru_cache(REMEMBERED_TERMS)(WhooshReader(parts, name, self.unit_count).postings)
        self.first_sections = np.array(starts[:-1], np.intp)

    def units(self, term: str) -> Numbers:
        """Those that have the term, in order."""
        found = self.postings(term)
        return np.frombuffer(found.units if found else b"", self.unit_type)

    @cached_property
    def pages_of_units(self) -> Numbers:
        """Each section's page; for the units that are pages, one past the last."""
        return np.arange(len(self.starts)).repeat(np.diff(self.starts, append=self.unit_count))
