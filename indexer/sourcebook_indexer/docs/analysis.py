"""Turns text into words, and a word into the terms that the index knows it by."""

import re
import threading
import unicodedata

import Stemmer

_CJK = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"[^\W{_CJK}]"
_ASCII_WORD = re.compile(r"(?:(?<![\w-])--?)?\w+(?:[-.']\w+)*(?:(?:\+\+|#)(?!\w))?", re.ASCII)
_WORD = re.compile(
    rf"[{_CJK}]+|(?:(?<![\w-])--?)?{_LETTER}+(?:[-.'’\u0300-\u036f\u0900-\u0dff]+{_LETTER}+)*(?:(?:\+\+|#)(?!\w))?"
)
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^A-Z_.\-]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile(f"[{_CJK}]")
_CLITIC = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve))$")
LONGEST_WORD = 80

STOP_WORDS = frozenset(
    """a about also am an and any are as at be because been being but by ca can could did do does doing for
    from had has have having he her here him his how i if in into is it its just me my no not of on or our she
    should so some such than that the their them then there these they this those to too us very was we were
    what when where which while who why will with wo would you your""".split()
)

_local = threading.local()


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def stem(word: str) -> str:
    # A stemmer keeps state between calls.
    try:
        stemmer = _local.stemmer
    except AttributeError:
        stemmer = _local.stemmer = Stemmer.Stemmer("english", 0)
    stemmed: str = stemmer.stemWord(word)
    return stemmed


def analyse(word: str) -> tuple[list[str], list[str]]:
    """The stems of a word's pieces, in order, and the terms for its larger parts, the whole first."""
    if not word.isascii():
        if _UNSPACED.match(word):
            return list(word), [word[at : at + 2] for at in range(len(word) - 1)]
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word)))
        word = word.replace("’", "'")
    word = word[:LONGEST_WORD]
    if "'" in word:
        word = _CLITIC.sub("", word).replace("'", "-")
    pieces = [stem(piece.casefold()) for piece in _PIECE.findall(word)]
    exact = word.casefold()
    if len(pieces) < 2 and exact[:1] not in "-_":
        return pieces, []
    parts = [exact, bare := exact.lstrip("-"), *bare.split(".")]
    wholes = [stem(part) if part.isalpha() else part for part in parts]
    return pieces, [whole for whole in dict.fromkeys(wholes) if whole and whole not in pieces]
