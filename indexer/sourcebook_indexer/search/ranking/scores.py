"""Scores one bundle's pages for a query: a page's own score plus that of its best section."""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.ranking.query import Query

if TYPE_CHECKING:
    from sourcebook_indexer.search.docs_index import DocsIndex

MOST_NEEDLES = 5
WEAKEST_SCORE = 0.1

Scores = NDArray[np.float32]
Candidate = tuple[float, "Ranking", int, int]
"""A score, where it comes from, a page, and that page's best section."""

_worth = itemgetter(1)


class Ranking:
    def __init__(
        self, index: "DocsIndex", query: Query, terms: Mapping[str, float], allowed: NDArray[np.bool] | None
    ) -> None:
        """`terms` are the query's, perhaps weighted for several bundles; `allowed` marks the pages wanted."""
        self.index = index
        standing = index.standing_with_history if query.asks_about_change else index.standing
        self._standing = standing if allowed is None else standing * allowed
        units, values, needles = [], [], []
        for term, weight in terms.items():
            if postings := index.postings(term):
                units.append(postings.units)
                values.append(postings.weights if weight == 1 else postings.weights * weight)
                if term in query.needles:
                    needles.append((query.needles[term], weight * postings.rarity))
        needles.sort(key=_worth, reverse=True)
        self.needles = needles[:MOST_NEEDLES]
        """What a snippet should show, the most telling first."""
        found = np.concatenate(units) if units else index.first_sections[:0]
        scores = np.zeros(index.unit_count, np.float32)
        if units:
            np.add.at(scores, found, np.concatenate(values))
        if query.exact in terms and (postings := index.postings(query.exact)):
            scores[postings.units] *= index.weights.exact
        self.sections = scores[: index.section_count]
        self._pages = self._best_sections(scores, found)
        self._pages += scores[index.section_count :]

    def _best_sections(self, scores: Scores, found: NDArray[np.intp]) -> Scores:
        """Goes through the postings or through the pages, whichever is quicker."""
        # Floats that are not negative have the order of their bits, and integers compare twice as fast.
        index, bits = self.index, scores.view(np.int32)
        if len(found) > 3 * len(index.entries):
            return np.maximum.reduceat(bits[: index.section_count], index.first_sections).view(np.float32)
        best = np.zeros(len(index.entries) + 1, np.int32)
        np.maximum.at(best, index.pages_of_units.take(found), bits.take(found))
        return best[:-1].view(np.float32)

    def add_meaning(self, query: str) -> None:
        """Mixes in similarities. The top score stays as it was, so that it still compares across bundles."""
        top, weight = self.totals().max() or WEAKEST_SCORE, self.index.weights.meaning
        by_keyword = self._pages / np.float32(top)
        near = self.index.meaning.similarities(query, by_keyword / np.float32(weight), self._standing)
        self._pages = (by_keyword + weight * near.pages.clip(0)) * ((by_keyword > 0) | near.related)
        self._pages *= top / (self.totals().max() or 1)
        self.sections = self.sections / (self.sections.max() or 1) + weight * near.sections

    def totals(self) -> Scores:
        return self._pages * self._standing

    def candidates(self) -> Iterator[Candidate]:
        """Each page that scores, best first. Of a page's editions only one comes."""
        starts, originals, totals, seen = self.index.store.starts, self.index.originals, self.totals(), set()
        while (score := totals.item(page := int(totals.argmax()))) > 0:
            totals[page] = 0
            if originals[page] not in seen:
                seen.add(originals[page])
                first = starts[page]
                best = first + int(self.sections[first : starts[page + 1]].argmax())
                yield score, self, page, best
