"""Scores pages for a query: a page's own score plus that of its best section, times its prior."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import log
from operator import index as as_int
from operator import itemgetter

import numpy as np

from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.index.whoosh_reader import WEIGHT, WEIGHT_STEP
from sourcebook_indexer.search.query import Query
from sourcebook_indexer.search.weights import Numbers, Scores, idf

MOST_NEEDLES = 5
LEADERS = 5
"""The hits that are reordered by their text. A fixed number keeps a short list the start of a longer one."""

Needles = Sequence[tuple[str, float]]
"""Lower-case text that shows a term, and what finding it is worth."""
Candidate = tuple[float, "Ranking", int, int]
"""A score, where it comes from, a page, and that page's best section."""

_worth = itemgetter(1)
# Each call of numpy costs about as much as a thousand postings, and more if it must look a type up.
_SCORE, _BITS, _NUMBER = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.intp)
_STEP = np.array(WEIGHT_STEP, _SCORE)
_add_at, _maximum_at, _maximum_of_runs = np.add.at, np.maximum.at, np.maximum.reduceat


class Ranking:
    """One index's scores."""

    def __init__(self, index: Index, query: Query, terms: Mapping[str, float], priors: Scores) -> None:
        """`terms` are the query's, perhaps weighted for several indexes. A prior of 0 leaves a page out."""
        self.index, self.priors = index, priors
        units, values, weighted, needles, end = [], [], [], [], 0
        for term, weight in terms.items():
            if postings := index.postings(term):
                units.append(postings.units)
                values.append(postings.weights)
                if weight != 1:
                    weighted.append((end, end + postings.count, weight))
                if term in query.needles:
                    needles.append((query.needles[term], weight * log(1 + index.unit_count / postings.count)))
                end += postings.count
        needles.sort(key=_worth, reverse=True)
        self.needles = needles[:MOST_NEEDLES]
        """What a snippet should show, the most telling first."""
        found = np.frombuffer(b"".join(units), index.unit_type).astype(_NUMBER)
        gains = np.frombuffer(b"".join(values), WEIGHT).astype(_SCORE)
        gains *= _STEP
        for start, end, weight in weighted:
            part = gains[start:end]
            part *= weight
        scores = np.zeros(index.unit_count, _SCORE)
        _add_at(scores, found, gains)
        if query.exact in terms:
            scores[index.units(query.exact)] *= index.weights.exact
        self.sections = scores[: index.section_count]
        self.pages = self._best_sections(scores, found)
        self.pages += scores[index.section_count :]

    def _best_sections(self, scores: Scores, found: Numbers) -> Scores:
        """Goes through the postings or through the pages, whichever is quicker."""
        # Floats that are not negative have the order of their bits, and integers compare twice as fast.
        index = self.index
        if len(found) + 1000 > 4 * index.page_count:
            return _maximum_of_runs(self.sections.view(_BITS), index.first_sections).view(_SCORE)
        best = np.zeros(index.page_count + 1, _BITS)
        _maximum_at(best, index.pages_of_units.take(found), scores.take(found).view(_BITS))
        return best[:-1].view(_SCORE)

    def totals(self) -> Scores:
        return self.pages * self.priors

    def candidates(self, originals: Sequence[int]) -> Iterator[Candidate]:
        """Each page that scores, best first. Of those with the same original only one comes."""
        starts, sections, seen = self.index.starts, self.sections, set()
        for page, score in descending(self.totals(), 0):
            if originals[page] not in seen:
                seen.add(originals[page])
                first = starts[page]
                yield score, self, page, first + as_int(sections[first : starts[page + 1]].argmax())

    def runners_up(self, page: int, best: int, limit: int) -> list[int]:
        """The page's other sections that have this share of the best one's score, best first."""
        first = self.index.starts[page]
        scores = self.sections[first : self.index.starts[page + 1]].copy()
        least, scores[best - first] = self.index.weights.runner_up * self.sections.item(best), 0
        return [first + number for number, _ in islice(descending(scores, least), limit)]


def descending(scores: Scores, least: float) -> Iterator[tuple[int, float]]:
    """The places and values of those above `least`, each set to 0 as it comes. Few are ever asked for."""
    best, values = scores.argmax, scores.data
    while (score := values[place := as_int(best())]) > least:
        values[place] = 0
        yield place, score


def rank(indexes: Sequence[Index], query: Query, priors: Sequence[Scores]) -> list[Ranking]:
    """Each index's scores hold its own idea of a term's rarity. This exchanges that for the common one."""
    if len(indexes) == 1:
        return [Ranking(indexes[0], query, query.terms, priors[0])]
    found = [[index.postings(term) for term in query.terms] for index in indexes]
    holders = np.array([[each.count if each else 0 for each in row] for row in found], np.intp)
    sizes = np.array([[index.unit_count] for index in indexes])
    weights = (idf(holders.sum(axis=0), sizes.sum()) / idf(holders, sizes)) ** indexes[0].weights.rarity
    weights *= list(query.terms.values())
    return [
        Ranking(index, query, dict(zip(query.terms, own, strict=True)), prior)
        for index, own, prior in zip(indexes, weights.tolist(), priors, strict=True)
    ]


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
