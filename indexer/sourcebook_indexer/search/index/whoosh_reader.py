"""Reads postings from the Whoosh indexes, `docs` and `code`, in a generation's `whoosh/` folder.

Each has one segment and one field. Its Whoosh documents, here called *units*, are every section and
then every page. A posting's weight is what the term adds to the unit's score, so a search is a sum.
In Whoosh's W3 layout, the term index (`.trm`) gives each term's range of the postings file (`.pst`), where
one uncompressed block holds two pickles: statistics, then `(gaps between units, weights, None)`.

A pickle can run any code, so Whoosh's own `pickle.load` is never given a bundle's bytes.
"""

import array
import io
import pickle
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import log
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.store.parts import Part, Parts


@contextmanager
def importing_whoosh() -> Iterator[None]:
    """Whoosh's source has escapes and comparisons that Python warns about when it first compiles them."""
    with warnings.catch_warnings(action="ignore"):
        yield


with importing_whoosh():
    from whoosh.filedb.filetables import OrderedHashReader
    from whoosh.filedb.structfile import StructFile

FOLDER = "whoosh"
FIELD = "text"
WEIGHT_STEP = 1 / 4096
"""A weight is stored as a whole number of these, in two bytes."""
FIELD_KEY = b"\0\0"
"""Starts each key of the term index: the number of the only field."""
TERM_INFO = struct.Struct("!BfIBBfIIqi")
"""Inlined?, total weight, count, two lengths, top weight, first and last unit, offset and length."""
BLOCK_HEAD = struct.Struct("!4si")
"""A tag, and the block's length, negated in a term's last block."""
_STEP = np.array(WEIGHT_STEP, np.float32)
_BLOCK_START = struct.Struct("<11xQ")
"""Steps over the head to the length that pickle protocol 4 puts before the statistics."""


class Postings(msgspec.Struct, frozen=True, gc=False):
    units: NDArray[np.intp]
    """In order."""
    weights: NDArray[np.float32]
    rarity: float


class WhooshReader:
    """Safe to share between threads."""

    def __init__(self, parts: Parts, name: str, unit_count: int) -> None:
        self._unit_count = unit_count
        segment = _segment_name(parts[f"{FOLDER}/_{name}_1.toc"])
        terms, self._postings = parts[f"{FOLDER}/{segment}.trm"], parts[f"{FOLDER}/{segment}.pst"]
        try:
            self._terms = OrderedHashReader(_PartFile(terms), terms.size)
        except Exception as error:
            raise _refusal(terms, error) from None

    def postings(self, term: str) -> Postings | None:
        if (place := next(self._terms.ranges_for_key(FIELD_KEY + term.encode()), None)) is None:
            return None
        try:
            offset, length = TERM_INFO.unpack(self._terms.dbfile.get(*place))[-2:]
            block = self._postings.read(offset, offset + length)
            gaps, weights, _ = _Unpickler(
                io.BytesIO(block[_BLOCK_START.size + _BLOCK_START.unpack_from(block)[0] :])
            ).load()
            units = np.add.accumulate(gaps, dtype=np.intp)
            scores = np.asarray(weights, np.float32)
            scores *= _STEP
            return Postings(units, scores, log(1 + self._unit_count / len(units)))
        except Exception as error:
            raise _refusal(self._postings, error) from None


class _Attributes:
    """Takes the place of a Whoosh object whose attributes are all that is needed."""


_ALLOWED: dict[tuple[str, str], object] = {
    ("array", "_array_reconstructor"): vars(array)["_array_reconstructor"],
    ("array", "array"): array.array,
    ("whoosh.codec.whoosh3", "W3Codec"): _Attributes,
    ("whoosh.codec.whoosh3", "W3Segment"): _Attributes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> object:
        if allowed := _ALLOWED.get((module, name)):
            return allowed
        raise pickle.UnpicklingError(f"it refers to {module}.{name}, which an index never does")


class _PartFile(StructFile):  # type: ignore[misc]
    """Gives Whoosh checked bytes. After opening, it only calls `get`, which has no position to share."""

    def __init__(self, part: Part) -> None:
        super().__init__(None)
        self._part = part
        self._position = 0

    def get(self, position: int, length: int) -> bytes:
        return self._part.read(position, position + length).tobytes()

    def seek(self, position: int) -> None:
        self._position = position

    def tell(self) -> int:
        return self._position

    def read(self, length: int) -> bytes:
        self._position += length
        return self.get(self._position - length, length)

    def read_pickle(self) -> Any:
        rest = io.BytesIO(self._part.read(self._position))
        value = _Unpickler(rest).load()
        self._position += rest.tell()
        return value


def _segment_name(contents: Part) -> str:
    """From the table of contents, whose pickled schema is skipped unread."""
    file = _PartFile(contents)
    try:
        file.read(14)  # The sizes of numbers, their byte order, and the versions of the layout and Whoosh.
        file.read_string()
        file.read(8)  # The generation, and an unused number.
        (segment,) = file.read_pickle()
        return f"{segment.indexname}_{segment.segid}"
    except Exception as error:
        raise _refusal(contents, error) from None


def _refusal(part: Part, error: Exception) -> SourcebookError:
    # Unpickling arbitrary bytes can raise nearly anything.
    return error if isinstance(error, SourcebookError) else DamagedBundle(part.path, f"is refused: {error}")
