"""One search, over one bundle or several: from a query's text to hits with snippets."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sourcebook_indexer.docs.analysis import definition_term
from sourcebook_indexer.docs.query import Query, phrase_pattern, phrases_in
from sourcebook_indexer.docs.ranking import Candidate, Ranking
from sourcebook_indexer.docs.snippets import Needles, snippet
from sourcebook_indexer.docs.store import Entry, Filters
from sourcebook_indexer.docs.weights import idf
from sourcebook_indexer.errors import quoted

if TYPE_CHECKING:
    from sourcebook_indexer.docs.index import DocsIndex

LEADERS = 5
"""The hits that are reordered by adjacency. A fixed number keeps a short list the start of a longer one."""
ADJACENT_WORTH = 2.0
QUICK_QUERY_CHARACTERS = 400
QUICK_BUNDLES = 4

_score = attrgetter("score")


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A document's best section."""

    source: int
    """Which of the searched indexes has it."""
    entry: Entry
    anchor: str
    heading: str
    line: int
    snippet: str
    score: float


class Found(msgspec.Struct, frozen=True):
    hits: list[Hit]
    query: Query
    remarks: list[str]
    """Sentences on how the search differed from what was asked."""


def is_long_work(indexes: Sequence["DocsIndex"], text: str) -> bool:
    """Whether the search may take more than a few milliseconds."""
    many = len(indexes) > QUICK_BUNDLES or len(text) > QUICK_QUERY_CHARACTERS
    return many or bool(phrases_in(text)) or any(index.is_semantic for index in indexes)


def search(
    indexes: Sequence["DocsIndex"], text: str, limit: int, filters: Filters, *, prefix: bool = False
) -> Found:
    query = Query(text, indexes, indexes[0].weights, prefix)
    remarks = [
        f'No document has "{typed}"; searched for "{meant}".' for typed, meant in query.corrections.items()
    ]
    rankings = {}
    for source, (index, terms) in enumerate(zip(indexes, _comparable_terms(indexes, query), strict=True)):
        if index.entries:
            rankings[ranking := Ranking(index, query, terms, index.allowed(filters))] = source
            # Half a word means nothing.
            if index.is_semantic and not prefix:
                _add_meaning(ranking, query, remarks)
    chosen = _choose(list(rankings), query, max(limit, LEADERS), remarks)[:limit]
    # Words that stand together in the query are worth seeing together.
    neighbours = [(pair, ADJACENT_WORTH) for pair in query.neighbours[:2]]
    needles = {ranking: [*ranking.needles(), *neighbours, *query.unfolded()] for ranking in rankings}
    return Found(
        [_hit(each, rankings[each.ranking], needles[each.ranking]) for each in chosen], query, remarks
    )


def explaining(index: "DocsIndex", name: str, limit: int) -> list[Hit]:
    query = Query(f'"{name}"', [index], index.weights)
    if not index.entries or not query.phrases:
        return []
    defining = Ranking(index, query, {definition_term(name): 1}, None)
    mentioning = Ranking(index, query, query.terms, None)
    mentions = mentioning.phrase_candidates(query.phrases, [phrase_pattern(query.phrases[0])])
    by_page: dict[int, Candidate] = {}
    for candidate in chain(islice(defining.candidates(), limit), islice(mentions, limit)):
        by_page.setdefault(candidate.page, candidate)
    return [_hit(candidate, 0, mentioning.needles()) for candidate in by_page.values()][:limit]


def _comparable_terms(indexes: Sequence["DocsIndex"], query: Query) -> list[dict[str, float]]:
    """Each bundle's scores hold its own idea of a term's rarity. This exchanges that for the common one."""
    if len(indexes) == 1:
        return [query.terms]
    found = [[index.postings(term) for term in query.terms] for index in indexes]
    holders = np.array([[len(each[0]) if each else 0 for each in row] for row in found], np.intp)
    common = idf(holders.sum(axis=0), sum(index.unit_count for index in indexes))
    weights = [
        (common / idf(own, index.unit_count)) ** index.weights.rarity * list(query.terms.values())
        for index, own in zip(indexes, holders, strict=True)
    ]
    return [dict(zip(query.terms, row.tolist(), strict=True)) for row in weights]


def _add_meaning(ranking: Ranking, query: Query, remarks: list[str]) -> None:
    from sourcebook_indexer.docs.model import MissingExtra

    try:
        if query.words:
            ranking.add_meaning(*ranking.index.meaning.similarities(query.corrected_text()))
    except MissingExtra as error:
        if (remark := f"Searched by keyword only: {error}") not in remarks:
            remarks.append(remark)


def _choose(rankings: list[Ranking], query: Query, count: int, remarks: list[str]) -> list[Candidate]:
    if query.phrases:
        patterns = [phrase_pattern(phrase) for phrase in query.phrases]
        if chosen := _best(
            [ranking.phrase_candidates(query.phrases, patterns) for ranking in rankings], count
        ):
            return chosen
        phrases = " and ".join(quoted(" ".join(phrase)) for phrase in query.phrases[:3])
        remarks.append(f"No document has the phrase {phrases}; searched for its words.")
    chosen = _best([ranking.candidates() for ranking in rankings], count)
    if query.neighbours:
        for candidate in chosen[:LEADERS]:
            text = candidate.section.lower_text()
            share = sum([pair in text for pair in query.neighbours]) / (len(query.words) - 1)
            candidate.score *= 1 + candidate.ranking.index.weights.adjacency * share
        chosen.sort(key=_score, reverse=True)
    return chosen


def _best(sources: list[Iterator[Candidate]], count: int) -> list[Candidate]:
    return list(
        islice(sources[0] if len(sources) == 1 else heapq.merge(*sources, key=_score, reverse=True), count)
    )


def _hit(candidate: Candidate, source: int, needles: Needles) -> Hit:
    section = candidate.section
    row, text = snippet(section, needles)
    entry = candidate.ranking.index.entries[candidate.page]
    return Hit(source, entry, section.anchor, section.heading, section.line(row), text, candidate.score)
