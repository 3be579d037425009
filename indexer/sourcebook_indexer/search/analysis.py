"""Turns text into words, and a word into the terms that an index knows it by.

Bundles hold these terms, so a change here must leave the terms of older bundles findable.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

import Stemmer

from sourcebook_indexer.base.regex import lazy_regex

DEFINED, LITERAL, NATIVE, SYNONYM = "=", "`", "^", "\U0010ffff"
"""Each starts a kind of term, and no word: a name's own entry; signs or case that words lose; a stem in the
manual's own language; and the best matches of a word's synonyms, which must sort after all others."""
LONGEST_WORD = 80

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_SILENT = "\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u0640\u064b-\u065f\u0670\u200b-\u200d\u2060"
"""Accents, vowel marks that writers may leave out, and hints on where to break or join a word."""
_MARKS = f"{_SILENT}\u0900-\u0963\u0981-\u0dff"
_FLAG, _SIGNS = r"(?:(?<![\w-])--?)?", r"(?:(?:\+\+|#)(?!\w))?"
_ASCII_WORD = lazy_regex(rf"{_FLAG}\w+(?:[-.']\w+)*{_SIGNS}", re.ASCII)
_PIECE = lazy_regex(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[\d+#]*|[A-Z]?[^A-Z_.\-]+")
_STEP = lazy_regex(r"[.:(/\\]")
_CLITIC = lazy_regex(r"(?:n't|'(?:s|d|m|ll|re|ve))$", re.IGNORECASE)
_LETTERS = str.maketrans("’ıłŁøØđĐðÐىیک", "'ilLoOdDdDييك") | str.maketrans({"æ": "ae", "œ": "oe"})

_OPERATOR, _BEFORE, _AFTER = r"[-+*/%<>=!&|^~?:.@$#]", r"""[^\s(\[`'",/]""", r"""[^\s)\]`'",;:.=/(]"""
# The look-behind follows the first sign, so that the search can skip ahead to it.
_LITERAL = lazy_regex(
    rf"{_OPERATOR}(?<!{_BEFORE}.)(?:{_OPERATOR}{{1,3}}|(?<=[$@#%:])[A-Za-z_][\w-]*|(?<=-)[A-Za-z])(?!{_AFTER})"
)
_LITERAL_NAME = lazy_regex(rf"(?<!{_BEFORE}){_OPERATOR}(?!{_AFTER})|\b\w++[!?](?!\w)")

_LANGUAGES_OF_SCRIPTS = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "TAMIL": "ta",
}

_local = threading.local()


@cache
def _any_word() -> re.Pattern[str]:
    # Compiling these ranges takes longer than a search.
    letter, run = rf"[^\W{_UNSPACED}]", rf"[{_UNSPACED}]{{1,{LONGEST_WORD}}}"
    return re.compile(rf"{run}|{_FLAG}{letter}+(?:[{_MARKS}]+{letter}*|[-.'’]{letter}+)*{_SIGNS}")


def _word_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _any_word()


def words(text: str) -> list[str]:
    """Identifiers, flags and versions stay whole, and so does a run of a script that has no spaces."""
    return _word_pattern(text).findall(text)


def word_matches(text: str) -> Iterator[re.Match[str]]:
    return _word_pattern(text).finditer(text)


def literal_terms(text: str, *, is_name: bool = False) -> list[str]:
    """For `??`, `$ref` and `-V`. In a name also for `%` and `save!`, which in prose would be punctuation."""
    found = _LITERAL.findall(text) + _LITERAL_NAME.findall(text) if is_name else _LITERAL.findall(text)
    return [LITERAL + literal[:LONGEST_WORD] for literal in found]


def literal_matches(text: str) -> Iterator[re.Match[str]]:
    return _LITERAL.finditer(text)


def definition_term(name: str) -> str:
    return DEFINED + plain(name).casefold().replace("::", ".")


def last_name(heading: str) -> str:
    """`get` of `httpx.Client.get` or `Client::get`, and `url` of the parameter `Client.get(url)`."""
    return _STEP.split(heading.removesuffix(")"))[-1] or heading


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


def folded(text: str) -> str:
    """Without what writers of the same word differ in. Cyrillic `й` is a letter, and keeps its mark."""
    if text.isascii():
        return text
    apart = unicodedata.normalize("NFKD", text).translate(_LETTERS)
    return unicodedata.normalize("NFC", re.sub(f"[{_SILENT}](?<![иИ]\u0306)", "", apart))


def plain(word: str) -> str:
    """Folded, and without an English ending such as `'s`."""
    word = folded(word)
    return _CLITIC.sub("", word).replace("'", "-") if "'" in word else word


@lru_cache(16384)
def stem(word: str) -> str:
    """By the commonest language of its script."""
    if word.isascii():
        return _stemmed(word, "en")
    return _stemmed(word, _LANGUAGES_OF_SCRIPTS.get(unicodedata.name(word[0], "").partition(" ")[0], "en"))


def english_stems(words: list[str]) -> list[str]:
    stems: list[str] = Stemmer.Stemmer("en", 0).stemWords(words)
    return stems


def native_term(word: str, language: str) -> str:
    """A word has this term beside its usual ones, since a manual in any language is full of English."""
    return NATIVE + _stemmed(plain(word[:LONGEST_WORD]).casefold(), language)


def stemmed_language(tag: str) -> str:
    """`pt` for `pt-BR`. Empty for English, and for a language that has no stemmer."""
    code = re.split("[-_]", tag.lower())[0]
    code = "no" if code in ("nb", "nn") else code
    return code if code != "en" and code.isascii() and code.isalpha() and _has_stemmer(code) else ""


def _has_stemmer(language: str) -> bool:
    try:
        return bool(Stemmer.Stemmer(language, 0))
    except KeyError:
        return False


def _stemmed(word: str, language: str) -> str:
    # A stemmer keeps state between calls, so each thread has its own.
    if (stemmer := _local.__dict__.get(language)) is None:
        stemmer = _local.__dict__[language] = Stemmer.Stemmer(language, 0)
    stemmed: str = stemmer.stemWord(word)
    # Snowball leaves the vowel that only some of a Russian noun's cases have: `настройк-а`, `настроек`.
    return re.sub("(?<=...)[еойь](?=[кц]$)", "", stemmed) if language == "ru" else stemmed


def analyse(word: str) -> tuple[list[str], list[str]]:
    """The terms for a word's smallest pieces, and those for its larger parts, the whole word first.

    `--dry-run` gives `dri`, `run` and then `--dry-run`, `dry-run`. An ordinary word is one piece.
    The two lists are never both empty.
    """
    if word.isalnum() and word.isascii() and word.islower():
        return [stem(word[:LONGEST_WORD])], []
    if is_unspaced(word):
        return list(word), ["".join(pair) for pair in pairwise(word)]
    word = plain(word[:LONGEST_WORD])
    exact = word.casefold()
    if word.isalnum() and (word == exact or (word.isalpha() and (word.isupper() or word.istitle()))):
        return [stem(exact)], []
    smallest = pieces(word)
    bare = exact.lstrip("-")
    names = bare.split(".")
    parts = [exact, bare, *map(".".join, pairwise(names)), *names]
    terms = [stem(part) if part.isalpha() else part for part in dict.fromkeys(parts) if part]
    wholes = [term for term in terms if term not in smallest]
    return smallest if smallest or wholes else [exact], wholes


def pieces(word: str) -> list[str]:
    """The terms of the smallest pieces of a word that is `plain`."""
    return [stem(piece.casefold()) for piece in _PIECE.findall(word[:LONGEST_WORD])]


def piece_matches(word: str) -> Iterator[re.Match[str]]:
    return _PIECE.finditer(word)


def pieces_as_written(word: str) -> list[str]:
    return _PIECE.findall(word)
