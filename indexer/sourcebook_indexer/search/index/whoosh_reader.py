"""Reads postings from the Whoosh indexes, `docs` and `code`, in a generation's `whoosh/` folder.

Each has one segment and one field. Its Whoosh documents, here called *units*, are every section and
then every page. A posting's weight is what the term adds to the unit's score, so a search is a sum.

The term index (`.trm`) is Whoosh's hash file: a head, each key with its value, 256 tables of slots, a
directory of the tables, extras, and their length. A value gives the term's range of the postings file
(`.pst`), where one block holds two pickles: statistics, then `(gaps between units, weights, None)`.

A pickle can run any code, so none is loaded. They are all written alike, and their numbers are read in place.
"""

import struct
from math import log
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.store.parts import Parts

FOLDER = "whoosh"
FIELD = "text"
SEGMENT = "0"
WEIGHT_STEP = 1 / 4096
"""A weight is stored as a whole number of these, in two bytes."""
BY_CRC32 = 1
"""Whoosh's number for the hash function."""
FIELD_KEY = b"\0\0"
"""Starts each key of the term index: the number of the only field."""
TERM_INFO = struct.Struct("!BfIBBfIIqi")
"""Inlined?, total weight, count, two lengths, top weight, first and last unit, offset and length."""
BEFORE_GAPS, BETWEEN, AFTER_WEIGHTS = 50, 12, 5
"""The bytes of a block that are not its numbers."""

_EXTENT = struct.Struct("!5xI14xqi")
"""Of a `TERM_INFO`: the count, offset and length."""
_TABLE, _SLOT, _LENGTHS = struct.Struct("!qi"), struct.Struct("!Iq"), struct.Struct("!ii")
_TABLES = 256
_STEP = np.array(WEIGHT_STEP, np.float32)
_NARROW, _WIDE = np.dtype("<u2"), np.dtype("<u4")


class Postings(msgspec.Struct, frozen=True, gc=False):
    units: NDArray[np.intp]
    """In order."""
    weights: NDArray[np.float32]
    rarity: float


class WhooshReader:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, name: str, unit_count: int) -> None:
        self._unit_count = unit_count
        self._terms, self._postings = (parts[f"{FOLDER}/{name}_{SEGMENT}.{end}"] for end in ("trm", "pst"))
        read, size = self._terms.read, self._terms.size
        extras = size - 4 - int.from_bytes(read(size - 4))
        if read(0, 5) != b"HSH3%c" % BY_CRC32 or extras < _TABLES * _TABLE.size:
            raise DamagedBundle(self._terms.path, "is not a term index")
        self._tables = list(_TABLE.iter_unpack(read(extras - _TABLES * _TABLE.size, extras)))

    def postings(self, term: str) -> Postings | None:
        try:
            if not (extent := self._extent(FIELD_KEY + term.encode())):
                return None
            count, offset, length = extent
            block = self._postings.read(offset, offset + length)
            weights_at = length - AFTER_WEIGHTS - 2 * count
            kind = _NARROW if weights_at == BEFORE_GAPS + 2 * count + BETWEEN else _WIDE
            units = np.add.accumulate(np.frombuffer(block, kind, count, BEFORE_GAPS).astype(np.intp))
            weights = np.frombuffer(block, _NARROW, count, weights_at).astype(np.float32)
            weights *= _STEP
            return Postings(units, weights, log(1 + self._unit_count / count))
        except (struct.error, ValueError, ZeroDivisionError) as error:
            raise DamagedBundle(self._postings.path, f"is refused: {error}") from None

    def _extent(self, key: bytes) -> tuple[int, ...] | None:
        read, hashed = self._terms.read, crc32(key)
        table, slots = self._tables[hashed % _TABLES]
        for slot in range(hashed // _TABLES, hashed // _TABLES + slots):
            at = table + slot % slots * _SLOT.size
            found, at = _SLOT.unpack(read(at, at + _SLOT.size))
            if not at:
                break
            if found == hashed:
                start = _LENGTHS.pack(len(key), TERM_INFO.size) + key
                entry = read(at, at + len(start) + TERM_INFO.size).tobytes()
                if entry.startswith(start):
                    return _EXTENT.unpack_from(entry, len(start))
        return None
