"""Writes a Whoosh index that `whoosh_reader` describes, from postings that are already sorted.

Whoosh's own writer sorts and encodes each posting in Python, which would take most of a build.
"""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.search.index.whoosh_reader import (
    BLOCK_HEAD,
    FIELD,
    FIELD_KEY,
    FOLDER,
    TERM_INFO,
    importing_whoosh,
)

with importing_whoosh():
    from whoosh import analysis, fields, formats
    from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.filetables import OrderedHashWriter
    from whoosh.index import TOC

PICKLE_PROTOCOL = 4
"""Fixed, so that the oldest supported Python reads what the newest writes."""


class SortedPostings(msgspec.Struct):
    """Those of `terms[n]` are at `starts[n]:starts[n + 1]`, and are never empty."""

    terms: list[str]
    starts: NDArray[np.intp]
    units: NDArray[np.intp]
    weights: NDArray[np.ushort]
    """In steps of `WEIGHT_STEP`."""


def write_whoosh(generation: Path, name: str, slices: Iterable[SortedPostings], unit_count: int) -> None:
    storage = FileStorage(str(generation / FOLDER)).create()
    segment = W3Segment(W3Codec(), name, unit_count, segid="0")
    segment._fieldlengths = {}
    terms = OrderedHashWriter(segment.create_file(storage, W3Codec.TERMS_EXT))
    terms.extras["fieldmap"] = {FIELD: 0}
    with (generation / FOLDER / segment.make_filename(W3Codec.POSTS_EXT)).open("wb") as file:
        offset = 0
        for term, (total, count, top, first, last), data in chain.from_iterable(map(_encoded, slices)):
            block = pickle.dumps((count, last, top, 0, 0, 0), PICKLE_PROTOCOL) + data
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
    narrow, wide = array("H", gaps.astype(np.ushort).tobytes()), array("I", gaps.astype(np.uintc).tobytes())
    weights = array("H", postings.weights.tobytes())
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
        data = (wide if widest >> 16 else narrow)[start : start + row[1]], weights[start : start + row[1]]
        # An array loads as one copy of its bytes, but has a fixed cost that a short list does not repay.
        chosen = data if row[1] > 32 else (data[0].tolist(), data[1].tolist())
        yield term, row, pickle.dumps((*chosen, None), PICKLE_PROTOCOL)
