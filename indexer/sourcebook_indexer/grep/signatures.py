"""The prefilter: which blocks of the text can hold a match.

The text is cut at a fixed step, regardless of files, and a block is the lines that start within one step.
63 blocks make a chunk. A chunk's signature has a bit for each feature in `features.py`, which rules out most
chunks. A block's has a few hundred, which tell where in a chunk to read. Numbers are little-endian.

    code/signatures        A row for each feature, with a bit for each chunk, lowest bit first, padded to a
                           byte. A search reads only the rows of its own features.
    code/block-signatures  A row for each feature of blocks, with 64 bits for each chunk. The highest is 0.
    code/blocks            Two 32-bit numbers for each block: how far past its step it starts, and how many
                           lines of its file come before it. A last row marks the end of the text, and has
                           the step as its second number.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import log
from typing import TYPE_CHECKING, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from sourcebook_indexer.grep.features import BLOCK_FEATURES, FEATURES, Wanted, grams
from sourcebook_indexer.grep.planner import Requirement
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import Parts

if TYPE_CHECKING:
    from numpy.typing import NDArray

SIGNATURES, BLOCK_SIGNATURES, BLOCKS = "code/signatures", "code/block-signatures", "code/blocks"
CHUNK_BLOCKS = 63
"""With a bit to spare in a word, a shift finds where each run of blocks starts and ends."""
BLOCK_ROW_BYTES = 8

Numbers: TypeAlias = "NDArray[np.intp]"
Word = TypeVar("Word", np.uint8, np.uint64)


class Signatures:
    def __init__(self, parts: Parts) -> None:
        self._of_chunks, self._of_blocks, self._blocks = (
            parts[SIGNATURES],
            parts[BLOCK_SIGNATURES],
            parts[BLOCKS],
        )
        self._chunk_rows = np.frombuffer(self._of_chunks.unverified, np.uint8).reshape(FEATURES, -1)
        self._block_rows = np.frombuffer(self._of_blocks.unverified, "<u8")
        self._count = len(self._block_rows) // BLOCK_FEATURES
        self._table = np.frombuffer(self._blocks.unverified, "<i4")
        self.table = self._table.astype(np.int32, copy=False).data
        """`code/blocks` as one run of numbers. Only the blocks that `starts` has given may be believed."""
        self.block_bytes = int.from_bytes(self._blocks.read(self._blocks.size - 4), "little")

    def chunks(self, wanted: Wanted) -> NDArray[np.bool_]:
        """A flag for each chunk."""
        bits = _meeting(wanted, self._read_chunk_rows)
        return np.unpackbits(bits, count=self._count, bitorder="little").view(bool)

    def blocks(self, wanted: Wanted, chunks: Numbers) -> NDArray[np.uint64]:
        """For each of the chunks, which are in order, a bit for each of its blocks."""
        bits = _meeting(wanted, partial(self._read_block_rows, chunks))
        return bits if wanted.every else bits & 2**CHUNK_BLOCKS - 1

    def starts(self, blocks: Numbers) -> Numbers:
        """Where each of the blocks, which are in order, starts in the text."""
        if len(blocks):
            self._blocks.verify(blocks.item(0) * BLOCK_ROW_BYTES, (blocks.item(-1) + 1) * BLOCK_ROW_BYTES)
        starts: Numbers = blocks * self.block_bytes + self._table.take(blocks + blocks)
        return starts

    def blocks_like(self, word: str, count: int) -> tuple[Numbers, Numbers]:
        """The starts and the ends of the blocks that share the most with a word, which need not occur."""
        of_chunk, of_block = grams(Requirement([[bytes([byte]) for byte in f" {word} ".encode()]]))
        rows = self._read_chunk_rows(of_chunk.every)
        of_chunks = _likeness(np.unpackbits(rows, axis=1, count=self._count, bitorder="little"))
        chunks = _highest(of_chunks, 2 * count)
        words = self._read_block_rows(chunks, of_block.every).view(np.uint8).reshape(-1, len(chunks), 8)
        flags = np.unpackbits(words, axis=2, count=CHUNK_BLOCKS, bitorder="little")
        # A chunk knows longer grams than its blocks do, so it settles what they leave equal.
        scores = _likeness(flags.reshape(len(flags), -1)) + of_chunks[chunks].repeat(CHUNK_BLOCKS) / 4
        chunk, within = np.divmod(_highest(scores, count), CHUNK_BLOCKS)
        blocks = chunks[chunk] * CHUNK_BLOCKS + within
        return self.starts(blocks), self.starts(blocks + 1)

    def _read_chunk_rows(self, features: list[int]) -> NDArray[np.uint8]:
        size = self._of_chunks.size // FEATURES
        rows = [feature * size for feature in sorted(features)]
        self._of_chunks.verify_each(rows, [row + size for row in rows])
        return self._chunk_rows.take(features, axis=0)

    def _read_block_rows(self, chunks: Numbers, features: list[int]) -> NDArray[np.uint64]:
        rows = [feature * self._count for feature in sorted(features)]
        first, stop = chunks.item(0), chunks.item(-1) + 1
        self._of_blocks.verify_each([(row + first) * 8 for row in rows], [(row + stop) * 8 for row in rows])
        return self._block_rows.take(np.array(rows, np.intp)[:, None] + chunks)


def _likeness(flags: NDArray[np.uint8]) -> NDArray[np.float32]:
    """How many of the rows' features each column has. A rare feature counts for more."""
    scores = np.zeros(flags.shape[1], np.float32)
    for row in flags:
        scores += row * np.float32(log((len(row) + 2) / (np.count_nonzero(row) + 1)))
    return scores


def _highest(scores: NDArray[np.floating], count: int) -> Numbers:
    return np.sort(np.argpartition(-scores, min(count, len(scores) - 1))[:count])


def _meeting(wanted: Wanted, read: Callable[[list[int]], NDArray[Word]]) -> NDArray[Word]:
    bits: NDArray[Word] = np.bitwise_and.reduce(read(wanted.every))
    for features in wanted.one_of_each:
        bits &= np.bitwise_or.reduce(read(features))
    for choice in wanted.choices:
        bits &= np.bitwise_or.reduce([_meeting(option, read) for option in choice])
    return bits


_opened: WeakKeyDictionary[Snapshot, Signatures] = WeakKeyDictionary()


def signatures_of(snapshot: Snapshot) -> Signatures:
    if (signatures := _opened.get(snapshot)) is None:
        signatures = _opened[snapshot] = Signatures(snapshot.parts)
    return signatures
