"""Counts the terms of a run of pages, weighted by where they stand and by the length of the text."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, compress, count
from typing import Any, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.index.vocabulary import is_spelt
from sourcebook_indexer.search.weights import Weights

Field = tuple[int, list[str], float, float]
"""A section's number, some words, and what each counts for that section and for its page."""

FREQUENCY_BITS = 16
FULL_FREQUENCY = 2**FREQUENCY_BITS - 1


class Corpus(Protocol):
    """What an index is made of. Its *units* are every section, and then every page."""

    starts: NDArray[np.intp]
    """Each page's first section, and last the number of sections."""
    page_lengths: NDArray[np.float64]
    language: str

    def fields(self, page: int) -> Iterator[Field]:
        """In the order of the sections."""

    def terms(self, word: str) -> list[str]: ...


class TermCounts(msgspec.Struct):
    terms: list[str]
    """In order."""
    sections: NDArray[np.int32]
    pages: NDArray[np.int32]
    """How many of each hold each term."""
    postings: NDArray[np.intp]
    """By term and unit: the unit, and below it `FREQUENCY_BITS` for BM25's saturated frequency."""
    words: dict[str, int]
    """How often each is used."""


def count_terms(
    corpus: Corpus, terms_of: Callable[[str], list[str]], weights: Weights, pages: range
) -> TermCounts:
    """`terms_of` is the corpus's `terms`, with a memory."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    tokens: list[str] = []
    fields = []
    for page in pages:
        for section, found, in_section, in_page in corpus.fields(page):
            tokens += found
            fields.append((len(found), section, corpus.starts.item(-1) + page, in_section, in_page))
    table = np.fromiter(chain.from_iterable(fields), np.float64).reshape(-1, 5).T
    token_array = np.fromiter(map(numbers.__getitem__, tokens), np.intp, len(tokens))
    terms, token_terms, repeats = _terms_of(list(map(terms_of, numbers)), token_array)

    # Sorting plain numbers is several times as fast as grouping by them, so each holds its term and field.
    keys = np.sort(
        token_terms << 32 | np.arange(len(fields)).repeat(table[0].astype(np.intp)).repeat(repeats)
    )
    keys, uses = _summed(keys, np.ones(len(keys), np.float32))
    field = keys & 0xFFFFFFFF
    levels, holders = [], []
    for level, saturation in enumerate([weights.section_saturation, weights.page_saturation]):
        units, frequencies = _summed(
            keys - field + table[1 + level].astype(np.intp)[field], uses * table[3 + level][field]
        )
        units, frequencies = units[frequencies > 0], frequencies[frequencies > 0]
        saturated = FULL_FREQUENCY * frequencies / (frequencies + saturation)
        levels.append((units, saturated))
        holders.append(np.bincount(units >> 32, minlength=len(terms)).astype(np.int32))
    units, saturated = map(np.concatenate, zip(*levels, strict=True))
    order = np.argsort(units, kind="stable")
    postings = (units[order] & 0xFFFFFFFF) << FREQUENCY_BITS | saturated[order].astype(np.intp)
    used = dict(
        compress(zip(numbers, np.bincount(token_array).tolist(), strict=True), map(is_spelt, numbers))
    )
    return TermCounts(terms, holders[0], holders[1], postings, used)


def _terms_of(
    analysed: list[list[str]], tokens: NDArray[np.intp]
) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
    """From each word's terms: the distinct ones, the numbers of each token's, and how many it has."""
    flat = list(chain.from_iterable(analysed))
    terms = sorted(set(flat))
    numbers = np.fromiter(map(dict(zip(terms, count())).__getitem__, flat), np.intp, len(flat))
    sizes = np.fromiter(map(len, analysed), np.intp, len(analysed))
    repeats = sizes[tokens]
    shifts = (np.cumsum(sizes)[tokens] - np.cumsum(repeats)).repeat(repeats)
    return terms, numbers[np.arange(len(shifts)) + shifts], repeats


def _summed(keys: NDArray[np.intp], values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The distinct ones of sorted keys, and the sum of each one's values."""
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[firsts], np.add.reduceat(values, firsts)


def length_scales(lengths: NDArray[Any], typical: NDArray[Any], share: float) -> NDArray[np.float64]:
    """What a word counts in texts of these lengths, as BM25 has it."""
    average = max(typical.sum() / max(len(typical), 1), 1)
    return np.asarray(1 / (1 - share + share * lengths / average))
