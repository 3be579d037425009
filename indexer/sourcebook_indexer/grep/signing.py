"""Writes the prefilter of a generation's snapshot, in the format that `signatures.py` describes."""

import mmap
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.parallel import BATCH_BYTES, map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.grep.features import FEATURES, features_of
from sourcebook_indexer.grep.signatures import SIGNATURES
from sourcebook_indexer.snapshot.files import CHUNKS, TEXT
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.store.parts import Part


def write_signatures(generation: Path, progress: Progress) -> None:
    starts = read_columns(Part(generation / CHUNKS, None), 2)[0].tolist()
    groups = [starts[first : first + 65] for first in range(0, len(starts) - 1, 64)]
    # Forked workers write into shared memory; a pipe would keep them waiting.
    shared = mmap.mmap(-1, max(len(groups), 1) * FEATURES * 8)
    columns = np.frombuffer(shared, "<u8", len(groups) * FEATURES).reshape(-1, FEATURES)

    def sign(index: int) -> None:
        columns[index] = _sign(generation / TEXT, groups[index])

    for done, _ in enumerate(map_on_cores(sign, range(len(groups)), lambda index: BATCH_BYTES), 1):
        progress("Indexing source", done, len(groups))
    # Padding would be most of a small package's bundle.
    row_bytes = len(groups) * 8 if len(groups) > 1 else (len(starts) + 6) // 8
    with (generation / SIGNATURES).open("wb") as file:
        # A band is gathered before it is turned, so that turning it stays in the cache.
        for first in range(0, FEATURES, 64):
            rows = columns[:, first : first + 64].copy().T.copy().view(np.uint8)
            file.write(rows[:, :row_bytes].tobytes())


def _sign(path: Path, starts: list[int]) -> NDArray[np.uint64]:
    """A word for each feature, with a bit for each of up to 64 chunks."""
    planes = np.zeros((8, FEATURES), np.uint8)
    with path.open("rb", buffering=0) as text:
        text.seek(starts[0])
        for index, (start, end) in enumerate(pairwise(starts)):
            planes[index // 8] |= features_of(text.read(end - start)).view(np.uint8) * (1 << index % 8)
    return np.stack(list(planes), axis=1).view("<u8").ravel()
