"""Writes the documents' text and blocks, in the format that `store.py` describes."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.entries import CatalogEntry
from sourcebook_indexer.search.snippets import brief, make_passages
from sourcebook_indexer.search.store import (
    ENTRIES,
    OFFSETS,
    PAGES,
    PARSED,
    PARSED_OFFSETS,
    SECTIONS,
    StoredSection,
)
from sourcebook_indexer.store.columns import write_columns


class Page(NamedTuple):
    entry: CatalogEntry
    original: int
    weight: float
    """Scales its scores."""
    traits: int


def write_store(generation: Path, documents: Sequence[Document], pages: Sequence[Page]) -> None:
    encoded = list(map_on_cores(_encode, documents, lambda document: len(document.text)))
    (generation / ENTRIES).parent.mkdir(parents=True, exist_ok=True)
    _write_pages(generation, documents, pages)
    for name, offsets, records in (
        (SECTIONS, OFFSETS, [section for sections, _ in encoded for section in sections]),
        (PARSED, PARSED_OFFSETS, [parsed for _, parsed in encoded]),
    ):
        (generation / name).write_bytes(b"".join(records))
        write_columns(generation / offsets, [(end,) for end in accumulate(map(len, records), initial=0)])


def _write_pages(generation: Path, documents: Sequence[Document], pages: Sequence[Page]) -> None:
    entries = [msgspec.json.encode(page.entry) for page in pages]
    (generation / ENTRIES).write_bytes(b"[%b]" % b",".join(entries))
    starts = accumulate((len(document.sections) for document in documents), initial=0)
    offsets = accumulate((len(entry) + 1 for entry in entries), initial=1)
    by_path = sorted(range(len(pages)), key=lambda page: pages[page].entry.path)
    rows = [
        (each.original, round(each.weight * 1000), each.traits, by_path[at]) for at, each in enumerate(pages)
    ]
    table = zip(starts, offsets, [*rows, (0, 0, 0, 0)], strict=True)
    write_columns(generation / PAGES, [(start, offset, *row) for start, offset, row in table])


def _encode(document: Document) -> tuple[list[bytes], bytes]:
    parsed = zlib.compress(msgspec.msgpack.encode(replace(document, text="")), 3)
    return list(map(msgspec.msgpack.encode, _stored_sections(document))), parsed


def _stored_sections(document: Document) -> Iterator[StoredSection]:
    rows = document.text.split("\n")
    bounds = [0, *(section.row for section in document.sections[1:]), len(rows)]
    for section, start, end in zip(document.sections, bounds, bounds[1:], strict=False):
        passages = make_passages(rows[start:end], start, section.blocks)
        names = section.level, section.row, section.defines, section.aliases
        lines = document.lines[start : max(end, start + 1)]
        origins = [origin for origin in document.origins if origin.row < end and origin.end > start]
        opening = brief(section) if document.kind == "api" and section.defines and section.level > 1 else None
        stored = StoredSection(
            section.heading, section.anchor, 0, opening, *names, start, *passages, lines, origins
        )
        stored.heading_line = stored.line(section.row)
        yield stored
