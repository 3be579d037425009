"""Reads a query: its weighted terms, its phrases and its typos. No text is a syntax error."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

import msgspec

from sourcebook_indexer.search.analysis import (
    LONGEST_WORD,
    analyse,
    definition_term,
    is_unspaced,
    plain,
    stem,
    words,
)
from sourcebook_indexer.search.english import CHANGE_WORDS, EVERYDAY_WORDS, STOP_WORDS
from sourcebook_indexer.search.ranking.typos import MOST_TYPOS, correction
from sourcebook_indexer.search.ranking.weights import Weights
from sourcebook_indexer.search.vocabulary import Vocabulary

SHORT_QUERY_WORDS = 3
COMPLETIONS = 5
COMPLETION_WEIGHT = 0.5

_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_ABOUT_CHANGE = re.compile(
    r"\b(?:change-?logs?|changed|changes (?:in|since) v?\d|(?:what.?s|is) new|new in|news|history|blog"
    r"|release notes?|announce\w*|released|introduced|added|removed|deprecated|breaking"
    r"|(?:which|what) (?:version|release))\b|^(?:\S+ ){0,2}v?\d++\.\d\S*(?: \S+)?$"
)
_hints_at_change, _is_stop = attrgetter("hints_at_change"), attrgetter("is_stop")


class Word(msgspec.Struct, frozen=True, gc=False):
    typed: str
    lower: str
    pieces: list[str]
    wholes: list[str]
    needle: str
    is_stop: bool
    hints_at_change: bool


@lru_cache(16384)
def read_word(typed: str) -> Word:
    lower = plain(typed).lower()
    pieces, wholes = analyse(typed)
    start = typed.lower() if wholes or not typed.isascii() else needle(pieces[0])
    hints = lower in CHANGE_WORDS or "." in lower
    return Word(typed, lower, pieces, wholes, start, lower in STOP_WORDS, hints)


def needle(term: str) -> str:
    """What the words with this stem start with: `copi` stands for `copy`, and `cache` for `caching`."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term


class Query:
    """`knows` says whether the documents have a term. With `prefix`, the last word may be unfinished."""

    def __init__(
        self,
        text: str,
        knows: Callable[[str], object],
        vocabularies: Sequence[Vocabulary],
        weights: Weights,
        prefix: bool = False,
    ) -> None:
        self._knows, self._vocabularies, self._weights = knows, vocabularies, weights
        self.text = text
        self.phrases = phrases_in(text)
        self.words = [read_word(word[:LONGEST_WORD]) for word in words(text.replace("::", "."))]
        self.terms: dict[str, float] = {}
        self.needles: dict[str, str] = {}
        """For some of the terms, the text that shows them."""
        self.exact = ""
        """The term of a query that is one identifier."""
        self.corrections: dict[str, str] = {}

        unfinished = self._add_completions() if prefix else ()
        if self._add_words() and weights.typos and self._correct(unfinished):
            self._add_words()
        self.asks_about_change = any(map(_hints_at_change, self.words)) and bool(
            _ABOUT_CHANGE.search(text.lower())
        )
        is_short = len(self.words) <= SHORT_QUERY_WORDS
        self.neighbours = [
            f"{first.lower} {second.needle}"
            for first, second in pairwise(self.words)
            if is_short or not (first.is_stop or second.is_stop)
        ]
        """Each two neighbouring words, as a text that has them side by side would hold them."""

    def _add_words(self) -> bool:
        """Returns whether the documents lack one."""
        count, lacking = len(self.words), False
        # Stop words matter in `with statement`, or when they are all there is.
        keep_all = count < SHORT_QUERY_WORDS or all(map(_is_stop, self.words))
        for word in self.words:
            if word.wholes:
                lacking |= not self._add_compound(word)
            elif keep_all or not word.is_stop:
                lacking |= not self._add(word.pieces[0], 1, word.needle)
        if count == 1:
            self._add(definition_term(self.words[0].typed), self._weights.definition)
        elif count == 2:
            joined = stem(self.words[0].lower + self.words[1].lower)
            self._add(joined, self._weights.joined, needle(joined))
        return lacking

    def _add_compound(self, word: Word) -> bool:
        known = list(filter(self._knows, word.wholes))
        if is_unspaced(word.typed):
            # Single characters find nearly anything, so they are asked for only when no pair is known.
            for term in known or word.pieces:
                self._add(term, 1, term)
            return True
        for term in word.pieces:
            if term not in STOP_WORDS or len(self.words) == 1:
                self._add(term, self._weights.piece if known else 1, needle(term))
        for term in known:
            self._add(term, 1 if term == known[0] else self._weights.piece, needle(term))
        if known and len(self.words) == 1:
            self.exact = known[0]
        return known[:1] == word.wholes[:1]

    def _add(self, term: str, weight: float, shown_by: str = "") -> bool:
        if not self._knows(term):
            return False
        if weight > self.terms.get(term, 0):
            self.terms[term] = weight
            if shown_by:
                self.needles[term] = shown_by
        return True

    def _add_completions(self) -> list[str]:
        """Returns the last word, if it starts others."""
        if not self.words or not self.text.endswith(self.words[-1].typed):
            return []
        start = self.words[-1].lower.lstrip("-")
        found = [word for each in self._vocabularies for word in each.completions(start, COMPLETIONS)]
        for word in map(read_word, found):
            self._add((word.wholes or word.pieces)[0], COMPLETION_WEIGHT, word.needle)
        return [self.words[-1].typed] if found else []

    def _correct(self, unfinished: Sequence[str]) -> bool:
        literal = {word for phrase in self.phrases for word in phrase}.union(unfinished)
        suspects = [word for word in self.words if word.typed not in literal and self._is_suspect(word)]
        in_sentence = len(self.words) > SHORT_QUERY_WORDS
        for word in suspects[:MOST_TYPOS]:
            if meant := correction(word.lower, self._knows, self._vocabularies, in_sentence):
                self.corrections[word.typed] = meant
        if self.corrections:
            meant = " ".join(self.corrections.get(word.typed, word.typed) for word in self.words)
            self.text, self.words = meant, list(map(read_word, words(meant)))
        return bool(self.corrections)

    def _is_suspect(self, word: Word) -> bool:
        if word.is_stop or word.lower in EVERYDAY_WORDS or is_unspaced(word.typed):
            return False
        if word.wholes and self._knows(word.wholes[0]):
            return False
        return not all(map(self._knows, word.pieces))


def phrases_in(text: str) -> list[list[str]]:
    """One quoted word among others is a name in a pasted message, not a demand."""
    if text.isascii() and '"' not in text:
        return []
    quoted = [found for inside in _QUOTED.findall(text) if (found := words(inside))]
    alone = not words(_QUOTED.sub(" ", text))
    return [phrase for phrase in quoted if alone or len(phrase) > 1 or is_unspaced(phrase[0])]
