"""Columns of little-endian 64-bit integers, stored one after the other."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sourcebook_indexer.store.parts import Part


def write_columns(path: Path, rows: Sequence[tuple[int, ...]]) -> None:
    path.write_bytes(np.array(rows, "<i8").T.tobytes())


def read_columns(part: Part, count: int) -> list[memoryview]:
    """Views, since they give single numbers several times as fast as arrays do."""
    table = np.frombuffer(part.read(), "<i8").astype(np.int64, copy=False)
    return [column.data for column in table.reshape(count, -1)]
