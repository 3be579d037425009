"""Scores one bundle's pages for a query: a page's own score plus that of its best section."""

import re
from collections.abc import Iterator, Mapping
from math import log
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.docs.analysis import DEFINED, analyse
from sourcebook_indexer.docs.query import Query, needle
from sourcebook_indexer.docs.snippets import Needles
from sourcebook_indexer.docs.store import StoredSection
from sourcebook_indexer.docs.weights import Weights

if TYPE_CHECKING:
    from sourcebook_indexer.docs.index import DocsIndex

MOST_NEEDLES = 6
RELATED = 0.3
"""The similarity above which a page is found without having any word of the query."""
WEAKEST_SCORE = 0.1

Scores = NDArray[np.float64]


class Candidate(msgspec.Struct, gc=False):
    score: float
    ranking: "Ranking"
    page: int
    section: StoredSection


class Ranking:
    def __init__(
        self, index: "DocsIndex", query: Query, terms: Mapping[str, float], allowed: NDArray[np.bool] | None
    ) -> None:
        """`terms` are the query's, perhaps weighted for several bundles; `allowed` marks the pages wanted."""
        self.index = index
        self._found = {
            term: (postings, weight) for term, weight in terms.items() if (postings := index.postings(term))
        }
        scores = self._unit_scores(query.exact, index.weights)
        section_count = index.store.starts[-1]
        self._sections = scores[:section_count]
        self._pages = np.maximum.reduceat(self._sections, index.first_sections)
        self._pages += scores[section_count:]
        standing = index.standing_with_history if query.asks_about_change else index.standing
        self._standing = standing if allowed is None else standing * allowed

    def _unit_scores(self, exact: str, weights: Weights) -> Scores:
        if not (found := self._found.values()):
            return np.zeros(self.index.unit_count)
        units = np.concatenate([units for (units, _), _ in found])
        values = np.concatenate([values if weight == 1 else values * weight for (_, values), weight in found])
        scores: Scores = np.bincount(units, values, self.index.unit_count)  # type: ignore[assignment]
        if exact in self._found:
            scores[self._found[exact][0][0]] += weights.exact * scores.max()
        return scores

    def add_meaning(self, sections: Scores, pages: Scores) -> None:
        """Mixes in similarities. The top score stays as it was, so that it still compares across bundles."""
        top = (self._pages * (self._standing > 0)).max() or WEAKEST_SCORE
        weight = self.index.weights.meaning
        fused = np.where((self._pages > 0) | (pages > RELATED), self._pages / top + weight * pages.clip(0), 0)
        self._pages = fused * (top / (fused.max() or 1))
        self._sections = self._sections / (self._sections.max() or 1) + weight * sections

    def candidates(self) -> Iterator[Candidate]:
        """Each page that scores, with its best section, best first. Of a page's editions only one comes."""
        store, totals, seen = self.index.store, self._pages * self._standing, set()
        while (score := totals.item(page := int(totals.argmax()))) > 0:
            totals[page] = 0
            if (original := store.original(page)) not in seen:
                seen.add(original)
                first = store.starts[page]
                best = first + int(self._sections[first : store.starts[page + 1]].argmax())
                yield Candidate(score, self, page, store.section(best))

    def phrase_candidates(
        self, phrases: list[list[str]], patterns: list[re.Pattern[str]]
    ) -> Iterator[Candidate]:
        """The pages that have every phrase, each with its best section that has the first."""
        store, totals, seen = self.index.store, self._pages * self._standing, set()
        possible = [self._holding(phrase) for phrase in phrases]
        for sections in possible:
            totals *= np.logical_or.reduceat(sections, self.index.first_sections)
        for page in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
            if store.original(page) not in seen:
                found = [self._with_phrase(page, *pair) for pair in zip(patterns, possible, strict=True)]
                if found[0] and all(found):
                    seen.add(store.original(page))
                    yield Candidate(totals.item(page), self, page, found[0])

    def _holding(self, phrase: list[str]) -> NDArray[np.bool]:
        """Marks the sections that have all the words, in any order."""
        terms = {piece for word in phrase for piece in analyse(word)[0]}
        counts = np.zeros(self.index.unit_count, np.intp)
        for units, _ in filter(None, map(self.index.postings, terms)):
            counts[units] += 1
        return np.equal(counts[: len(self._sections)], len(terms))

    def _with_phrase(
        self, page: int, pattern: re.Pattern[str], possible: NDArray[np.bool]
    ) -> StoredSection | None:
        store = self.index.store
        numbers = store.starts[page] + np.flatnonzero(possible[store.starts[page] : store.starts[page + 1]])
        sections = map(store.section, numbers[np.argsort(-self._sections[numbers], kind="stable")].tolist())
        return next((each for each in sections if pattern.search(each.lower_text())), None)

    def needles(self) -> Needles:
        """What a snippet should show: the query's most telling terms."""
        total = self.index.unit_count
        worths = [
            (needle(term), weight * log(1 + total / len(units)))
            for term, ((units, _), weight) in self._found.items()
            if term[0] != DEFINED
        ]
        return (
            worths
            if len(worths) <= MOST_NEEDLES
            else sorted(worths, key=lambda pair: -pair[1])[:MOST_NEEDLES]
        )
