"""Parses a file in this process, which tree-sitter may hang or crash."""

from functools import lru_cache

from msgspec import msgpack

from sourcebook_indexer.languages.model import Definition, ParsedFile
from sourcebook_indexer.languages.registry import language_of


def parse(path: str, source: bytes) -> ParsedFile:
    if not (language := language_of(path, source)):
        return ParsedFile()
    file = language.walker(path, source).read()
    file.language = language.name
    return file


def pack(files: list[tuple[str, bytes]]) -> list[bytes]:
    return [msgpack.encode(parse(path, source)) for path, source in files]


parsed = lru_cache(64)(parse)


def all_definitions(source: bytes, path: str) -> list[Definition]:
    return [
        Definition(
            line=each.line,
            name=each.name,
            scope=each.scope,
            kind=each.kind,
            signature=each.signature,
            depth=each.depth,
            declaration=each.declaration,
            path=path,
        )
        for each in parsed(path, source).symbols
    ]


def definitions_at(
    source: bytes, path: str, line_starts: list[int], word: str
) -> tuple[list[Definition], int]:
    lines = {source.count(b"\n", 0, start) + 1 for start in line_starts}
    return [d for d in all_definitions(source, path) if d.name == word and d.line in lines], len(source)
