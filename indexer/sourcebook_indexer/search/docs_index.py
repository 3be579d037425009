"""Searches the documents of one bundle or several."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sourcebook_indexer.base.errors import quoted
from sourcebook_indexer.search.analysis import last_name
from sourcebook_indexer.search.entries import Filters
from sourcebook_indexer.search.hits import Hit, RunnerUp, make_hit
from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.phrases import phrase_candidates
from sourcebook_indexer.search.query import Query, Word, needle, never, phrases_in
from sourcebook_indexer.search.ranking import LEADERS, Candidate, Ranking, add_guesses, best, rank
from sourcebook_indexer.search.store import IS_API, IS_HISTORY, SectionHead, Store
from sourcebook_indexer.search.weights import DOCS_WEIGHTS, DocsWeights, Scores

if TYPE_CHECKING:
    from sourcebook_indexer.search.explaining import Explainer
    from sourcebook_indexer.search.semantic import Meaning

QUICK_QUERY_CHARACTERS = 400
QUICK_BUNDLES = 4
RUNNERS_UP = 2
MOST_DEFINITIONS = 150

_score, _anchor = attrgetter("score"), attrgetter("anchor")
_EVERYTHING = Filters()


class DocsIndex(Index):
    """Safe to share between threads."""

    weights: DocsWeights

    def __init__(self, store: Store, weights: DocsWeights = DOCS_WEIGHTS) -> None:
        super().__init__(store.parts, "docs", store.starts, weights)
        self.store = store
        self._page_weights, traits = np.array(store.weights) / 1000, np.array(store.traits)
        self._is_api, self._is_history = traits & IS_API > 0, traits & IS_HISTORY > 0
        self.has_reference = bool(self._is_api.any())
        self.is_semantic = any(name.startswith("semantic/") for name in store.parts)
        self.priors = lru_cache(32)(self._priors)

    def search(self, query: str, limit: int = 5, *, also: str = "") -> list[Hit]:
        return search([self], query, limit, _EVERYTHING, also=also).hits

    @cached_property
    def explainer(self) -> "Explainer":
        from sourcebook_indexer.search.explaining import Explainer

        is_guide = ~(self._is_api | self._is_history)
        return Explainer(self, self.store, (self._page_weights * is_guide).astype(np.float32))

    def definitions(self, ranking: Ranking, top: float) -> list[tuple[float, "DocsIndex", int, int]]:
        """The reference's strong sections, best first: each one's score, index, page and number."""
        least = top * self.weights.api_runner_up / self.weights.api
        numbers = (ranking.sections > least).nonzero()[0]
        pages = self.pages_of_units[numbers]
        scores = ranking.sections[numbers] * (ranking.priors * self._is_api)[pages]
        order = (-scores).argsort(kind="stable")[: min(np.count_nonzero(scores), MOST_DEFINITIONS)]
        return list(zip(scores[order].tolist(), repeat(self), pages[order].tolist(), numbers[order].tolist()))

    def _priors(self, filters: Filters, with_history: bool) -> Scores:
        history = 1 if with_history else self.weights.history
        priors: Scores = (self._page_weights * np.where(self._is_history, history, 1)).astype(np.float32)
        return priors * np.array(list(map(filters.admit, self.store.entries))) if any(filters) else priors

    @cached_property
    def meaning(self) -> "Meaning":
        from sourcebook_indexer.search.semantic import Meaning

        return Meaning(self.store.parts, self.store.starts, self.weights)


class Found(msgspec.Struct, frozen=True):
    hits: list[Hit]
    query: Query
    guesses: Query | None
    remarks: list[str]
    """Sentences on how the search differed from what was asked."""
    rankings: dict[Ranking, DocsIndex]

    def other_sections(self, hit: Hit) -> list[SectionHead]:
        """The best few of a guide."""
        if hit.entry.kind != "api" and not self.query.phrases:
            for ranking, index in self.rankings.items():
                if index.store is hit.store:
                    numbers = ranking.runners_up(hit.page, hit.section, RUNNERS_UP)
                    return list(filter(_anchor, map(hit.store.head, numbers)))
        return []

    def other_definitions(self) -> Iterator[RunnerUp]:
        """Best first, from the whole API reference: which page holds a definition says little about it.

        A name comes once, since a library repeats its options in every class and function that takes them.
        """
        if self.query.phrases or not any(index.has_reference for index in self.rankings.values()):
            return
        seen = {last_name(hit.heading).lower() for hit in self.hits}
        top = max(
            ranking.sections.item(hit.section) * index.store.weights[hit.page] / 1000
            for ranking, index in self.rankings.items()
            for hit in self.hits
            if hit.store is index.store
        )
        ranked = (index.definitions(ranking, top) for ranking, index in self.rankings.items())
        for _, index, page, number in heapq.merge(*ranked, key=itemgetter(0), reverse=True):
            head = index.store.head(number)
            is_introduction = number == index.starts[page]
            if not is_introduction and (name := last_name(head.heading).lower()) not in seen:
                seen.add(name)
                yield RunnerUp(index.store, index.store.entry(page), head)


def search(
    indexes: Sequence[DocsIndex],
    text: str,
    limit: int,
    filters: Filters,
    *,
    also: str = "",
    prefix: bool = False,
    is_meant: Callable[[Word], bool] = never,
) -> Found:
    """One search over one bundle or several. `also` holds guesses at the documents' own words."""
    query = Query(text, indexes, prefix=prefix, is_meant=is_meant)
    guesses = Query(also, indexes, is_guess=True) if also else None
    remarks, searched, priors = [], [], []
    for typed, meant in query.corrections.items():
        remarks.append(f'No document has "{typed}"; searched for "{meant}".')
    for index in indexes:
        if index.page_count:
            searched.append(index)
            priors.append(index.priors(filters, query.asks_about_change))
    if not searched:
        return Found([], query, guesses, remarks, {})
    rankings = {}
    for number, ranking in enumerate(rank(searched, query, priors)):
        rankings[ranking] = index = searched[number]
        # Half a word means nothing.
        if index.is_semantic and query.words and not prefix:
            _add_meaning(index, ranking, query, remarks)
    if guesses:
        add_guesses(list(rankings), rank(searched, guesses, priors))
    chosen = _choose(rankings, query, max(limit, LEADERS), remarks)
    hits: list[Hit] = []
    adjacency = searched[0].weights.adjacency / (len(query.words) - 1) if query.neighbours else 0
    for candidate in chosen:
        store = rankings[candidate[1]].store
        hits.append(make_hit(store, candidate, query, adjacency if len(hits) < LEADERS else 0))
    hits.sort(key=_score, reverse=True)
    return Found(hits[:limit], query, guesses, remarks, rankings)


