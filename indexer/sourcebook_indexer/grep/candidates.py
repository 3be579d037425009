"""The ranges of the text that a search must read: in selected files, and not ruled out by the signatures."""

from bisect import bisect_right
from functools import reduce
from operator import or_

import numpy as np

from sourcebook_indexer.grep.pattern import Needle, Pattern, Span
from sourcebook_indexer.grep.planner import across_repeats
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.grep.signatures import signatures_of
from sourcebook_indexer.snapshot.files import Snapshot

MAX_RANGE_BYTES = 256 * 1024
MAX_RANGES = 128
"""Taken at once, since taking them holds the GIL."""
MANY_CHUNKS = 300
"""Reading this many takes several times as long as a closer look at the signatures."""


class Candidates:
    def __init__(
        self, snapshot: Snapshot, pattern: Pattern, selection: SelectedFiles, first_file: int
    ) -> None:
        signatures = signatures_of(snapshot)
        self._snapshot, self._selection, self._starts = snapshot, selection, signatures.starts
        self.position, self._end = snapshot.starts[first_file], snapshot.starts[-1]
        self._selected = 0, 0

        self._needles: list[Needle | None] = []
        self._flags: list[bytes] = []
        possible = []
        for alternative in pattern.alternatives:
            if np.count_nonzero(bits := signatures.candidates(alternative.requirement)):
                flags = signatures.flags(bits)
                if _are_many(flags) and (further := across_repeats(alternative.nodes)).choices:
                    bits &= signatures.candidates(further)
                    flags = signatures.flags(bits)
                possible.append(bits)
                self._flags.append(flags)
                self._needles.append(pattern.needle(alternative))
        self._distinct_needles = set(self._needles)
        self._any_flags = signatures.flags(reduce(or_, possible)) if possible[1:] else b"".join(self._flags)

    def take(self, size: int) -> list[Span]:
        """The next ranges of whole lines, about `size` bytes in all."""
        ranges: list[Span] = []
        starts, flags = self._starts, self._any_flags
        while size > 0 and len(ranges) < MAX_RANGES:
            first = flags.find(1, bisect_right(starts, self.position) - 1)
            if first < 0 or (start := max(starts[first], self.position)) >= self._end:
                break
            furthest = bisect_right(starts, start + min(size, MAX_RANGE_BYTES), first, len(flags))
            gap = flags.find(0, first, furthest)
            end = starts[gap if gap >= 0 else furthest]
            if start >= self._selected[1]:
                self._selected = self._selected_from(start, end)
            if start < self._selected[0]:
                self.position = self._selected[0]
                continue
            self.position = min(end, self._selected[1], self._end)
            size -= self.position - start
            ranges.append((start, self.position))
        return ranges

    def restrict(self, start: int, end: int) -> None:
        self.position, self._end, self._selected = start, end, (0, 0)

    def needles_in(self, start: int, end: int) -> set[Needle | None]:
        """Those of the alternatives that may occur in a range."""
        if len(self._distinct_needles) == 1:
            return self._distinct_needles
        first, stop = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)
        pairs = zip(self._needles, self._flags, strict=True)
        return {needle for needle, flags in pairs if flags.find(1, first, stop) >= 0}

    def _selected_from(self, start: int, end: int) -> Span:
        starts, file_at = self._snapshot.starts, self._snapshot.file_at
        number, enough = file_at(start), file_at(end - 1) + 1
        while files := self._selection.first_from(number, enough):
            if starts[files.start] < starts[files.stop]:
                return starts[files.start], starts[files.stop]
            number = files.stop
        return starts[-1], starts[-1]


def _are_many(flags: bytes) -> bool:
    return bool(np.count_nonzero(np.frombuffer(flags, bool)) >= MANY_CHUNKS)
