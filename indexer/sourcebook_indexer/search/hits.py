"""One search, over one bundle or several: from a query's text to hits with snippets."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sourcebook_indexer.base.errors import quoted
from sourcebook_indexer.search.analysis import definition_term
from sourcebook_indexer.search.entries import Entry, Filters
from sourcebook_indexer.search.ranking.phrases import phrase_candidates, phrase_test
from sourcebook_indexer.search.ranking.query import Query, needle, phrases_in
from sourcebook_indexer.search.ranking.scores import Candidate, Ranking
from sourcebook_indexer.search.ranking.weights import idf
from sourcebook_indexer.search.snippets import Shown, best_passage, snippet
from sourcebook_indexer.search.store import StoredSection

if TYPE_CHECKING:
    from sourcebook_indexer.search.docs_index import DocsIndex

LEADERS = 5
"""The hits that are reordered by adjacency. A fixed number keeps a short list the start of a longer one."""
QUICK_QUERY_CHARACTERS = 400
QUICK_BUNDLES = 4

_score = attrgetter("score")


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A document's best section."""

    index: "DocsIndex"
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


def without_partial_matches(found: Found) -> list[Hit]:
    """For an identifier that no document has whole, only the hits that show all its pieces."""
    if found.query.exact:
        return found.hits
    needles = [needle(piece) for word in found.query.words if word.wholes for piece in word.pieces]
    texts = (f"{hit.entry.title} {hit.heading} {hit.snippet}".lower() for hit in found.hits)
    return [hit for hit, text in zip(found.hits, texts, strict=True) if all(each in text for each in needles)]


def is_long_work(indexes: Sequence["DocsIndex"], text: str) -> bool:
    """Whether the search may take more than a few milliseconds."""
    many = len(indexes) > QUICK_BUNDLES or len(text) > QUICK_QUERY_CHARACTERS
    return many or bool(phrases_in(text)) or any(index.is_semantic for index in indexes)


def search(
    indexes: Sequence["DocsIndex"], text: str, limit: int, filters: Filters, *, prefix: bool = False
) -> Found:
    query = read_query(indexes, text, prefix)
    remarks = [
        f'No document has "{typed}"; searched for "{meant}".' for typed, meant in query.corrections.items()
    ]
    rankings = []
    for index, terms in zip(indexes, _comparable_terms(indexes, query), strict=True):
        if index.entries:
            rankings.append(Ranking(index, query, terms, index.allowed(filters)))
            # Half a word means nothing.
            if index.is_semantic and not prefix:
                _add_meaning(rankings[-1], query, remarks)
    chosen = _choose(rankings, query, max(limit, LEADERS), remarks)
    hits = [_hit(candidate, query, rank < LEADERS) for rank, candidate in enumerate(chosen)]
    hits.sort(key=_score, reverse=True)
    return Found(hits[:limit], query, remarks)


def read_query(indexes: Sequence["DocsIndex"], text: str, prefix: bool = False) -> Query:
    knows = indexes[0].postings if len(indexes) == 1 else lambda term: any(i.postings(term) for i in indexes)
    return Query(text, knows, [index.vocabulary for index in indexes], indexes[0].weights, prefix)


def explaining(index: "DocsIndex", name: str, limit: int) -> list[Hit]:
    query = read_query([index], f'"{name}"')
    if not index.entries or not query.phrases:
        return []
    definitions = Ranking(index, query, {definition_term(name): 1}, None).candidates()
    mentions = phrase_candidates(Ranking(index, query, query.terms, None), query.phrases)
    by_page: dict[int, Candidate] = {}
    for candidate in chain(islice(definitions, limit), islice(mentions, limit)):
        by_page.setdefault(candidate[2], candidate)
    return [_hit(candidate, query, False) for candidate in by_page.values()][:limit]


def _comparable_terms(indexes: Sequence["DocsIndex"], query: Query) -> list[dict[str, float]]:
    """Each bundle's scores hold its own idea of a term's rarity. This exchanges that for the common one."""
    if len(indexes) == 1:
        return [query.terms]
    found = [[index.postings(term) for term in query.terms] for index in indexes]
    holders = np.array([[len(each.units) if each else 0 for each in row] for row in found], np.intp)
    common = idf(holders.sum(axis=0), sum(index.unit_count for index in indexes))
    weights = [
        (common / idf(own, index.unit_count)) ** index.weights.rarity * list(query.terms.values())
        for index, own in zip(indexes, holders, strict=True)
    ]
    return [dict(zip(query.terms, row.tolist(), strict=True)) for row in weights]


def _add_meaning(ranking: Ranking, query: Query, remarks: list[str]) -> None:
    from sourcebook_indexer.search.embedding import MissingExtra

    try:
        if query.words:
            ranking.add_meaning(query.text)
    except MissingExtra as error:
        if (remark := f"Searched by keyword only: {error}") not in remarks:
            remarks.append(remark)


def _choose(rankings: list[Ranking], query: Query, count: int, remarks: list[str]) -> list[Candidate]:
    if query.phrases:
        if chosen := _best([phrase_candidates(ranking, query.phrases) for ranking in rankings], count):
            return chosen
        phrases = " and ".join(quoted(" ".join(phrase)) for phrase in query.phrases[:3])
        remarks.append(f"No document has {phrases} word for word; searched without the quotes.")
    return _best([ranking.candidates() for ranking in rankings], count)


def _best(sources: list[Iterator[Candidate]], count: int) -> list[Candidate]:
    merged = sources[0] if len(sources) == 1 else heapq.merge(*sources, key=itemgetter(0), reverse=True)
    return list(islice(merged, count))


def _hit(candidate: Candidate, query: Query, is_leader: bool) -> Hit:
    score, ranking, page, number = candidate
    index, text, lowered = ranking.index, "", ""
    section = source = index.store.section(number)
    row = section.row
    # A heading with nothing under it but subsections borrows the first one's text.
    if not section.shown and number + 1 < index.store.starts[page + 1]:
        following = index.store.section(number + 1)
        source = following if following.level > section.level else section
    if source.shown:
        choices = _showing_phrase(source, query.phrases[0]) if query.phrases else source.shown
        shown, lowered = best_passage(section.heading, source.passages, choices, ranking.needles)
        passage, rows_before, indent = shown
        text = snippet(source.passages[passage], indent, ranking.needles)
        if source is section and shown is not section.shown[0]:
            row = section.first_row + rows_before
    if is_leader:
        for pair in query.neighbours:
            if pair in lowered:
                score += candidate[0] * index.weights.adjacency / (len(query.words) - 1)
    return Hit(index, index.entries[page], section.anchor, section.heading, section.line(row), text, score)


def _showing_phrase(section: StoredSection, phrase: list[str]) -> list[Shown]:
    """The passages that have the phrase; all of them if none has, or if the heading shows it."""
    has_phrase = phrase_test(phrase)
    showing = [shown for shown in section.shown if has_phrase(section.passages[shown[0]])]
    return showing if showing and not has_phrase(section.heading) else section.shown
