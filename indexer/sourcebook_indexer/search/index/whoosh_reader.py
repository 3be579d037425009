"""Reads postings from the Whoosh indexes, `docs` and `code`, in a generation's `whoosh/` folder.

Each has one segment and one field. Its Whoosh documents, here called *units*, are every section and
then every page. A posting's weight is what the term adds to the unit's score, so a search is a sum.

The term index (`.trm`) is Whoosh's hash file: a head, each key with its value, 256 tables of slots, a
directory of the tables, extras, and their length. A value is the term's statistics and its *inlined*
postings, a pickle of `(units, weights, None)`. So the postings file (`.pst`) is empty.

A pickle can run any code, so none is loaded. They are all written alike, and their numbers are read in place.
"""

import struct
from zlib import crc32

import msgspec
import numpy as np

from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.store.parts import Parts

FOLDER = "whoosh"
FIELD = "text"
SEGMENT = "0"
WEIGHT, WEIGHT_STEP = np.dtype("<u2"), 1 / 4096
"""A weight is stored as a whole number of steps."""
BY_CRC32 = 1
"""Whoosh's number for the hash function."""
FIELD_KEY = b"\0\0"
"""Starts each key of the term index: the number of the only field."""
BEFORE_UNITS, BETWEEN, AFTER_WEIGHTS = 46, 12, 5
"""The bytes of a value that are not its postings."""

_TABLE, _SLOT, _LENGTHS = struct.Struct("!qi"), struct.Struct("!Iq"), struct.Struct("!II")
"""Unsigned lengths, however damaged, give an entry that covers them, and so fails its check."""
_TABLES = 256


def unit_type(unit_count: int) -> "np.dtype[np.unsignedinteger]":
    return np.dtype("<u2" if unit_count <= 2**16 else "<u4")


class Postings(msgspec.Struct, frozen=True, gc=False):
    """Left as they are stored, since joining bytes costs far less than making an array of each."""

    count: int
    units: memoryview
    """In order."""
    weights: memoryview


class WhooshReader:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, name: str, unit_count: int) -> None:
        self._part = part = parts[f"{FOLDER}/{name}_{SEGMENT}.trm"]
        self._posting_bytes = unit_type(unit_count).itemsize + WEIGHT.itemsize
        extras = part.size - 4 - int.from_bytes(part.read(part.size - 4))
        if part.read(0, 5) != b"HSH3%c" % BY_CRC32 or extras < _TABLES * _TABLE.size:
            raise DamagedBundle(part.path, "is not a term index")
        self._tables = list(_TABLE.iter_unpack(part.read(extras - _TABLES * _TABLE.size, extras)))

    def postings(self, term: str) -> Postings | None:
        key, read = FIELD_KEY + term.encode(), self._part.read
        hashed = crc32(key)
        start, slots = self._tables[hashed % _TABLES]
        table, first = read(start, start + slots * _SLOT.size), hashed // _TABLES
        try:
            for slot in range(first, first + slots):
                found, at = _SLOT.unpack_from(table, slot % slots * _SLOT.size)
                if not at:
                    break
                if found == hashed:
                    key_size, size = _LENGTHS.unpack_from(self._part.unverified, at)
                    entry = read(at, at + _LENGTHS.size + key_size + size)
                    if entry[_LENGTHS.size : -size] == key:
                        count = (size - BEFORE_UNITS - BETWEEN - AFTER_WEIGHTS) // self._posting_bytes
                        weights = -AFTER_WEIGHTS - count * WEIGHT.itemsize
                        units = entry[BEFORE_UNITS - size : weights - BETWEEN]
                        return Postings(count, units, entry[weights:-AFTER_WEIGHTS])
        except struct.error as error:
            raise DamagedBundle(self._part.path, f"is refused: {error}") from None
        return None
