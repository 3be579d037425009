"""Turns a source file into its share of the table. It runs in the parsing processes, so imports little."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sourcebook_indexer.languages.model import ParsedFile
from sourcebook_indexer.symbols.ranking import BUILT, file_rank, import_rank, symbol_rank

PAGE_SYMBOLS = 32
ENTRY = struct.Struct("<IHH")
"""The hash of a name, its rank, and the hash of its owner's name."""


class Packed(NamedTuple):
    pages: Sequence[bytes] = ()
    entries: bytes = b""
    """One for each symbol, in order, and then for each name that the file imports."""


def name_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def owner_hash(name: str) -> int:
    """Never 0, which stands for no owner."""
    return name_hash(name.lower()) & 0xFFFF or 1


def parse_and_pack(files: list[tuple[str, bytes]]) -> list[Packed | None]:
    from sourcebook_indexer.languages.registry import parse

    packed: list[Packed | None] = []
    for path, source in files:
        try:
            packed.append(_pack(path, parse(path, source)))
        except (LookupError, RecursionError, ValueError, AttributeError, TypeError):
            # Broken source gives trees that no grammar describes, and one such file must not stop a build.
            packed.append(None)
    return packed


def _pack(path: str, file: ParsedFile) -> Packed:
    base, symbols = file_rank(path), file.symbols
    entries = [
        ENTRY.pack(
            name_hash(each.name), base | symbol_rank(each), owner_hash(each.scope[-1]) if each.scope else 0
        )
        for each in symbols
    ]
    entries += [
        ENTRY.pack(name_hash(each.local or "*"), base & ~BUILT | import_rank(each), 0)
        for each in file.imports
        if each.local != "default" and (each.exported or (each.name and each.local))
    ]
    pages = [symbols[start : start + PAGE_SYMBOLS] for start in range(0, len(symbols), PAGE_SYMBOLS)]
    head = msgspec.structs.replace(file, symbols=[])
    return Packed(
        [zlib.compress(msgspec.msgpack.encode(page), 1) for page in (head, *pages)], b"".join(entries)
    )
