"""Where a query's terms stand in a text, for a terminal or a page to mark."""

from collections.abc import Collection, Sequence

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.search.analysis import (
    DEFINED,
    LITERAL,
    NATIVE,
    SYNONYM,
    analyse,
    is_unspaced,
    literal_matches,
    native_term,
    piece_matches,
    plain,
    stem,
    word_matches,
)

Span = tuple[int, int]

_WORDS_ONLY = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
"""Lowers letters, keeps digits, and makes all else a space."""
_OTHER_LETTER = lazy_regex(r"[^\0-\x7f](?<=[\w\xad\u0300-\u036f\u200b-\u200d\u2060])")
"""Beyond ASCII, a letter, an accent or a hint inside a word. Dashes, quotes and emoji are none."""


class Marker:
    """Analysing every word would take several times as long as the search.

    So in English only those are looked at that have the start of a term, which stemming leaves as it is.
    """

    def __init__(self, terms: Collection[str], languages: Sequence[str] = ()) -> None:
        self._terms, self._languages = terms, languages
        self._starts: list[str] = []
        self._joined: list[str] = []
        """The terms that hold signs, such as `dry-run`."""
        self._has_literals = False
        for term in terms:
            if term.isalnum():
                self._starts.append(_unstemmed_start(term))
            elif term.startswith(LITERAL):
                self._has_literals = True
            elif term and term[0] not in (DEFINED, NATIVE, SYNONYM):
                self._joined.append(term)

    def spans(self, text: str) -> list[Span]:
        """In order, and apart."""
        if self._languages or (not text.isascii() and _OTHER_LETTER.search(text)):
            found = [span for word in word_matches(text) for span in self._in_word(word[0], word.start())]
        else:
            found = self._in_english(text)
        if self._has_literals:
            found += [each.span() for each in literal_matches(text) if LITERAL + each[0] in self._terms]
        found.sort()
        spans: list[Span] = []
        end = -1
        for span in found:
            if span[0] > end:
                spans.append(span)
                end = span[1]
            elif span[1] > end:
                spans[-1] = spans[-1][0], (end := span[1])
        return spans

    def _in_english(self, text: str) -> list[Span]:
        found, terms = [], self._terms
        words = text.encode("ascii", "replace").translate(_WORDS_ONLY).decode() + " "
        find = words.find
        for start in self._starts:
            at = find(start)
            while at >= 0:
                if words[at - 1] == " ":
                    word = words[at : (end := find(" ", at))]
                    if word in terms or stem(word) in terms:
                        found.append((at, end))
                    elif not text[at + 1 : end].islower():
                        found += self._piece(text, at, end)
                elif text[at].isupper() and (not text[at - 1].isupper() or text[at + 1 : at + 2].islower()):
                    found += self._piece(text, at, find(" ", at))
                at = find(start, at + 1)
        for term in self._joined:
            lowered, at = text.lower(), -1
            while (at := lowered.find(term, at + 1)) >= 0:
                if words[at - 1] == " " == words[at + len(term)]:
                    found.append((at, at + len(term)))
        return found

    def _piece(self, text: str, at: int, end: int) -> list[Span]:
        """The start of `maxSteepTime`, or a capital in it."""
        piece = next(piece_matches(text[at:end]))[0]
        return [(at, at + len(piece))] if stem(piece.lower()) in self._terms else []

    def _in_word(self, word: str, at: int) -> list[Span]:
        terms = self._terms
        if is_unspaced(word):
            ranges = ((start, min(start + size, len(word))) for start in range(len(word)) for size in (1, 2))
            return [(at + start, at + end) for start, end in ranges if word[start:end] in terms]
        smallest, wholes = analyse(word)
        if (wholes or smallest)[0] in terms or any(
            native_term(word, each) in terms for each in self._languages
        ):
            return [(at, at + len(word))]
        pieces = piece_matches(word) if wholes else ()
        return [
            (at + each.start(), at + each.end())
            for each in pieces
            if stem(plain(each[0]).casefold()) in terms
        ]


def _unstemmed_start(term: str) -> str:
    """`tri` comes of `try`, `use` of `using`, `possibl` of `possibility`, and `die` of `dying`."""
    if len(term) == 3 and term.endswith("ie"):
        return term[0]
    return term[:-1] if len(term) > 2 and term.endswith(("e", "i", "y", "bl")) else term
