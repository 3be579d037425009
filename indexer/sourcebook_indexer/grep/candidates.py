"""The ranges of the text that a search must read: in selected files, and not ruled out by the signatures."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sourcebook_indexer.grep.features import TWINS, Wanted, all_features, grams
from sourcebook_indexer.grep.pattern import Needle, Pattern, Span
from sourcebook_indexer.grep.planner import Alternative, across_repeats
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.grep.signatures import CHUNK_BLOCKS, Numbers, signatures_of
from sourcebook_indexer.snapshot.files import Snapshot

if TYPE_CHECKING:
    from numpy.typing import NDArray

MIN_WINDOW, MAX_WINDOW = 512, 4096
"""The chunks whose blocks are looked up at once."""
REFINE_FROM_BYTES, NEEDLES_FROM_BYTES = 160 * 1024, 400 * 1024
"""Reading less than these takes less time than working out every feature, and the needles."""


class Ranges(msgspec.Struct):
    """Of whole lines, in order."""

    starts: list[int]
    ends: list[int]
    size: int
    needles: set[Needle | None]


class _Possible(msgspec.Struct):
    """An alternative that some chunk may hold, or else the twins."""

    alternative: Alternative | None
    chunks: NDArray[np.bool_]
    of_blocks: Wanted


class Candidates:
    def __init__(
        self, snapshot: Snapshot, pattern: Pattern, selection: SelectedFiles, first_file: int
    ) -> None:
        self._snapshot, self._pattern, self._selection = snapshot, pattern, selection
        self._signatures = signatures_of(snapshot)
        self._chunk_bytes = self._signatures.block_bytes * CHUNK_BLOCKS
        self.position, self._end = snapshot.starts[first_file], snapshot.starts[-1]
        """Lines that start before `position` have been given."""
        self._selected = 0, 0
        """The next run of selected files."""
        self._window, self._given = MIN_WINDOW, 0
        self._needles: set[Needle | None] | None = None

        self._possible: list[_Possible] = []
        self._unrefined: list[tuple[Alternative, NDArray[np.bool_]]] = []
        for alternative in pattern.alternatives:
            of_chunks, of_blocks = grams(alternative.requirement)
            if np.count_nonzero(chunks := self._signatures.chunks(of_chunks)):
                self._possible.append(_Possible(alternative, chunks, of_blocks))
                if of_blocks.every:
                    self._unrefined.append((alternative, chunks))
                else:
                    self._refine(alternative, chunks)
        if pattern.folds_twins and np.count_nonzero(chunks := self._signatures.chunks(Wanted([TWINS]))):
            self._possible.append(_Possible(None, chunks, Wanted([TWINS])))
        self._chunks = self._any_chunks()

    def take(self, size: int) -> Ranges | None:
        """The next ranges, which may be none, of up to about `size` bytes in all. None after the last."""
        if self._unrefined and self._given >= REFINE_FROM_BYTES:
            while self._unrefined:
                self._refine(*self._unrefined.pop())
            self._chunks = self._any_chunks()
        if self._selected[1] <= self.position < self._end:
            self._selected = self._selected_from(self.position, self.position + 1)
        self.position = max(self.position, self._selected[0])
        if self.position >= self._end or not (left := self.chunks_left):
            return None
        chunks, blocks = self._blocks(self._chunks[-left:][: self._window], size)
        self._window = min(max(4 * len(chunks), MIN_WINDOW), MAX_WINDOW)

        edges = self._signatures.starts(_edges(chunks, blocks)).tolist()
        starts, ends = self._in_selection(edges[::2], edges[1::2])
        self.position = max(self.position, (chunks.item(-1) + 1) * self._chunk_bytes)
        size = sum(ends) - sum(starts)
        self._given += size
        if self._needles is None and self._given >= NEEDLES_FROM_BYTES and not self._pattern.has_prefix:
            self._needles = {*map(self._pattern.needle, self._alternatives())}
        return Ranges(starts, ends, size, self._needles or {None})

    @property
    def chunks_left(self) -> int:
        return len(self._chunks) - bisect_left(self._chunks.data, self.position // self._chunk_bytes)

    def restrict(self, start: int, end: int) -> None:
        self.position, self._end, self._selected = start, end, (0, 0)

    def _alternatives(self) -> list[Alternative]:
        """Those that a line may match."""
        some = [possible.alternative for possible in self._possible if possible.alternative]
        return some if len(some) == len(self._possible) else self._pattern.alternatives

    def _refine(self, alternative: Alternative, chunks: NDArray[np.bool_]) -> None:
        chunks &= self._signatures.chunks(all_features(alternative.requirement))
        if (further := across_repeats(alternative.nodes)).choices:
            chunks &= self._signatures.chunks(all_features(further))

    def _any_chunks(self) -> Numbers:
        flags = [possible.chunks for possible in self._possible] or [np.zeros(0, bool)]
        return reduce(or_, flags).nonzero()[0]

    def _blocks(self, chunks: Numbers, size: int) -> tuple[Numbers, NDArray[np.uint64]]:
        """The first of the chunks, as many as have `size` bytes of possible blocks, and the bits of those."""
        if len(self._possible) == 1:
            blocks = self._signatures.blocks(self._possible[0].of_blocks, chunks)
        else:
            blocks = np.zeros(len(chunks), np.uint64)
            for possible in self._possible:
                if len(own := possible.chunks.take(chunks).nonzero()[0]):
                    blocks[own] |= self._signatures.blocks(possible.of_blocks, chunks.take(own))
        wanted = size // self._signatures.block_bytes
        if len(chunks) * CHUNK_BLOCKS <= wanted:
            return chunks, blocks
        count = bisect_left(np.bitwise_count(blocks).cumsum().data, wanted) + 1
        return chunks[:count], blocks[:count]

    def _in_selection(self, starts: list[int], ends: list[int]) -> tuple[list[int], list[int]]:
        kept_starts: list[int] = []
        kept_ends: list[int] = []
        position = self.position
        while (first := bisect_right(ends, position)) < len(ends) and position < self._end:
            if (position := max(position, starts[first])) >= self._selected[1]:
                self._selected = self._selected_from(position, ends[first])
            start, end = max(position, self._selected[0]), min(self._selected[1], self._end)
            first, stop = bisect_right(ends, start, first), bisect_left(starts, end, first)
            if first < stop and start < end:
                kept_starts += max(start, starts[first]), *starts[first + 1 : stop]
                kept_ends += *ends[first : stop - 1], min(end, ends[stop - 1])
            position = end
        return kept_starts, kept_ends

    def _selected_from(self, start: int, end: int) -> Span:
        starts, file_at = self._snapshot.starts, self._snapshot.file_at
        number, enough = file_at(start), file_at(end - 1) + 1
        while files := self._selection.first_from(number, enough):
            if starts[files.start] < starts[files.stop]:
                return starts[files.start], starts[files.stop]
            number = files.stop
        return starts[-1], starts[-1]


def _edges(chunks: Numbers, blocks: NDArray[np.uint64]) -> Numbers:
    """For each run of adjacent blocks in a chunk, its first block and the one after its last."""
    changes = (blocks ^ blocks + blocks).astype("<u8", copy=False)
    bits = np.unpackbits(changes.view(np.uint8), bitorder="little").view(bool).nonzero()[0]
    edges: Numbers = chunks.take(bits >> 6) * CHUNK_BLOCKS + (bits & 63)
    return edges
