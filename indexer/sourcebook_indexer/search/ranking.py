"""Scores pages for a query: a page's own score plus that of its best section, times its prior."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.query import Query
from sourcebook_indexer.search.weights import idf

MOST_NEEDLES = 5
LEADERS = 5
"""The hits that are reordered by their text. A fixed number keeps a short list the start of a longer one."""

Scores = NDArray[np.float32]
Needles = Sequence[tuple[str, float]]
"""Lower-case text that shows a term, and what finding it is worth."""
Candidate = tuple[float, "Ranking", int, int]
"""A score, where it comes from, a page, and that page's best section."""

_worth = itemgetter(1)


class Ranking:
    """One index's scores."""

    def __init__(self, index: Index, query: Query, terms: Mapping[str, float], priors: Scores) -> None:
        """`terms` are the query's, perhaps weighted for several indexes. A prior of 0 leaves a page out."""
        self.index, self.priors = index, priors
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
        self.pages = self._best_sections(scores, found)
        self.pages += scores[index.section_count :]

    def _best_sections(self, scores: Scores, found: NDArray[np.intp]) -> Scores:
        """Goes through the postings or through the pages, whichever is quicker."""
        # Floats that are not negative have the order of their bits, and integers compare twice as fast.
        index, bits = self.index, scores.view(np.int32)
        if len(found) > 3 * index.page_count:
            return np.maximum.reduceat(bits[: index.section_count], index.first_sections).view(np.float32)
        best = np.zeros(index.page_count + 1, np.int32)
        np.maximum.at(best, index.pages_of_units.take(found), bits.take(found))
        return best[:-1].view(np.float32)

    def totals(self) -> Scores:
        return self.pages * self.priors

    def candidates(self, originals: Sequence[int]) -> Iterator[Candidate]:
        """Each page that scores, best first. Of those with the same original only one comes."""
        starts, totals, seen = self.index.starts, self.totals(), set()
        while (score := totals.item(page := int(totals.argmax()))) > 0:
            totals[page] = 0
            if originals[page] not in seen:
                seen.add(originals[page])
                first = starts[page]
                best = first + int(self.sections[first : starts[page + 1]].argmax())
                yield score, self, page, best

    def runners_up(self, page: int, best: int, limit: int) -> list[int]:
        """The page's other sections that have this share of the best one's score, best first."""
        first = self.index.starts[page]
        scores = self.sections[first : self.index.starts[page + 1]]
        strong = (scores > self.index.weights.runner_up * self.sections.item(best)).nonzero()[0].tolist()
        strong.sort(key=scores.item, reverse=True)
        return [first + number for number in strong if first + number != best][:limit]


def rank(indexes: Sequence[Index], query: Query, priors: Sequence[Scores]) -> list[Ranking]:
    """Each index's scores hold its own idea of a term's rarity. This exchanges that for the common one."""
    if len(indexes) == 1:
        return [Ranking(indexes[0], query, query.terms, priors[0])]
    found = [[index.postings(term) for term in query.terms] for index in indexes]
    holders = np.array([[len(each.units) if each else 0 for each in row] for row in found], np.intp)
    common = idf(holders.sum(axis=0), sum(index.unit_count for index in indexes))
    rankings = []
    for index, own, prior in zip(indexes, holders, priors, strict=True):
        weights = (common / idf(own, index.unit_count)) ** index.weights.rarity * list(query.terms.values())
        rankings.append(Ranking(index, query, dict(zip(query.terms, weights.tolist(), strict=True)), prior))
    return rankings


def add_guesses(rankings: Sequence[Ranking], guessed: Sequence[Ranking]) -> None:
    """Mixes in the scores of a caller's guesses.

    They lead when some section suits both them and the query, and count little when none does.
    """
    top = _scale(rankings) or 1
    _scale(guessed)
    weights = rankings[0].index.weights
    pairs = list(zip(rankings, guessed, strict=True))
    both = [np.maximum.reduceat(a.sections * b.sections, a.index.first_sections) for a, b in pairs]
    agreement = max(
        shared.max(where=ranking.priors > 0, initial=0)
        for shared, ranking in zip(both, rankings, strict=True)
    )
    trust = np.float32(np.interp(agreement, weights.agreement, weights.guesses))
    for (ranking, guess), shared in zip(pairs, both, strict=True):
        ranking.pages = np.sqrt(ranking.pages**2 + trust * (guess.pages**2 + shared))
        ranking.pages *= top
        ranking.sections = np.sqrt(
            ranking.sections**2 + trust * guess.sections * (guess.sections + ranking.sections)
        )
        ranking.needles += [each for each in guess.needles if each not in ranking.needles]


def _scale(rankings: Sequence[Ranking]) -> float:
    """Makes the top scores of pages and of sections 1. Returns what the former was."""
    top = max(float(ranking.totals().max()) for ranking in rankings)
    top_section = max(float(ranking.sections.max()) for ranking in rankings)
    for ranking in rankings:
        ranking.pages /= top or 1
        ranking.sections /= top_section or 1
    return top


def best(sources: list[Iterator[Candidate]], count: int) -> list[Candidate]:
    merged = sources[0] if len(sources) == 1 else heapq.merge(*sources, key=itemgetter(0), reverse=True)
    return list(islice(merged, count))


def excerpt(text: str, needles: Needles, room: int) -> str:
    """So many characters of a long text, around the most telling needle in it."""
    lowered = text.lower()
    found = next((lowered.find(needle) for needle, _ in needles if needle in lowered), 0)
    start = max(min(found - room // 3, len(text) - room), 0)
    return "…" * (start > 0) + text[start : start + room] + "…" * (start + room < len(text))