def _add_meaning(index: DocsIndex, ranking: Ranking, query: Query, remarks: list[str]) -> None:
    from sourcebook_indexer.search.embedding import MissingExtra

    try:
        index.meaning.add_to(ranking, query.text)
    except MissingExtra as error:
        if (remark := f"Searched by keyword only: {error}") not in remarks:
            remarks.append(remark)


def _choose(
    rankings: dict[Ranking, DocsIndex], query: Query, count: int, remarks: list[str]
) -> list[Candidate]:
    if query.phrases:
        found = [phrase_candidates(r, index.store, query.phrases) for r, index in rankings.items()]
        if chosen := best(found, count):
            return chosen
        phrases = " and ".join(quoted(" ".join(phrase)) for phrase in query.phrases[:3])
        remarks.append(f"No document has {phrases} word for word; searched without the quotes.")
    return best([ranking.candidates(index.store.originals) for ranking, index in rankings.items()], count)


def without_partial_matches(found: Found) -> list[Hit]:
    """For an identifier that no document has whole, only the hits that show all its pieces."""
    if found.query.exact:
        return found.hits
    needles = [needle(piece) for word in found.query.words if word.wholes for piece in word.pieces]
    texts = (f"{hit.entry.title} {hit.heading} {hit.snippet}".lower() for hit in found.hits)
    return [hit for hit, text in zip(found.hits, texts, strict=True) if all(each in text for each in needles)]


def is_long_work(indexes: Sequence[DocsIndex], text: str) -> bool:
    """Whether the search may take more than a few milliseconds."""
    many = len(indexes) > QUICK_BUNDLES or len(text) > QUICK_QUERY_CHARACTERS
    return many or bool(phrases_in(text)) or any(index.is_semantic for index in indexes)
