"""Turns a corpus into postings whose weights are BM25F scores, for sections and for whole pages.

Batches of pages are counted on all cores and spooled to disk. They are then merged a slice of the terms at
a time, so memory grows with the vocabulary and not with the text.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, count, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.search.analysis import SYNONYM
from sourcebook_indexer.search.english import synonyms
from sourcebook_indexer.search.index.counting import (
    FREQUENCY_BITS,
    FULL_FREQUENCY,
    Corpus,
    TermCounts,
    count_terms,
)
from sourcebook_indexer.search.index.vocabulary import write_vocabulary
from sourcebook_indexer.search.index.whoosh_reader import WEIGHT_STEP
from sourcebook_indexer.search.index.whoosh_writer import SortedPostings, write_whoosh
from sourcebook_indexer.search.weights import Weights, idf

BATCH_CHARACTERS = 500_000
MOST_BATCHES = 500
REMEMBERED_WORDS = 200_000
SLICE_POSTINGS = 1_000_000
UNIT_BITS = 27
"""A term of a slice, a unit and a frequency fit in one 64-bit number."""
SYNONYM_POSTINGS = 300
"""Only the best units of a word's synonyms are worth the time that each adds to a search."""


def write_index(generation: Path, name: str, corpus: Corpus, weights: Weights, progress: Progress) -> None:
    lengths = corpus.page_lengths
    batches = _runs(lengths, max(BATCH_CHARACTERS, lengths.sum() / MOST_BATCHES))
    count_batch = partial(count_terms, corpus, lru_cache(REMEMBERED_WORDS)(corpus.terms), weights)
    counted = map_on_cores(count_batch, batches, lambda _: BATCH_CHARACTERS)
    with tempfile.TemporaryFile(dir=generation) as file:
        spool = _Spool(file)
        for pages, counts in zip(batches, counted, strict=True):
            spool.add(counts)
            progress(f"Indexing {name}", pages.stop, len(lengths))
        write_vocabulary(generation, name, spool.words, corpus.language)
        spool.words.clear()
        slices = spool.slices(corpus.starts.item(-1), len(lengths), weights)
        write_whoosh(generation, name, _with_synonyms(slices, weights), corpus.starts.item(-1) + len(lengths))


def _runs(sizes: NDArray[Any], room: float) -> list[range]:
    """Cuts items into runs of about one size."""
    _, firsts = np.unique(np.cumsum(sizes) // room, return_index=True)
    return [range(start, end) for start, end in pairwise([*firsts.tolist(), len(sizes)])]


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._batches: list[tuple[int, NDArray[np.int32]]] = []
        """Where each one's postings start, and a column for each term: its number, sections and pages."""
        self.words: Counter[str] = Counter()

    def add(self, counts: TermCounts) -> None:
        numbers = np.fromiter(map(self._numbers.__getitem__, counts.terms), np.int32, len(counts.terms))
        self._batches.append((self._file.tell(), np.array([numbers, counts.sections, counts.pages])))
        self._file.write(counts.postings.data)
        self.words.update(counts.words)

    def slices(self, section_count: int, page_count: int, weights: Weights) -> Iterator[SortedPostings]:
        terms = sorted(self._numbers)
        ranks = np.argsort(np.fromiter(map(self._numbers.__getitem__, terms), np.intp, len(terms)))
        holders = np.zeros((2, len(terms)), np.intp)
        for _, table in self._batches:
            table[0] = ranks[table[0]]
            holders[:, table[0]] += table[1:]
        rarities = idf(holders, np.array([[section_count], [page_count]])) ** weights.rarity
        rarities *= np.array([[1], [weights.page]]) / FULL_FREQUENCY / WEIGHT_STEP
        sizes = holders.sum(axis=0)
        for run in _runs(sizes + 1, SLICE_POSTINGS):
            keys = np.sort(np.concatenate([self._read(*batch, run) for batch in self._batches]))
            scores = rarities[:, run.start : run.stop].T.repeat(holders[:, run.start : run.stop].T.ravel())
            scores *= keys & FULL_FREQUENCY
            held = run.start + np.flatnonzero(sizes[run.start : run.stop])
            yield SortedPostings(
                [terms[rank] for rank in held.tolist()],
                np.append(0, np.cumsum(sizes[held])),
                keys >> FREQUENCY_BITS & 2**UNIT_BITS - 1,
                np.ceil(scores).clip(max=2**16 - 1).astype(np.ushort),
            )

    def _read(self, offset: int, table: NDArray[np.int32], run: range) -> NDArray[np.intp]:
        """A batch's postings for some of the terms, each headed by its term's place in the run."""
        start, stop = np.searchsorted(table[0], [run.start, run.stop])
        sizes = table[1:, start:stop].sum(axis=0)
        self._file.seek(offset + 8 * int(table[1:, :start].sum()))
        postings = np.frombuffer(self._file.read(8 * int(sizes.sum())), np.intp)
        places = table[0, start:stop].astype(np.intp) - run.start
        return postings | (places << UNIT_BITS + FREQUENCY_BITS).repeat(sizes)


def _with_synonyms(slices: Iterator[SortedPostings], weights: Weights) -> Iterator[SortedPostings]:
    """Adds for each common word a term that scores where its synonyms do."""
    best: dict[str, list[int]] = {}
    for postings in slices:
        yield postings
        ranked = postings.weights.astype(np.intp) << 32 | postings.units
        for term, (start, end) in zip(postings.terms, pairwise(postings.starts.tolist()), strict=True):
            if term in synonyms():
                best[term] = np.sort(ranked[start:end])[-SYNONYM_POSTINGS:].tolist()
    found = {
        SYNONYM + term: sorted(chain.from_iterable(best.get(each, ()) for each in others))[-SYNONYM_POSTINGS:]
        for term, others in sorted(synonyms().items())
        if weights.synonym and not others.isdisjoint(best)
    }
    if found:
        ranked = np.fromiter(chain.from_iterable(found.values()), np.intp)[::-1]
        places = np.arange(len(found)).repeat(list(map(len, found.values())))[::-1]
        # Of several synonyms in one unit, the first is the best.
        keys, firsts = np.unique(places << 32 | ranked & 0xFFFFFFFF, return_index=True)
        starts = np.searchsorted(keys >> 32, np.arange(len(found) + 1))
        scores = np.ceil((ranked[firsts] >> 32) * weights.synonym).astype(np.ushort)
        yield SortedPostings(list(found), starts, keys & 0xFFFFFFFF, scores)
