"""Reads a query: its weighted terms, its phrases and its typos. No text is a syntax error."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from operator import attrgetter, itemgetter

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.search.analysis import (
    LONGEST_WORD,
    SYNONYM,
    analyse,
    definition_term,
    is_unspaced,
    literal_terms,
    native_term,
    plain,
    stem,
    words,
)
from sourcebook_indexer.search.english import CHANGE_WORDS, EVERYDAY_WORDS, STOP_WORDS, stems_with_synonyms
from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.marks import Marker

SHORT_QUERY_WORDS = 3
COMPLETIONS = 5
COMPOUNDS = 3
MOST_TYPOS = 8
SHORTEST_TYPO = 4
TWO_SLIPS_FROM = 10

_QUOTED = lazy_regex(r'["“„]([^"“”„]+)["”“]')
_ABOUT_CHANGE = lazy_regex(
    r"\b(?:change-?logs?|changed|changes (?:in|since) v?\d|(?:what.?s|is) new|new in|news|history|blog"
    r"|release notes?|announce\w*|released|introduced|added|removed|deprecated|breaking"
    r"|(?:which|what) (?:version|release))\b|^(?:\S+ ){0,2}v?\d++\.\d\S*(?: \S+)?$"
)
_start = itemgetter(slice(LONGEST_WORD))
_hints_at_change, _is_stop = attrgetter("hints_at_change"), attrgetter("is_stop")


class Word(msgspec.Struct, frozen=True, gc=False):
    typed: str
    lower: str
    pieces: list[str]
    wholes: list[str]
    synonyms: str
    """The term that stands for them, if it has any."""
    needle: str
    is_stop: bool
    is_everyday: bool
    hints_at_change: bool


@lru_cache(16384)
def read_word(typed: str) -> Word:
    lower = plain(typed).lower()
    pieces, wholes = analyse(typed)
    others = SYNONYM + pieces[0] if not wholes and pieces[0] in stems_with_synonyms() else ""
    start = typed.lower() if wholes else needle(pieces[0])
    hints = lower in CHANGE_WORDS or "." in lower
    return Word(
        typed, lower, pieces, wholes, others, start, lower in STOP_WORDS, lower in EVERYDAY_WORDS, hints
    )


def needle(term: str) -> str:
    """What the words with this stem start with: `copi` stands for `copy`, and `cache` for `caching`."""
    return term[:-1] if len(term) > 3 and term[-1] in "ieк" else term


def never(word: Word) -> bool:
    return False


class Query:
    """With `prefix`, the last word may be unfinished. A guess, or a word that `is_meant`, is never a typo."""

    def __init__(
        self,
        text: str,
        indexes: Sequence[Index],
        *,
        prefix: bool = False,
        is_guess: bool = False,
        is_meant: Callable[[Word], bool] = never,
    ) -> None:
        self._indexes, self._weights, self._is_meant = indexes, indexes[0].weights, is_meant
        self._knows: Callable[[str], object] = (
            indexes[0].postings if len(indexes) == 1 else lambda term: any(i.postings(term) for i in indexes)
        )
        self.languages = [index.vocabulary.language for index in indexes if index.vocabulary.language]
        self.text = text
        is_plain = text.isascii() and text.replace(" ", "").isalnum()
        typed = text.split() if is_plain else words(text.replace("::", "."))
        self.words = list(map(read_word, map(_start, typed) if len(text) > LONGEST_WORD else typed))
        self.phrases: list[list[str]] = []
        self.terms: dict[str, float] = {}
        self.needles: dict[str, str] = {}
        """For some of the terms, the text that shows them."""
        self.exact = ""
        """The term of a query that is one identifier."""
        self.unknown: list[Word] = []
        """The words that no index has as they stand."""
        self.corrections: dict[str, str] = {}

        if not is_plain:
            self.phrases = phrases_in(text)
            self._add_literals(text)
        unfinished = self._add_completions() if prefix else ()
        self._add_words()
        if self.unknown and self._weights.typos and not is_guess and self._correct(unfinished):
            self._add_words()
        if is_guess:
            self.exact = ""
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

    def _add_words(self) -> None:
        count, self.unknown = len(self.words), []
        # Stop words matter in `with statement`, or when they are all there is.
        keep_all = count < SHORT_QUERY_WORDS or (not self.terms and all(map(_is_stop, self.words)))
        for word in self.words:
            if word.wholes:
                is_known = self._add_compound(word)
            elif keep_all or not word.is_stop:
                weight = self._weights.everyday if word.is_everyday else 1
                is_known = self._add(word.pieces[0], weight, word.needle)
                if word.synonyms:
                    is_known |= self._add(word.synonyms, weight)
                for language in self.languages:
                    term = native_term(word.typed, language)
                    is_known |= self._add(term, 1, term[1:])
            else:
                continue
            if not is_known:
                self.unknown.append(word)
        if count == 1:
            self._add(definition_term(self.words[0].typed), self._weights.definition)
        elif count == 2:
            joined = stem(self.words[0].lower + self.words[1].lower)
            self._add(joined, self._weights.joined, needle(joined))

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
            self.exact = self.exact or known[0]
        return known[:1] == word.wholes[:1]

    def _add_literals(self, text: str) -> None:
        is_alone = len(text.split()) == 1
        # The mark that ends a question is no part of its last word.
        for term in literal_terms(text if is_alone else text.rstrip("?! "), is_name=True):
            is_wanted = len(term) > 2 or len(self.words) < SHORT_QUERY_WORDS
            if is_wanted and self._add(term, 1, term[1:].lower()) and is_alone:
                self.exact = term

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
        found = [word for index in self._indexes for word in index.vocabulary.completions(start, COMPLETIONS)]
        for word in map(read_word, found):
            self._add((word.wholes or word.pieces)[0], self._weights.completion, word.needle)
        return [self.words[-1].typed] if found else []

    def _correct(self, unfinished: Sequence[str]) -> bool:
        literal = {word for phrase in self.phrases for word in phrase}.union(unfinished)
        suspects = [word for word in self.unknown if word.typed not in literal and self._is_foreign(word)]
        for word in suspects[:MOST_TYPOS]:
            if meant := self._correction(word):
                self.corrections[word.typed] = meant
        if self.corrections:
            meant = " ".join(self.corrections.get(word.typed, word.typed) for word in self.words)
            self.text, self.words = meant, list(map(read_word, words(meant)))
        return bool(self.corrections)

    def marker(self) -> Marker:
        return Marker(self.terms, self.languages)

    def foreign_words(self) -> list[Word]:
        """Those that tell something, and that no index has even in pieces."""
        telling = (word for word in self.unknown if len(word.lower) > 2 and not word.lower.isdigit())
        return list(filter(self._is_foreign, telling))

    def unknown_names(self) -> list[str]:
        """The words that no index has whole. Of a dotted one only the last part, which may stand alone."""
        names = (read_word(word.typed.rpartition(".")[2]) for word in self.unknown)
        return [name.typed for name in names if not self._knows((name.wholes or name.pieces)[0])]

    def _is_foreign(self, unknown: Word) -> bool:
        """Whether it is more than an everyday word, or known pieces put together."""
        return not (unknown.is_stop or unknown.is_everyday) and not all(map(self._knows, unknown.pieces))

    def _correction(self, word: Word) -> str:
        """What a word that no index has was meant to be; empty when nothing is likely."""
        bare, in_sentence = word.lower.lstrip("-"), len(self.words) > SHORT_QUERY_WORDS
        # A number that differs by one digit is another version or code, not a slip.
        if len(bare) < SHORTEST_TYPO or any(map(str.isdigit, bare)):
            return ""
        if (self.languages or not in_sentence or len(bare) > 5) and (found := self._compounds(bare)):
            return found
        if not self._is_meant(word):
            slips = 2 if len(bare) >= TWO_SLIPS_FROM and not in_sentence else 1
            near = (index.vocabulary.nearest(bare, slips) for index in self._indexes)
            nearest = min(filter(None, near), default=None)
            if nearest and (not in_sentence or _is_clear_slip(bare, nearest[1].lower())):
                return word.lower.removesuffix(bare) + nearest[1]
        return self._split(bare) if word.lower.isalpha() else ""

    def _compounds(self, part: str) -> str:
        """`deckel` as `wasserkocherdeckel`. What is left on each side must be long enough for a word."""
        longer = (word for index in self._indexes for word in index.vocabulary.containing(part))
        fitting = (word for word in longer if all(len(rest) not in (1, 2) for rest in word.split(part)))
        return " ".join(islice(fitting, COMPOUNDS))

    def _split(self, word: str) -> str:
        """`hardlink` as `hard link`."""
        for cut in range(SHORTEST_TYPO, len(word) - SHORTEST_TYPO + 1):
            halves = word[:cut], word[cut:]
            if all(half not in STOP_WORDS and self._knows(stem(half)) for half in halves):
                return " ".join(halves)
        return ""


def _is_clear_slip(typed: str, meant: str) -> bool:
    """A sentence has real words that a manual lacks, and a short one is a letter away from many others."""
    if sorted(typed) == sorted(meant):
        return True
    return len(typed) >= 8 if len(typed) == len(meant) else max(len(typed), len(meant)) >= 6


def phrases_in(text: str) -> list[list[str]]:
    """One quoted word among others is a name in a pasted message, not a demand."""
    if text.isascii() and '"' not in text:
        return []
    quoted = [found for inside in _QUOTED.findall(text) if (found := words(inside))]
    alone = not words(_QUOTED.sub(" ", text))
    return [phrase for phrase in quoted if alone or len(phrase) > 1 or is_unspaced(phrase[0])]
