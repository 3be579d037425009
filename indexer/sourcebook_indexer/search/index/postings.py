"""Turns documents into postings whose weights are BM25F scores, for sections and for whole pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.analysis import stem
from sourcebook_indexer.search.english import SYNONYMS
from sourcebook_indexer.search.index.counting import Counts, TermCounter
from sourcebook_indexer.search.index.whoosh_writer import SortedPostings
from sourcebook_indexer.search.ranking.weights import Weights, idf

SECTION_SATURATION, PAGE_SATURATION = 1.5, 4.0
"""BM25's k1."""
BATCH_CHARACTERS = 500_000
SYNONYM_POSTINGS = 300
"""Only a synonym's best units are worth the time that each adds to a search."""


class _Table(msgspec.Struct):
    """Postings in any order."""

    numbers: dict[str, int]
    terms: NDArray[np.int32]
    units: NDArray[np.int32]
    values: NDArray[np.float32]


def score_documents(
    documents: Sequence[Document], weights: Weights, progress: Progress
) -> tuple[SortedPostings, Counter[str]]:
    """The postings, and how often each word is used."""
    counter = TermCounter(documents, weights)
    table, words = _joined(_counts(counter, progress))
    _weigh(table, int(counter.starts[-1]), len(documents), weights)
    if weights.synonym:
        _add_synonyms(table, weights.synonym)
    return _sorted(table), words


def _counts(counter: TermCounter, progress: Progress) -> Iterator[Counts]:
    total = len(counter.page_lengths)
    _, firsts = np.unique(np.cumsum(counter.page_lengths) // BATCH_CHARACTERS, return_index=True)
    batches = [range(start, end) for start, end in pairwise([*firsts.tolist(), total])]
    counted = map_on_cores(counter.count, batches, lambda _: BATCH_CHARACTERS)
    for pages, counts in zip(batches, counted, strict=True):
        yield counts
        progress("Indexing documents", pages.stop, total)


def _joined(batches: Iterator[Counts]) -> tuple[_Table, Counter[str]]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    words: Counter[str] = Counter()
    terms, units, values = [np.empty(0, np.int32)], [np.empty(0, np.int32)], [np.empty(0, np.float32)]
    for batch in batches:
        terms.append(np.array([numbers[term] for term in batch.terms], np.int32)[batch.term_numbers])
        units.append(batch.units)
        values.append(batch.frequencies)
        words.update(batch.words)
    return _Table(dict(numbers), np.concatenate(terms), np.concatenate(units), np.concatenate(values)), words


def _weigh(table: _Table, section_count: int, page_count: int, weights: Weights) -> None:
    """Replaces frequencies by scores."""
    is_page = table.units >= section_count
    levels = (
        (~is_page, section_count, SECTION_SATURATION, 1),
        (is_page, page_count, PAGE_SATURATION, weights.page),
    )
    for chosen, total, saturation, share in levels:
        terms, frequencies = table.terms[chosen], table.values[chosen]
        rarities = share * idf(np.bincount(terms), total) ** weights.rarity
        table.values[chosen] = rarities[terms] * frequencies / (frequencies + saturation)


def _add_synonyms(table: _Table, share: float) -> None:
    """A word also scores where a synonym does, so that a search pays nothing to look for them."""
    synonyms: dict[str, set[str]] = defaultdict(set)
    for group in SYNONYMS.split(","):
        stems = {stem(word) for word in group.split()}
        for term in stems:
            synonyms[term] |= (stems - {term}) & table.numbers.keys()
    rows = np.flatnonzero(np.isin(table.terms, [table.numbers[t] for t in synonyms if t in table.numbers]))
    rows = rows[np.argsort(-table.values[rows], kind="stable")]
    best_first = table.terms[rows]
    best = {
        t: rows[best_first == table.numbers[t]][:SYNONYM_POSTINGS] for t in synonyms if t in table.numbers
    }
    terms, units, values = [table.terms], [table.units], [table.values]
    for term, others in synonyms.items():
        if others:
            found = np.concatenate([best[other] for other in sorted(others)])
            found = found[np.argsort(-table.values[found], kind="stable")[:SYNONYM_POSTINGS]]
            found = found[np.unique(table.units[found], return_index=True)[1]]
            terms.append(np.full(len(found), table.numbers.setdefault(term, len(table.numbers)), np.int32))
            units.append(table.units[found])
            values.append(table.values[found] * np.float32(share))
    table.terms, table.units, table.values = (
        np.concatenate(terms),
        np.concatenate(units),
        np.concatenate(values),
    )


def _sorted(table: _Table) -> SortedPostings:
    """Adds up the postings of one term for one unit."""
    names = sorted(table.numbers)
    ranks = np.empty(len(names), np.int64)
    ranks[[table.numbers[name] for name in names]] = np.arange(len(names))
    keys = ranks[table.terms] << 32 | table.units
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, weights = keys[firsts], np.add.reduceat(table.values[order], firsts)
    starts = np.flatnonzero(np.diff(keys >> 32, prepend=-1))
    terms = [names[rank] for rank in (keys[starts] >> 32).tolist()]
    return SortedPostings(terms, np.append(starts, len(keys)), keys & 0xFFFFFFFF, weights)
