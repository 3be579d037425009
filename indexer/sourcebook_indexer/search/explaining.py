"""The documents that explain a definition: its own entry in the API reference, and guides that name it."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.analysis import analyse, definition_term
from sourcebook_indexer.search.docs_index import DocsIndex
from sourcebook_indexer.search.entries import Entry, Filters
from sourcebook_indexer.search.hits import Hit, make_hit
from sourcebook_indexer.search.phrases import phrase_candidates
from sourcebook_indexer.search.query import Query
from sourcebook_indexer.search.ranking import Ranking, Scores
from sourcebook_indexer.search.store import StoredSection

SECTIONS_BACK = 64
"""The parameters of a comment above a definition have their sections between its own and its line."""


class Kinds(NamedTuple):
    priors: Scores
    """Zero for the API reference and for change logs."""
    is_guide: NDArray[np.bool]
    """By unit."""
    references: dict[str, int]
    """The page of each source file's API reference."""


_kinds: WeakKeyDictionary[DocsIndex, Kinds] = WeakKeyDictionary()


def kinds_of(index: DocsIndex) -> Kinds:
    if index not in _kinds:
        is_guide = np.array([*(each.kind != "api" and not each.is_history for each in index.entries), False])
        references = {each.path: page for page, each in enumerate(index.entries) if each.kind == "api"}
        priors = index.priors(Filters(), False) * is_guide[:-1]
        _kinds[index] = Kinds(priors, is_guide[index.pages_of_units], references)
    return _kinds[index]


def reference_entry(
    index: DocsIndex, path: str, line: int, signature: str
) -> tuple[Entry, StoredSection] | None:
    """The section for the definition at a place in the source."""
    if (page := kinds_of(index).references.get(path)) is None:
        return None
    numbers = range(*index.store.starts[page : page + 2])
    after = bisect_right(
        numbers, line, key=lambda number: (each := index.store.section(number)).line(each.row)
    )
    for section in map(index.store.section, numbers[max(after - SECTIONS_BACK, 1) : after][::-1]):
        if section.defines and not section.heading.endswith(")"):
            is_its_own = any(f"\n{signature}" in passage for passage in section.passages)
            return (index.entries[page], section) if is_its_own else None
    return None


def guides_naming(index: DocsIndex, name: str) -> Iterator[Hit]:
    """Those that define this very name, and then those that mention it."""
    priors, is_guide, _ = kinds_of(index)
    # Most names in a large tree are in no guide, which their postings show at once.
    for term in analyse(name.rpartition(".")[2])[0]:
        if not (postings := index.postings(term)) or not is_guide[postings.units].any():
            return
    if not (query := Query(f'"{name}"', [index])).phrases:
        return
    definitions = Ranking(index, query, {definition_term(name): 1}, priors).candidates(index.originals)
    ranking, seen = Ranking(index, query, query.terms, priors), set()
    for candidate in chain(
        definitions, phrase_candidates(ranking, index.store, index.originals, query.phrases)
    ):
        if candidate[2] not in seen:
            seen.add(candidate[2])
            yield make_hit(index.store, candidate, query, False)
