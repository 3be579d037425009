"""The definitions in one file's source. This runs in the parsing process, one job at a time."""

import importlib
from collections import OrderedDict, defaultdict
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace
from xxhash import xxh3_128_intdigest

from sourcebook_indexer.languages.model import Definition, ParsedFile, Symbol
from sourcebook_indexer.languages.regions import region_around
from sourcebook_indexer.languages.registry import Language, language_by_name, language_of
from sourcebook_indexer.languages.syntax import parse
from sourcebook_indexer.languages.walker import Walker

MAX_REMEMBERED_DEFINITIONS = 30_000


class Parsed(NamedTuple):
    definitions: list[Definition]
    """In order, without paths, and with lines counted from the piece's start."""
    has_error: bool


def pack(files: list[tuple[str, bytes]]) -> list[bytes]:
    return [msgpack.encode(_parsed_file(path, source)) for path, source in files]


def _parsed_file(path: str, source: bytes) -> ParsedFile:
    if not language_by_name(path):
        return ParsedFile()
    language = language_of(path, source)
    symbols = [
        Symbol(d.name, d.kind, d.line, d.line, d.line, d.signature, d.scope, d.depth, "public", d.declaration)
        for d in _parse(language, source).definitions
    ]
    return ParsedFile(language.rules, symbols)


def all_definitions(source: bytes, path: str) -> list[Definition]:
    return parsed(language_of(path, source), source).definitions


def definitions_at(
    source: bytes, path: str, line_starts: list[int], word: str
) -> tuple[list[Definition], int]:
    """Those of `word` on the given lines, which ascend; and how many bytes were parsed to find them."""
    language = language_of(path, source)
    found: list[Definition] = []
    by_line: dict[int, list[Definition]] = {}
    start = end = counted = bytes_parsed = 0
    line = 1
    for line_start in line_starts:
        line, counted = line + source.count(b"\n", counted, line_start), line_start
        if line_start >= end:
            start, end = region_around(language, source, line_start, start)
            piece = parsed(language, source[start:end])
            # Macros make errors usual in C. Elsewhere one suggests a bad cut.
            if piece.has_error and language.rules != "c":
                start, end, piece = 0, len(source), parsed(language, source)
            bytes_parsed += end - start
            lines_before, by_line = line - 1 - source.count(b"\n", start, line_start), defaultdict(list)
            for definition in piece.definitions:
                if definition.name == word:
                    by_line[definition.line + lines_before].append(definition)
        found += (replace(definition, path=path, line=line) for definition in by_line[line])
    return found, bytes_parsed


class _Memory:
    """Remembers pieces of source by their content, and forgets the least recently used."""

    def __init__(self) -> None:
        self._pieces: OrderedDict[tuple[str, int], Parsed] = OrderedDict()
        self._weight = 0

    def parsed(self, language: Language, source: bytes) -> Parsed:
        key = language.grammar, xxh3_128_intdigest(source)
        if key not in self._pieces:
            while self._weight > MAX_REMEMBERED_DEFINITIONS:
                self._weight -= len(self._pieces.popitem(last=False)[1].definitions) + 1
            self._pieces[key] = _parse(language, source)
            self._weight += len(self._pieces[key].definitions) + 1
        self._pieces.move_to_end(key)
        return self._pieces[key]


def _parse(language: Language, source: bytes) -> Parsed:
    grammar = importlib.import_module(f"{__package__}.{language.rules}")
    # `prepare` keeps every offset, so names and signatures are still read from the real text.
    root = parse(language.grammar, grammar.prepare(source) if hasattr(grammar, "prepare") else source)
    return Parsed(Walker(source, grammar.RULES).walk(root), root.has_error)


parsed = _Memory().parsed
