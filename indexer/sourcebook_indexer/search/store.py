"""The documents' text and outlines, stored so that a hit costs one small read.

- `docs/entries.json`: an `Entry` for each document, in the order of the index's pages.
- `docs/sections.msgpack`: a `StoredSection` for each section of each document, one after another.
- `docs/offsets`: where each of those starts, and the last ends, as little-endian 64-bit numbers.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import msgspec
import numpy as np

from sourcebook_indexer.formats.document import Document, Section
from sourcebook_indexer.search.blocks import split_blocks
from sourcebook_indexer.search.entries import Entry
from sourcebook_indexer.search.snippets import Shown, make_passages
from sourcebook_indexer.store.parts import Parts

ENTRIES = "docs/entries.json"
SECTIONS = "docs/sections.msgpack"
OFFSETS = "docs/offsets"


class StoredSection(msgspec.Struct, frozen=True, gc=False, array_like=True):
    heading: str
    anchor: str
    level: int
    row: int
    defines: list[str]
    aliases: list[str]
    first_row: int
    """Where `passages` start: at `row`, except that the first section also holds the front matter."""
    passages: list[str]
    """Joined by line ends, they are its text."""
    shown: list[Shown]
    lines: list[int]
    """The line of each row from `first_row`; empty for a verbatim file."""

    def line(self, row: int) -> int:
        return self.lines[min(row - self.first_row, len(self.lines) - 1)] if self.lines else row + 1


def encode_sections(document: Document) -> list[bytes]:
    return [msgspec.msgpack.encode(section) for section in _stored_sections(document)]


def _stored_sections(document: Document) -> Iterator[StoredSection]:
    rows = document.text.split("\n")
    bounds = [0, *(section.row for section in document.sections[1:]), len(rows)]
    for section, start, end in zip(document.sections, bounds, bounds[1:], strict=False):
        passages = make_passages(
            *split_blocks(rows[start:end], section, section.row - start, document.markup)
        )
        names = section.heading, section.anchor, section.level, section.row, section.defines, section.aliases
        yield StoredSection(*names, start, *passages, document.lines[start : max(end, start + 1)])


def write_store(generation: Path, entries: Sequence[Entry], sections: Iterable[bytes]) -> None:
    (generation / ENTRIES).parent.mkdir(parents=True, exist_ok=True)
    (generation / ENTRIES).write_bytes(msgspec.json.encode(entries))
    with (generation / SECTIONS).open("wb") as file:
        sizes = [file.write(section) for section in sections]
    np.cumsum([0, *sizes]).astype("<u8").tofile(generation / OFFSETS)


class Store:
    """Pages and sections are known by their numbers, from 0."""

    def __init__(self, parts: Parts) -> None:
        self.entries = msgspec.json.decode(parts[ENTRIES].read(), type=list[Entry])
        self.starts = list(accumulate((entry.section_count for entry in self.entries), initial=0))
        """Each page's first section, and last the number of sections."""
        self._sections = parts[SECTIONS]
        self._offsets = np.frombuffer(parts[OFFSETS].read(), "<u8").astype(np.uint64, copy=False).data
        self._decode = msgspec.msgpack.Decoder(StoredSection).decode

    def section(self, number: int) -> StoredSection:
        return self._decode(self._sections.read(self._offsets[number], self._offsets[number + 1]))

    def document(self, page: int, *, with_text: bool = True) -> Document:
        entry = self.entries[page]
        stored = [self.section(number) for number in range(self.starts[page], self.starts[page + 1])]
        return Document(
            path=entry.path,
            id=entry.id,
            kind=entry.kind,
            title=entry.title,
            summary=entry.summary,
            category=entry.category,
            tags=list(entry.tags),
            slug=entry.slug,
            markup=entry.markup,
            text="\n".join(part for section in stored for part in section.passages) if with_text else "",
            lines=[line for section in stored if section.passages for line in section.lines],
            sections=[_outline(section) for section in stored],
        )


def _outline(stored: StoredSection) -> Section:
    return Section(
        heading=stored.heading,
        anchor=stored.anchor,
        level=stored.level,
        row=stored.row,
        defines=stored.defines,
        aliases=stored.aliases,
    )
