"""Turns text into words, and a word into the terms that the index knows it by.

Bundles hold these terms, so a change here must leave the terms of older bundles findable.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import Stemmer

DEFINED = "="
"""Starts a term that stands for a name's own entry. No word has this character."""
LONGEST_WORD = 80

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_FLAG, _SIGNS = r"(?:(?<![\w-])--?)?", r"(?:(?:\+\+|#)(?!\w))?"
_ASCII_WORD = re.compile(rf"{_FLAG}\w+(?:[-.']\w+)*{_SIGNS}", re.ASCII)
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[\d+#]*|[A-Z]?[^A-Z_.\-]+")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("’"): "'"}
_CLITIC = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve))$", re.IGNORECASE)

_local = threading.local()


@cache
def _any_word() -> re.Pattern[str]:
    # Compiling these ranges takes longer than a search.
    letter, run = rf"[^\W{_UNSPACED}]", rf"[{_UNSPACED}]{{1,{LONGEST_WORD}}}"
    return re.compile(rf"{run}|{_FLAG}{letter}+(?:[{_MARKS}]+{letter}*|[-.'’]{letter}+)*{_SIGNS}")


def word_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _any_word()


def words(text: str) -> list[str]:
    """Identifiers, flags and versions stay whole, and so does a run of a script that has no spaces."""
    return word_pattern(text).findall(text)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


def stem(word: str) -> str:
    # A stemmer keeps state between calls.
    try:
        stemmer = _local.stemmer
    except AttributeError:
        stemmer = _local.stemmer = Stemmer.Stemmer("english", 0)
    stemmed: str = stemmer.stemWord(word)
    return stemmed


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_ACCENTS))


def plain(word: str) -> str:
    """Without accents, or an English ending such as `'s`."""
    word = unaccented(word)
    return _CLITIC.sub("", word).replace("'", "-") if "'" in word else word


def analyse(word: str) -> tuple[list[str], list[str]]:
    """The terms for a word's smallest pieces, and those for its larger parts, the whole word first.

    `--dry-run` gives `dri`, `run` and then `--dry-run`, `dry-run`. An ordinary word is one piece.
    The two lists are never both empty.
    """
    if is_unspaced(word):
        return list(word), ["".join(pair) for pair in pairwise(word)]
    word = plain(word[:LONGEST_WORD])
    exact = word.casefold()
    if word == exact and word.isalnum():
        return [stem(word)], []
    pieces = [stem(piece.casefold()) for piece in _PIECE.findall(word)]
    bare = exact.lstrip("-")
    names = bare.split(".")
    parts = [exact, bare, *map(".".join, pairwise(names)), *names]
    terms = [stem(part) if part.isalpha() else part for part in dict.fromkeys(parts) if part]
    wholes = [term for term in terms if term not in pieces]
    return pieces if pieces or wholes else [exact], wholes


def piece_spans(word: str) -> Iterator[tuple[int, int]]:
    return (piece.span() for piece in _PIECE.finditer(word))


def definition_term(name: str) -> str:
    return DEFINED + plain(name).casefold().replace("::", ".")
