"""Writes the prefilter of a generation's snapshot, in the format that `signatures.py` describes."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.parallel import BATCH_BYTES, map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.grep.features import BLOCK_FEATURES, FEATURES, block_features_of, features_of
from sourcebook_indexer.grep.signatures import BLOCK_SIGNATURES, BLOCKS, CHUNK_BLOCKS, SIGNATURES
from sourcebook_indexer.snapshot.files import FILES, TEXT
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.store.parts import Part

MIN_BLOCK_BYTES, MAX_BLOCK_BYTES = 256, 512
WANTED_BLOCKS = 1_000_000
"""Small blocks leave a search less to read; large ones make for a smaller index and a quicker build."""
GROUP_CHUNKS = 64
"""A worker's share."""


class _Group(NamedTuple):
    chunks: range
    file_starts: NDArray[np.int64]
    """Of the files that it has a part of."""


class _Signed(NamedTuple):
    of_chunks: NDArray[np.uint64]
    of_blocks: NDArray[np.uint64]
    blocks: NDArray[np.int32]


def write_signatures(generation: Path, progress: Progress) -> None:
    size = (generation / TEXT).stat().st_size
    block_bytes = min(max(size // WANTED_BLOCKS, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES)
    chunk_bytes = block_bytes * CHUNK_BLOCKS
    chunks = range(-(-size // chunk_bytes))
    file_starts = np.array(read_columns(Part(generation / FILES, None), 3)[0])
    groups = []
    for first in chunks[::GROUP_CHUNKS]:
        after, stop = file_starts.searchsorted(
            [first * chunk_bytes, (first + GROUP_CHUNKS) * chunk_bytes], "right"
        )
        groups.append(_Group(chunks[first : first + GROUP_CHUNKS], file_starts[after - 1 : stop]))

    of_chunks = np.empty((len(groups), FEATURES), "<u8")
    of_blocks = np.empty((len(chunks), BLOCK_FEATURES), "<u8")
    sign = partial(_sign, generation / TEXT, block_bytes)
    with (generation / BLOCKS).open("wb") as table:
        for index, signed in enumerate(map_on_cores(sign, groups, lambda group: BATCH_BYTES)):
            of_chunks[index] = signed.of_chunks
            of_blocks[index * GROUP_CHUNKS : (index + 1) * GROUP_CHUNKS] = signed.of_blocks
            table.write(signed.blocks.tobytes())
            progress("Indexing source", index + 1, len(groups))
        table.write(np.array([size - len(chunks) * chunk_bytes, block_bytes], "<i4").tobytes())
    _write_turned(generation / SIGNATURES, of_chunks, (len(chunks) + 7) // 8)
    _write_turned(generation / BLOCK_SIGNATURES, of_blocks, len(chunks) * 8)


def _write_turned(path: Path, columns: NDArray[np.uint64], row_bytes: int) -> None:
    with path.open("wb") as file:
        # A band is gathered before it is turned, so that turning it stays in the cache.
        for first in range(0, columns.shape[1], 16):
            rows = columns[:, first : first + 16].copy().T.copy().view(np.uint8)
            file.write(rows[:, :row_bytes].tobytes())


def _sign(path: Path, block_bytes: int, group: _Group) -> _Signed:
    origin = int(group.file_starts[0])
    steps = (
        np.arange(group.chunks.start * CHUNK_BLOCKS, group.chunks.stop * CHUNK_BLOCKS + 1) * block_bytes
        - origin
    )
    with path.open("rb") as file:
        file.seek(origin)
        text = file.read(steps[-1] - 1) + file.readline()
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
    first_lines = line_starts[:-1].searchsorted(steps)
    starts = line_starts[first_lines]
    first_lines_of_files = line_starts.searchsorted(group.file_starts - origin)
    lines_before = (
        first_lines - first_lines_of_files[first_lines_of_files.searchsorted(first_lines, "right") - 1]
    )

    planes = np.zeros((8, FEATURES), np.uint8)
    of_blocks = np.empty((len(group.chunks), BLOCK_FEATURES), "<u8")
    for index in range(len(group.chunks)):
        own = starts[index * CHUNK_BLOCKS : (index + 1) * CHUNK_BLOCKS + 1]
        lines = text[own[0] : own[-1]]
        planes[index // 8] |= features_of(lines).view(np.uint8) * (1 << index % 8)
        of_blocks[index] = np.packbits(
            block_features_of(lines, np.append(own, own[-1]) - own[0]), bitorder="little"
        ).view("<u8")
    return _Signed(
        np.stack(list(planes), axis=1).view("<u8").ravel(),
        of_blocks,
        np.stack([starts - steps, lines_before], axis=1)[:-1].astype("<i4"),
    )
