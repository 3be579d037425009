"""Columns of little-endian 64-bit integers, stored one after the other."""

import sys
from array import array
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from sourcebook_indexer.store.parts import Part


def write_columns(path: Path, rows: Sequence[tuple[int, ...]]) -> None:
    path.write_bytes(_little_endian(array("q", chain.from_iterable(zip(*rows, strict=True))).tobytes()))


def read_columns(part: Part, count: int) -> list[memoryview]:
    """Views, since they give single numbers several times as fast as numpy's arrays do."""
    numbers = _little_endian(part.read())
    rows = len(numbers) // count
    return [numbers[column * rows : (column + 1) * rows] for column in range(count)]


def _little_endian(data: bytes | memoryview) -> memoryview:
    """Converts from this machine's byte order, or to it."""
    numbers = memoryview(data).cast("q")
    if sys.byteorder == "little":
        return numbers
    swapped = array("q", numbers)
    swapped.byteswap()
    return memoryview(swapped)
