"""Parses a file in this process, which tree-sitter may hang or crash."""

from sourcebook_indexer.languages.model import ParsedFile
from sourcebook_indexer.languages.registry import language_of


def parse(path: str, source: bytes) -> ParsedFile:
    if not (language := language_of(path, source)):
        return ParsedFile()
    file = language.walker(path, source).read()
    file.language = language.name
    return file
