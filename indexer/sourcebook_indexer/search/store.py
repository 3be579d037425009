"""The documents' text and blocks, stored so that a hit costs one small read.

- `docs/entries.json`: a `CatalogEntry` for each document, in the order of the index's pages.
- `docs/pages`: columns with a row for each document and one for the end, which spare a search the entries:
  its first section, where its entry starts, its original, its weight in thousandths, and its traits.
  The last column lists the documents in the order of their paths.
- `docs/sections.msgpack`: a `StoredSection` for each section of each document, one after another.
- `docs/parsed`: each `Document` without its text, in msgpack and zlib, for the Help page and the next build.
- `docs/offsets`, `docs/parsed-offsets`: where each record starts, and the last ends, as 64-bit numbers.

A page's text is in the snapshot too, but cutting it from there made a search a sixth slower.
"""

import zlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from pathlib import PurePosixPath

import msgspec

from sourcebook_indexer.base.errors import NotFound, did_you_mean, quoted
from sourcebook_indexer.base.filenames import as_listed
from sourcebook_indexer.formats.document import Document, Origin, Section
from sourcebook_indexer.search.entries import CatalogEntry, Filters
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.store.parts import Parts

ENTRIES, PAGES = "docs/entries.json", "docs/pages"
SECTIONS, OFFSETS = "docs/sections.msgpack", "docs/offsets"
PARSED, PARSED_OFFSETS = "docs/parsed", "docs/parsed-offsets"
PARSED_DOCUMENTS = 16
IS_API, IS_HISTORY = 1, 2
"""The bits of a page's traits."""
_SHARED_FIELDS = "path", "id", "kind", "title", "summary", "category", "slug", "markup"


class Shown(msgspec.Struct, gc=False, array_like=True):
    """A passage that is fit for a snippet."""

    number: int
    rows_before: int
    bytes_before: int
    """In its section."""
    indent: int
    """What its rows have in common."""


class SectionHead(msgspec.Struct, gc=False, array_like=True):
    """The start of a section's record, which is enough to name it."""

    heading: str
    anchor: str
    heading_line: int
    brief: tuple[str, str] | None
    """In the API reference, a signature and the opening of its comment."""


class StoredSection(SectionHead, gc=False):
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
    origins: list[Origin]

    def line(self, row: int) -> int:
        return self.lines[min(row - self.first_row, len(self.lines) - 1)] if self.lines else row + 1


class Store:
    """Safe to share between threads. A document is known by its id, and a section by its number from 0."""

    def __init__(self, parts: Parts) -> None:
        starts, self._entry_offsets, *columns = read_columns(parts[PAGES], 6)
        self.starts: list[int] = starts.tolist()
        """Each page's first section, and last the number of sections."""
        self.originals, self.weights, self.traits, self._by_path = (column[:-1] for column in columns)
        """A page's original is itself, unless it is a translation or another version."""
        self.entry = cache(self._entry)
        self.parts, self._sections = parts, parts[SECTIONS]
        (self._offsets,) = read_columns(parts[OFFSETS], 1)
        self._decode = msgspec.msgpack.Decoder(StoredSection).decode
        self._decode_head = msgspec.msgpack.Decoder(SectionHead).decode
        self.select = lru_cache(32)(self._select)
        self.parsed = lru_cache(PARSED_DOCUMENTS)(self._parsed)

    @cached_property
    def entries(self) -> list[CatalogEntry]:
        return msgspec.json.decode(self.parts[ENTRIES].read(), type=list[CatalogEntry])

    def _entry(self, page: int) -> CatalogEntry:
        start, end = self._entry_offsets[page : page + 2]
        return msgspec.json.decode(self.parts[ENTRIES].read(start, end - 1), type=CatalogEntry)

    def reference_page(self, path: str) -> int | None:
        """The page of the API reference that is made from a source file."""
        for page in self._by_path[bisect_left(self._by_path, path, key=lambda page: self.entry(page).path) :]:
            if self.entry(page).path != path:
                break
            if self.traits[page] & IS_API:
                return page
        return None

    def section(self, number: int) -> StoredSection:
        return self._decode(self._sections.read(self._offsets[number], self._offsets[number + 1]))

    def head(self, number: int) -> SectionHead:
        return self._decode_head(self._sections.read(self._offsets[number], self._offsets[number + 1]))

    def document(self, id: str) -> Document:
        """Its text and outline."""
        entry = self.entry(page := self._page(id))
        stored = list(map(self.section, range(self.starts[page], self.starts[page + 1])))
        return Document(
            **{name: getattr(entry, name) for name in _SHARED_FIELDS},
            tags=list(entry.tags),
            text="\n".join(passage for section in stored for passage in section.passages),
            lines=[line for section in stored if section.passages for line in section.lines],
            origins=list(dict.fromkeys(origin for section in stored for origin in section.origins)),
            sections=list(map(_outline, stored)),
        )

    def _parsed(self, id: str) -> Document:
        """All but its text."""
        page = self._page(id)
        (offsets,) = read_columns(self.parts[PARSED_OFFSETS], 1)
        packed = self.parts[PARSED].read(offsets[page], offsets[page + 1])
        return msgspec.msgpack.decode(zlib.decompress(packed), type=Document)

    def _select(self, filters: Filters) -> Sequence[CatalogEntry]:
        """In the manual's order."""
        return sorted(filter(filters.admit, self.entries), key=attrgetter("position"))

    @cached_property
    def _pages(self) -> dict[str, int]:
        return {entry.id: page for page, entry in enumerate(self.entries)}

    @cached_property
    def _other_names(self) -> dict[str, str]:
        # Where several documents come from one file, its path names the first.
        entries = self.entries[::-1]
        names = {entry.id + PurePosixPath(entry.path).suffix: entry.id for entry in entries}
        names |= {entry.path.rpartition(".")[0]: entry.id for entry in entries}
        return names | {entry.path: entry.id for entry in entries}

    def __contains__(self, id: str) -> bool:
        return id in self._pages

    def identify(self, name: str) -> str:
        """The id of the document with this id or path; empty when there is none."""
        if name in self._pages or (name := name.strip().removeprefix("./").strip("/")) in self._pages:
            return name
        if name not in self._other_names:
            name = as_listed(name.removeprefix(".\\"), chain(self._pages, self._other_names))
        return name if name in self._pages else self._other_names.get(name, "") if name else ""

    def _page(self, id: str) -> int:
        if id not in self._pages:
            raise NotFound(f"no document with id {quoted(id)}.{did_you_mean(id, self._pages)}")
        return self._pages[id]


def _outline(stored: StoredSection) -> Section:
    return Section(
        heading=stored.heading,
        anchor=stored.anchor,
        level=stored.level,
        row=stored.row,
        defines=stored.defines,
        aliases=stored.aliases,
    )
