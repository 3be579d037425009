"""Counts the terms of a run of pages, weighted by where they stand and by the length of the text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.formats.document import Document, Section
from sourcebook_indexer.search.analysis import DEFINED, LONGEST_WORD, analyse, definition_term, words
from sourcebook_indexer.search.ranking.weights import Weights

SECTION_LENGTH_SHARE, PAGE_LENGTH_SHARE = 0.5, 0.75
"""BM25's b."""
OWN_ENTRY, LISTED_ENTRY = 6.0, 0.5
"""The frequency of a name's definition: under a heading of its own, or among others in a list or table."""


class Counts(msgspec.Struct):
    """Parallel arrays, in which the units of any one term ascend."""

    terms: list[str]
    term_numbers: NDArray[np.int32]
    units: NDArray[np.int32]
    frequencies: NDArray[np.float32]
    words: Counter[str]


class TermCounter:
    def __init__(self, documents: Sequence[Document], weights: Weights) -> None:
        self._documents = documents
        self._weights = weights
        sizes = [len(document.sections) for document in documents]
        self.starts = np.cumsum([0, *sizes])
        self._pages = np.repeat(np.arange(len(sizes)), sizes)
        lengths = np.array([len(s.prose) + weights.code * len(s.code) for d in documents for s in d.sections])
        self.page_lengths = np.bincount(self._pages, lengths, len(sizes)).astype(np.float64)
        # A generated reference has many short entries, which would make every guide seem long.
        written = np.array([document.kind != "api" for document in documents], bool)
        self._section_scales = _length_scales(lengths, written[self._pages], SECTION_LENGTH_SHARE)
        self._page_scales = _length_scales(self.page_lengths, written, PAGE_LENGTH_SHARE)
        self._analysed: dict[str, list[str]] = {}

    def count(self, pages: range) -> Counts:
        numbers: dict[str, int] = defaultdict(count().__next__)
        tokens: list[int] = []
        fields = []
        for page in pages:
            for section, found, in_section, in_page in self._fields(page):
                tokens += map(numbers.__getitem__, found)
                fields.append((len(found), section, in_section, in_page))
        table, token_array = np.array(fields), np.array(tokens, np.intp)
        terms, token_terms, origins = self._terms_of(list(numbers), token_array)
        field_of = np.repeat(np.arange(len(fields)), table[:, 0].astype(np.intp))[origins]
        sections, stride = table[:, 1].astype(np.intp)[field_of], self.starts[-1] + len(self._documents)
        keys, in_sections, in_pages = _summed(token_terms * stride + sections, *table[field_of, 2:].T)
        sections = keys % stride
        page_keys, in_pages = _summed(keys - sections + self.starts[-1] + self._pages[sections], in_pages)
        frequencies = np.concatenate([in_sections, in_pages], dtype=np.float32)
        kept = frequencies > 0
        term_numbers, units = np.divmod(np.concatenate([keys, page_keys])[kept], stride)
        uses = Counter(dict(zip(numbers, np.bincount(token_array).tolist(), strict=True)))
        return Counts(terms, term_numbers.astype(np.int32), units.astype(np.int32), frequencies[kept], uses)

    def _fields(self, page: int) -> Iterator[tuple[int, list[str], float, float]]:
        """A section's number, some words, and what each counts for that section and for the page."""
        document, weights = self._documents[page], self._weights
        first, page_scale = self.starts.item(page), self._page_scales.item(page)
        title = words(document.title)
        label = " ".join([document.title, document.summary, document.id, *document.tags])
        yield first, title + words(label), 0, weights.page_label
        for number, section in enumerate(document.sections, first):
            scale = self._section_scales.item(number)
            yield number, title, weights.title, 0
            yield number, words(section.heading), weights.heading, weights.heading * page_scale**0.5
            yield number, words(" ".join([section.prose, *section.defines])), scale, page_scale
            if section.code:
                yield number, words(section.code), weights.code * scale, weights.code * page_scale
            for name in section.defines:
                yield number, _definition_terms(name), _entry_frequency(name, section), 0

    def _terms_of(
        self, vocabulary: list[str], tokens: NDArray[np.intp]
    ) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
        """The distinct terms; then for each term of each token, its number and the token's."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        for word in vocabulary:
            if word not in self._analysed:
                pieces, wholes = ([word], []) if word.startswith(DEFINED) else analyse(word)
                self._analysed[word] = pieces + wholes
        analysed = list(map(self._analysed.__getitem__, vocabulary))
        flat = np.array([numbers[term] for terms in analysed for term in terms], np.intp)
        sizes = np.array(list(map(len, analysed)), np.intp)
        repeats = sizes[tokens]
        origins = np.repeat(np.arange(len(tokens)), repeats)
        shifts = np.cumsum(sizes)[tokens] - np.cumsum(repeats)
        return list(numbers), flat[np.arange(len(origins)) + shifts[origins]], origins


def _length_scales(
    lengths: NDArray[np.float64], typical: NDArray[np.bool], share: float
) -> NDArray[np.float64]:
    sample = lengths[typical] if typical.any() else lengths
    average = max(sample.sum() / max(len(sample), 1), 1)
    return np.asarray(1 / (1 - share + share * lengths / average))


def _summed(keys: NDArray[np.intp], *columns: NDArray[np.float64]) -> list[NDArray[Any]]:
    """The distinct keys in order, and each column's sum for each."""
    distinct, places = np.unique(keys, return_inverse=True)
    return [distinct, *(np.bincount(places, column) for column in columns)]


def _definition_terms(name: str) -> list[str]:
    """`pathlib.Path.glob` is also asked for as `Path.glob` and `glob`, and `--force` as `force`."""
    names = name[:LONGEST_WORD].replace("::", ".").split(".")
    endings = [".".join(names[start:]) for start in range(len(names))]
    return [definition_term(ending) for ending in dict.fromkeys([*endings, endings[0].lstrip("-")]) if ending]


def _entry_frequency(name: str, section: Section) -> float:
    return OWN_ENTRY if name.rpartition(".")[2] in section.heading else LISTED_ENTRY
