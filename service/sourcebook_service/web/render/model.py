"""What both sides of the rendering process know."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from sourcebook_indexer.formats.document import Section

LINK_MARK = "\0"
"""Stands on each side of a link's target, for the server to resolve. No rendered text holds it."""

PIECE_CHARACTERS = 32_000
PIECE_LINES = 500
LINE_CHARACTERS = 2000
"""A browser takes long to lay out a line of minified code."""

# HTML would read a lone carriage return as a line end, and would hide the others.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")


class Piece(NamedTuple):
    """A part of a document that is small enough to render and lay out without a pause."""

    anchors: list[str]
    characters: int
    tokens: bytes


class Layout(NamedTuple):
    """A parsed document. The server keeps it, and only the rendering process unpacks its bytes."""

    pieces: list[Piece]
    link_definitions: bytes
    edition: str


def edition_of(content: bytes) -> str:
    """A page asks for its later pieces by this, so that a rebuild cannot mix two texts."""
    return xxh3_64_hexdigest(content)


def is_entry(section: Section) -> bool:
    """Whether the heading is a name or a signature. An ordinary section defines the names that it lists."""
    name = section.defines[0].rpartition(".")[2] if section.defines else ""
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", section.heading))


def visible(text: str) -> str:
    return _CONTROL.sub(lambda control: chr(0x2400 + ord(control[0])), text)


def shown_lines(text: str) -> list[str]:
    """A file's lines as the file view has them."""
    lines = visible(text).removesuffix("\n").split("\n")
    return [line if len(line) <= LINE_CHARACTERS else _cut(line) for line in lines]


def _cut(line: str) -> str:
    return f"{line[:LINE_CHARACTERS]} … [{len(line) - LINE_CHARACTERS:,} more characters: see Raw]"
