"""Writes a Whoosh index that `whoosh_reader` describes, from postings that are already sorted.

Whoosh's own writer sorts and encodes each posting in Python, which would take most of a build.
"""

import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.index.whoosh_reader import (
    BY_CRC32,
    FIELD,
    FIELD_KEY,
    FOLDER,
    SEGMENT,
    WEIGHT,
    unit_type,
)


@contextmanager
def importing_whoosh() -> Iterator[None]:
    """Whoosh's source has escapes and comparisons that Python warns about when it first compiles them."""
    with warnings.catch_warnings(action="ignore"):
        yield


with importing_whoosh():
    from whoosh import analysis, fields, formats
    from whoosh.codec.whoosh3 import W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.filetables import HashWriter, OrderedHashWriter
    from whoosh.index import TOC

TERM_INFO = struct.Struct("!BfIBBfII")
"""Inlined?, total weight, count, two lengths, top weight, first and last unit."""
POSTINGS = b"carray\narray\nq\0\x8c\x01%bB%b%b\x86Rh\0\x8c\x01HB%b%b\x86RN\x87."
"""The pickle of `(array(typecode, units), array("H", weights), None)`, each run of bytes after its length.

It is spelt out so that the numbers have fixed places. `pickletools.dis` explains it.
"""
_length = struct.Struct("<I").pack


class SortedPostings(msgspec.Struct):
    """Those of `terms[n]` are at `starts[n]:starts[n + 1]`, and are never empty."""

    terms: list[str]
    starts: NDArray[np.intp]
    units: NDArray[np.intp]
    weights: NDArray[np.ushort]
    """In steps of `WEIGHT_STEP`."""


def write_whoosh(generation: Path, name: str, slices: Iterable[SortedPostings], unit_count: int) -> None:
    storage = FileStorage(str(generation / FOLDER)).create()
    segment = W3Segment(W3Codec(), name, unit_count, segid=SEGMENT)
    segment._fieldlengths = {}
    terms = OrderedHashWriter(segment.create_file(storage, W3Codec.TERMS_EXT))
    # It takes no argument for the hash function, and its MD5 would have every reader import OpenSSL.
    terms.dbfile.seek(0)
    HashWriter.__init__(terms, terms.dbfile, hashtype=BY_CRC32)
    terms.extras["fieldmap"] = {FIELD: 0}
    for postings in slices:
        terms.add_all(_entries(postings, unit_count))
    segment.create_file(storage, W3Codec.POSTS_EXT).close()
    terms.close()
    # The analyser is only for those who query the index with Whoosh's own parser.
    # A set of stop words would be pickled in another order by each build.
    analyser = analysis.StemmingAnalyzer(stoplist=None)
    schema = fields.Schema(**{FIELD: fields.FieldType(formats.Existence(), analyser)})
    TOC(schema, [segment], 1).write(storage, name)


def _entries(postings: SortedPostings, unit_count: int) -> Iterator[tuple[bytes, bytes]]:
    starts, ends = postings.starts[:-1], postings.starts[1:]
    units, weights = postings.units.astype(unit_type(unit_count)), postings.weights.astype(WEIGHT)
    totals, tops = np.add.reduceat(weights, starts, dtype=np.intp), np.maximum.reduceat(weights, starts)
    rows = np.array([starts, ends, totals, tops, units[starts], units[ends - 1]]).T.tolist()
    typecode = b"H" if units.itemsize == 2 else b"I"
    for term, (start, end, total, top, first, last) in zip(postings.terms, rows, strict=True):
        places, worths = units[start:end].tobytes(), weights[start:end].tobytes()
        inlined = POSTINGS % (typecode, _length(len(places)), places, _length(len(worths)), worths)
        yield (
            FIELD_KEY + term.encode(),
            TERM_INFO.pack(True, total, end - start, 0, 0, top, first, last) + inlined,
        )
