"""The documents that explain a definition: its own entry in the API reference, and guides that name it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.search.analysis import analyse, definition_term
from sourcebook_indexer.search.entries import CatalogEntry
from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.index.whoosh_reader import WEIGHT
from sourcebook_indexer.search.store import Store, StoredSection
from sourcebook_indexer.search.weights import Scores

SECTIONS_TRIED = 24
NEAR_ROWS = 10
"""A mention so close to its heading is best read from there."""
SECTIONS_BACK = 64
"""The parameters of a comment above a definition have their sections between its own and its line."""
AS_WORD = lazy_regex(r"\W\W")
AS_CODE = lazy_regex(r"[`.]\W|\W[(`]")
"""Both take the character before a name and the one after it."""


class ExplainingLine(NamedTuple):
    entry: CatalogEntry
    section: StoredSection
    line: int


class Explainer:
    def __init__(self, index: Index, store: Store, priors: Scores) -> None:
        """`priors` are zero for all pages but guides."""
        self._index, self._store, self._pages = index, store, index.pages_of_units
        self._priors = np.append(priors, np.float32(0))

    def reference_entry(self, path: str, line: int, signature: str) -> ExplainingLine | None:
        """The section for the definition at a place in the source."""
        if (page := self._store.reference_page(path)) is None:
            return None
        numbers = range(*self._store.starts[page : page + 2])
        after = bisect_right(numbers, line, key=lambda number: self._store.head(number).heading_line)
        for section in map(self._store.section, numbers[max(after - SECTIONS_BACK, 1) : after][::-1]):
            if section.defines and not section.heading.endswith(")"):
                is_its_own = any(f"\n{signature}" in f"\n{passage}" for passage in section.passages)
                return (
                    ExplainingLine(self._store.entry(page), section, section.heading_line)
                    if is_its_own
                    else None
                )
        return None

    def guides(self, name: str, *, is_word: bool = False) -> Iterator[ExplainingLine]:
        """Those that define a name, then those that mention it: as code, if it `is_word` too."""
        last, seen = name.rpartition(".")[2], set()
        pieces = [piece for word in name.split(".") for piece in analyse(word)[0]]
        for is_defining, terms in (True, [definition_term(name)]), (False, pieces):
            for number in self._best_sections(terms):
                if self._store.originals[page := self._pages.item(number)] in seen:
                    continue
                section = self._store.section(number)
                # The index ignores case, but `flask.Request` is not `flask.request`.
                if is_defining:
                    row = section.row if any(last in each for each in section.defines) else None
                else:
                    row = _row_of_mention(section, name, AS_CODE if is_word else AS_WORD)
                if row is not None:
                    seen.add(self._store.originals[page])
                    yield ExplainingLine(self._store.entry(page), section, section.line(row))

    def _best_sections(self, terms: list[str]) -> list[int]:
        """Of those in guides that have all the terms."""
        found = list(map(self._index.postings, terms))
        if not found or not all(found):
            return []
        rarest, *others = sorted(filter(None, found), key=attrgetter("count"))
        units = np.frombuffer(rarest.units, self._index.unit_type)
        scores = np.frombuffer(rarest.weights, WEIGHT) * self._priors.take(self._pages.take(units))
        for postings in others:
            holders = np.frombuffer(postings.units, units.dtype)
            scores *= holders.take(holders.searchsorted(units), mode="clip") == units
        best = np.argsort(-scores, kind="stable")[: min(np.count_nonzero(scores), SECTIONS_TRIED)]
        numbers: list[int] = units[best].tolist()
        return numbers


def _row_of_mention(section: StoredSection, name: str, surroundings: re.Pattern[str]) -> int | None:
    text = "\n".join(["", *section.passages, ""]).replace("::", ".")
    # `client.get` is how a member of `Client` is written in use.
    for spelling in dict.fromkeys([name, name[0].lower() + name[1:] if "." in name else name]):
        at = 0
        while (at := text.find(spelling, at + 1)) > 0:
            if surroundings.match(text[at - 1] + text[at + len(spelling)]):
                row = section.first_row + text.count("\n", 1, at)
                return row if row > section.row + NEAR_ROWS else section.row
    return None
