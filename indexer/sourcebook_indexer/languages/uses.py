"""Finds a name in a file's code. Patterns pass over comments and strings far faster than a parse."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sourcebook_indexer.languages.language import Language

LOOK_BACK_CHARACTERS = 200
# Written backwards, as it reads the text before a name from its end: `a.b.`, `a::`, `a?.`, `$a->`.
# An arrow with a space after it leads to a return type.
QUALIFIERS = re.compile(r"(?:\s*(?:\.(?!\.)[?!]?|::|(?<!\s)>-\??|\\)\s*[\w$]*)*")
DECLARATIONS = [
    re.compile(pattern.replace("NAME", r"(?P<name>\w+)").replace("TYPE", r"(?P<type>[A-Za-z][\w.:]*?)"))
    for pattern in (
        r"\bNAME :?= (?:new[ (]|&)?TYPE(?:(?:::|\.)new)?[({)]",  # pot := &Pot{, pot = new Pot(
        r"(?:\bvar |^func \(|\b(?:let|const|val) (?:mut )?)NAME:? \*?TYPE(?![\w.:])",  # var pot Pot
        r"\n[ \t]+(?:final |struct )?TYPE(?:<.*>)? [*&]?NAME(?: =|;)",  # Pot pot;
        r"\bwith TYPE\(.*\) as NAME",
    )
]


class Use(NamedTuple):
    line: int
    start: int
    name: tuple[str, ...]
    """With its qualifiers. An empty one stands for a call or another expression."""


def uses_in(language: Language, text: str, words: Iterable[str]) -> Iterator[Use]:
    """Each occurrence of any of the words, in order. A definition's name counts too."""
    letter, line, counted = re.compile(language.walker.letter), 1, 0
    prose = _prose(language, text)
    code_start = prose_start = prose_end = 0
    for found in re.finditer(f"(?:{'|'.join(map(re.escape, words))})(?!{language.walker.letter})", text):
        start = found.start()
        if start and letter.match(text, start - 1):
            continue
        while prose_end <= start:
            code_start = prose_end
            prose_start, prose_end = next(prose, (len(text), len(text)))
        if start < prose_start:
            line, counted = line + text.count("\n", counted, start), start
            before = text[max(start - LOOK_BACK_CHARACTERS, code_start) : start]
            yield Use(line, start, (*_qualifiers(before), found[0]))


def declared_types(code: str) -> dict[str, str]:
    """The type of each variable whose declaration in a function spells it out."""
    return {found["name"]: found["type"] for pattern in DECLARATIONS for found in pattern.finditer(code)}


def _qualifiers(before: str) -> tuple[str, ...]:
    chain = QUALIFIERS.match(before[::-1])
    names = re.split(r"[?!]?\.|::|\??->|\\", chain[0][::-1] if chain else "")[:-1]
    return tuple(name.strip() for name in names)


def _prose(language: Language, text: str) -> Iterator[tuple[int, int]]:
    """The spans of comments and strings, less the code that strings interpolate."""
    for token in re.finditer(language.prose, text):
        start, end = token.span()
        if token.lastindex and language.interpolation:
            for code in re.compile(language.interpolation).finditer(text, start, end):
                if code.lastindex:
                    yield start, code.start(1)
                    start = code.end(1)
        yield start, end
