"""Reads a query: its weighted terms, its phrases and its typos. No text is a syntax error."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

from sourcebook_indexer.docs.analysis import (
    analyse,
    definition_term,
    is_unspaced,
    piece_spans,
    plain,
    stem,
    word_pattern,
    words,
)
from sourcebook_indexer.docs.english import FILLERS, STOP_WORDS
from sourcebook_indexer.docs.vocabulary import Vocabulary
from sourcebook_indexer.docs.weights import Weights
from sourcebook_indexer.docs.whoosh_reader import Postings

SHORT_QUERY_WORDS = 3
SHORTEST_TYPO = 4
MOST_TYPOS = 8
COMPLETIONS = 5
COMPLETION_WEIGHT = 0.5

_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_ASKS_ABOUT_CHANGE = re.compile(
    r"\b(?:change-?logs?|changed|changes (?:in|since)|(?:what.?s|is) new|new in|news|history|blog|release notes?"
    r"|announce\w*|released|introduced|added|removed|deprecated|breaking|(?:which|what) (?:version|release))\b"
    r"|^(?:\S+ ){0,2}v?\d+\.\d+\S*(?: \S+)?$"
)


class Lexicon(Protocol):
    """The words of one bundle."""

    vocabulary: Vocabulary

    def postings(self, term: str) -> Postings | None: ...


@lru_cache(8192)
def _analysed(word: str) -> tuple[str, list[str], list[str]]:
    return plain(word).lower(), *analyse(word)


class Query:
    """With `prefix`, the last word may be unfinished."""

    def __init__(
        self, text: str, lexicons: Sequence[Lexicon], weights: Weights, prefix: bool = False
    ) -> None:
        self.text = text
        self.terms: dict[str, float] = {}
        self.exact = ""
        """The term for a query that is one identifier."""
        self.corrections: dict[str, str] = {}
        self.phrases = phrases_in(text)
        self.asks_about_change = bool(_ASKS_ABOUT_CHANGE.search(text.lower()))
        self._lexicons, self._weights = lexicons, weights
        self._typos_left = MOST_TYPOS if weights.typos else 0

        typed = words(text.replace("::", "."))
        completions = self._completions(typed[-1]) if prefix and typed and text.endswith(typed[-1]) else []
        literal = {word for phrase in self.phrases for word in phrase}.union(
            typed[-1:] if completions else ()
        )
        self.words = [
            each for word in typed for each in ([word] if word in literal else self._corrected(word))
        ]
        self.neighbours = self._neighbours()
        self._add_words()
        for completion in completions:
            _, pieces, wholes = _analysed(completion)
            self._add((wholes or pieces)[0], COMPLETION_WEIGHT)

    def _add_words(self) -> None:
        analysed, weights = [_analysed(word) for word in self.words], self._weights
        # Such words matter in `with statement`, or when they are all there is.
        keep_all = len(analysed) < SHORT_QUERY_WORDS or all(lower in STOP_WORDS for lower, _, _ in analysed)
        for lower, pieces, wholes in analysed:
            if wholes:
                self._add_compound(lower, pieces, wholes)
            elif pieces and (keep_all or lower not in STOP_WORDS):
                self._add(pieces[0], weights.filler if lower in FILLERS or lower in STOP_WORDS else 1)
        if len(analysed) == 1:
            self._add(definition_term(self.words[0]), weights.definition)
        elif len(analysed) <= SHORT_QUERY_WORDS:
            for (first, _, _), (second, _, _) in pairwise(analysed):
                self._add(stem(first + second), weights.joined)

    def _add_compound(self, lower: str, pieces: list[str], wholes: list[str]) -> None:
        known = [whole for whole in wholes if self._knows(whole)]
        if is_unspaced(lower):
            # Single characters find nearly anything, so they are asked for only when no pair is known.
            for term in known or pieces:
                self._add(term, 1)
            return
        for term in pieces:
            if term not in STOP_WORDS or len(self.words) == 1:
                self._add(term, self._weights.piece if known else 1)
        for term in known:
            self._add(term, 1 if term == known[0] else self._weights.piece)
        if known and len(self.words) == 1:
            self.exact = known[0]
        elif known:
            self._add(definition_term(lower), self._weights.definition)

    def _add(self, term: str, weight: float) -> None:
        if weight > self.terms.get(term, 0):
            self.terms[term] = weight

    def _knows(self, term: str) -> bool:
        return any(lexicon.postings(term) for lexicon in self._lexicons)

    def _completions(self, word: str) -> list[str]:
        start = plain(word).lstrip("-")
        return [found for each in self._lexicons for found in each.vocabulary.completions(start, COMPLETIONS)]

    def _corrected(self, word: str) -> list[str]:
        lower, pieces, wholes = _analysed(word)
        if len(lower) < SHORTEST_TYPO or lower in STOP_WORDS or lower in FILLERS or not self._typos_left:
            return [word]
        if all(map(self._knows, pieces)) or (wholes and self._knows(wholes[0])):
            return [word]
        bare = lower.lstrip("-")
        # A number that differs by one digit is another version or code, not a slip.
        if len(bare) < SHORTEST_TYPO or is_unspaced(word) or any(map(str.isdigit, bare)):
            return [word]
        self._typos_left -= 1
        near = min(
            filter(None, (lexicon.vocabulary.nearest(bare) for lexicon in self._lexicons)), default=None
        )
        if not (meant := [lower.removesuffix(bare) + near[1]] if near else self._split(bare)):
            return [word]
        self.corrections[word] = " ".join(meant)
        return meant

    def _split(self, word: str) -> list[str]:
        """`hardlink` as `hard link`."""
        for cut in range(SHORTEST_TYPO, len(word) - SHORTEST_TYPO + 1) if word.isalpha() else ():
            halves = [word[:cut], word[cut:]]
            if all(half not in STOP_WORDS and self._knows(stem(half)) for half in halves):
                return halves
        return []

    def corrected_text(self) -> str:
        return " ".join(self.words) if self.corrections else self.text

    def unfolded(self) -> list[tuple[str, float]]:
        """Words whose terms lack their accents, and so are not found in the text as it is written."""
        return (
            []
            if self.text.isascii()
            else [(word.lower(), 1) for word in self.words[:8] if not word.isascii()]
        )

    def _neighbours(self) -> list[str]:
        """Each two neighbouring words, as a text that has them side by side would hold them."""
        analysed = [_analysed(word) for word in self.words]
        return [
            f"{first} {second if wholes or not pieces else needle(pieces[0])}"
            for (first, _, _), (second, pieces, wholes) in pairwise(analysed)
            if len(analysed) <= SHORT_QUERY_WORDS or not (first in STOP_WORDS or second in STOP_WORDS)
        ]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The ranges of `text` that hold the query's words, in order and apart."""
        spans: list[tuple[int, int]] = []
        for found in word_pattern(text).finditer(text):
            for start, end in self._word_spans(found[0]):
                start, end = found.start() + start, found.start() + end
                if spans and start <= spans[-1][1]:
                    start = spans.pop()[0]
                spans.append((start, end))
        return spans

    def _word_spans(self, word: str) -> Iterator[tuple[int, int]]:
        if is_unspaced(word):
            ranges = ((at, min(at + size, len(word))) for at in range(len(word)) for size in (1, 2))
            yield from ((start, end) for start, end in ranges if word[start:end] in self.terms)
            return
        _, pieces, wholes = _analysed(word)
        if any(term in self.terms for term in (wholes or pieces)[:1]):
            yield 0, len(word)
        elif wholes:
            ranges = (span for span in piece_spans(word))
            yield from ((s, e) for s, e in ranges if stem(plain(word[s:e]).casefold()) in self.terms)


def needle(term: str) -> str:
    """What the words with this stem start with: `copi` stands for `copy`, and `cache` for `caching`."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term


def phrases_in(text: str) -> list[list[str]]:
    """One quoted word among others is a name in a pasted message, not a demand."""
    if text.isascii() and '"' not in text:
        return []
    quoted = [found for inside in _QUOTED.findall(text) if (found := words(inside))]
    alone = not words(_QUOTED.sub(" ", text))
    return [phrase for phrase in quoted if alone or len(phrase) > 1 or is_unspaced(phrase[0])]


def phrase_pattern(phrase: list[str]) -> re.Pattern[str]:
    """Finds the words in lower-case text, with only spaces, punctuation or markup between them."""
    return re.compile(r"[\W_]{0,80}".join(_bounded(word.lower()) for word in phrase))


def _bounded(word: str) -> str:
    return re.escape(word) if is_unspaced(word) else rf"(?<![0-9a-z]){re.escape(word)}(?![0-9a-z])"
