"""Writes a Whoosh index that `whoosh_reader` describes, from postings that are already sorted.

Whoosh's own writer sorts and encodes each posting in Python, which would take most of a build.
"""

import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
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
    TERM_INFO,
)


@contextmanager
def importing_whoosh() -> Iterator[None]:
    """Whoosh's source has escapes and comparisons that Python warns about when it first compiles them."""
    with warnings.catch_warnings(action="ignore"):
        yield


with importing_whoosh():
    from whoosh import analysis, fields, formats
    from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.filetables import HashWriter, OrderedHashWriter
    from whoosh.index import TOC

BLOCK_HEAD = struct.Struct("!4si")
"""A tag, and the block's length, negated in a term's last block."""
# The pickles are spelt out, so that each number has a fixed place. `pickletools.dis` explains them.
STATISTICS = b"(J%bJ%bM%b\x89\x89\x89t."
"""`(count, last unit, top weight, False, False, False)`: no compression, and no lengths."""
POSTINGS = b"carray\narray\nq\0\x8c\x01%bB%b%b\x86Rh\0\x8c\x01HB%b%b\x86RN\x87."
"""`(array(typecode, gaps), array("H", weights), None)`, with each run of bytes after its length."""
_long, _short = struct.Struct("<I").pack, struct.Struct("<H").pack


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
    with (generation / FOLDER / segment.make_filename(W3Codec.POSTS_EXT)).open("wb") as file:
        offset = 0
        for term, (total, count, top, first, last), data in chain.from_iterable(map(_encoded, slices)):
            block = STATISTICS % (_long(count), _long(last), _short(top)) + data
            length = file.write(BLOCK_HEAD.pack(WHOOSH3_HEADER_MAGIC, -len(block)) + block)
            info = TERM_INFO.pack(False, total, count, 0, 0, top, first, last, offset, length)
            terms.add(FIELD_KEY + term.encode(), info)
            offset += length
    terms.close()
    # The analyser is only for those who query the index with Whoosh's own parser.
    schema = fields.Schema(**{FIELD: fields.FieldType(formats.Existence(), analysis.StemmingAnalyzer())})
    TOC(schema, [segment], 1).write(storage, name)


def _encoded(postings: SortedPostings) -> Iterator[tuple[str, list[int], bytes]]:
    starts, ends, units = postings.starts[:-1], postings.starts[1:], postings.units
    gaps = np.diff(units, prepend=0)
    gaps[starts] = units[starts]
    narrow, wide, weights = gaps.astype("<u2"), gaps.astype("<u4"), postings.weights.astype("<u2")
    totals, tops = np.add.reduceat(weights, starts, dtype=np.intp), np.maximum.reduceat(weights, starts)
    columns = (
        starts,
        np.maximum.reduceat(gaps, starts),
        totals,
        ends - starts,
        tops,
        units[starts],
        units[ends - 1],
    )
    for term, (start, widest, *row) in zip(postings.terms, np.array(columns).T.tolist(), strict=True):
        typecode, fitting = (b"I", wide) if widest >> 16 else (b"H", narrow)
        apart, worth = fitting[start : start + row[1]].tobytes(), weights[start : start + row[1]].tobytes()
        yield term, row, POSTINGS % (typecode, _long(len(apart)), apart, _long(len(worth)), worth)
