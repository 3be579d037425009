"""Finds the pages that have a quoted phrase: postings narrow the sections down, and their text decides."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from sourcebook_indexer.search.analysis import analyse, folded, is_unspaced
from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.ranking import Candidate, Ranking
from sourcebook_indexer.search.store import Store
from sourcebook_indexer.search.weights import Scores

MOST_PHRASES = 8


class _Phrase:
    def __init__(self, index: Index, store: Store, words: list[str]) -> None:
        self._store = store
        self._is_in = phrase_test(words)
        terms = {piece for word in words for piece in analyse(word)[0]}
        counts = np.zeros(index.unit_count, np.intp)
        for term in terms:
            counts[index.units(term)] += 1
        self.possible = np.equal(counts[: index.section_count], len(terms))
        """Marks the sections that have all the words, in any order."""

    def best_section(self, page: int, scores: Scores) -> int | None:
        first, end = self._store.starts[page : page + 2]
        numbers = first + np.flatnonzero(self.possible[first:end])
        for number in numbers[np.argsort(-scores[numbers], kind="stable")].tolist():
            section = self._store.section(number)
            # Apart, since the text starts with the heading again, whose last word would meet its first.
            if self._is_in(section.heading) or self._is_in("\n".join(section.passages)):
                return int(number)
        return None


def phrase_test(words: list[str]) -> Callable[[str], bool]:
    """Tells whether a text has the words with only spaces, punctuation and markup between them."""
    first, *others = map(_whole_word, words)
    pattern = re.compile(first + "".join(rf"(?>[\W_]{{0,80}}?{word})" for word in others))
    return lambda text: bool(pattern.search(folded(text).lower()))


def _whole_word(word: str) -> str:
    literal = re.escape(folded(word).lower())
    # The look-behind follows the word, so that the search can skip ahead to it.
    return literal if is_unspaced(word) else rf"{literal}(?<![0-9a-z]{literal})(?![0-9a-z])"


def phrase_candidates(ranking: Ranking, store: Store, quoted: list[list[str]]) -> Iterator[Candidate]:
    """The pages that have every phrase, best first, each with its best section that has the first."""
    index, originals, totals, seen = ranking.index, store.originals, ranking.totals(), set()
    phrases = [_Phrase(index, store, words) for words in quoted[:MOST_PHRASES]]
    for phrase in phrases:
        totals *= np.logical_or.reduceat(phrase.possible, index.first_sections)
    for page in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
        if originals[page] not in seen:
            found = [phrase.best_section(page, ranking.sections) for phrase in phrases]
            if found[0] is not None and None not in found:
                seen.add(originals[page])
                yield totals.item(page), ranking, page, found[0]
