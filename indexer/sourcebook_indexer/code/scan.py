"""Finds a pattern's lines in the chunks that its signatures allow, on several cores when they are many."""

import os
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from itertools import chain, groupby, islice
from operator import or_

from sourcebook_indexer.code.pattern import Needle, Pattern, Span
from sourcebook_indexer.code.selection import Selection
from sourcebook_indexer.code.signatures import CHUNK_BYTES
from sourcebook_indexer.code.snapshot import TEXT, Snapshot

STEP_SECONDS = 0.004
"""Steps are sized to take about this long, whatever the pattern costs."""
MIN_STEP_BYTES, MAX_STEP_BYTES = 32 * 1024, 8 * 1024 * 1024
SECONDS_ALONE = 0.004
MAX_THREADS = 8
LINES_AHEAD = 128
"""What a thread finds in one step before it leaves the rest to a reader who may not want it."""


class Scan:
    """Yields the matching lines, as spans of the snapshot's text, in order.

    `time_is_up` is asked before each step, with the step's size. Once it agrees, the scan finishes its file
    and sets `resume_at` to the number of the next. It may also raise, to end the scan at once.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        pattern: Pattern,
        selection: Selection,
        *,
        first_file: int = 0,
        one_per_file: bool = False,
        time_is_up: Callable[[int], bool] = lambda size: False,
    ) -> None:
        self._snapshot, self._pattern, self._selection = snapshot, pattern, selection
        self._one_per_file, self._time_is_up = one_per_file, time_is_up
        self._text, self._chunk_starts = snapshot.parts[TEXT], snapshot.signatures.starts
        self._position, self._end = snapshot.starts[first_file], self._text.size
        self._selected = 0, 0
        self._abandoned = False
        self.resume_at: int | None = None

        signatures = snapshot.signatures
        bits = [signatures.candidates(alternative) for alternative in pattern.alternatives]
        self._flags = [signatures.flags(candidates) for candidates in bits]
        self._candidates = signatures.flags(reduce(or_, bits)) if len(bits) > 1 else self._flags[0]

    def __iter__(self) -> Iterator[Span]:
        lines = chain.from_iterable(self._searched_steps())
        if not self._one_per_file:
            return lines
        return (next(same) for _, same in groupby(lines, lambda line: self._snapshot.file_at(line[0])))

    def _searched_steps(self) -> Iterator[Iterator[Span]]:
        steps, started = self._steps(), time.perf_counter()
        for step in steps:
            yield self._search(step)
            if time.perf_counter() - started > SECONDS_ALONE:
                yield from self._on_threads(steps)

    def _on_threads(self, steps: Iterator[list[Span]]) -> Iterator[Iterator[Span]]:
        from concurrent.futures import ThreadPoolExecutor

        threads = min(os.cpu_count() or 1, MAX_THREADS)
        pool = ThreadPoolExecutor(threads)
        try:
            pending = deque(pool.submit(self._search_ahead, step) for step in islice(steps, 2 * threads))
            while pending:
                yield pending.popleft().result()
                pending.extend(pool.submit(self._search_ahead, step) for step in islice(steps, 1))
        finally:
            self._abandoned = True
            pool.shutdown(wait=False, cancel_futures=True)

    def _search_ahead(self, step: list[Span]) -> Iterator[Span]:
        lines = self._search(step)
        return chain(list(islice(lines, LINES_AHEAD)), lines)

    def _steps(self) -> Iterator[list[Span]]:
        started, done, size = time.perf_counter(), 0, MIN_STEP_BYTES
        while True:
            reached = self._position
            if not (step := self._next_step(size)):
                return
            size = sum(end - start for start, end in step)
            if self._time_is_up(size) and done and self.resume_at is None:
                self.resume_at = self._snapshot.file_at(reached - 1) + 1
                self._position, self._end = reached, self._snapshot.starts[self.resume_at]
                self._selected = 0, 0
                continue
            yield step
            done += size
            size = int(done * min(STEP_SECONDS / (time.perf_counter() - started), 3))
            size = max(MIN_STEP_BYTES, min(size, MAX_STEP_BYTES))

    def _next_step(self, size: int) -> list[Span]:
        """The next ranges that are both candidates and selected, about `size` bytes in all."""
        step: list[Span] = []
        starts, find = self._chunk_starts, self._candidates.find
        while size > 0 and (first := find(1, bisect_right(starts, self._position) - 1)) >= 0:
            start = max(starts[first], self._position)
            if start >= self._selected[1]:
                self._selected = self._selected_from(start)
            if (start := max(start, self._selected[0])) >= self._end:
                break
            if start >= starts[first + 1]:
                self._position = start
                continue
            furthest = min(first + 1 + size // CHUNK_BYTES, len(self._candidates))
            gap = find(0, first, furthest)
            self._position = min(starts[gap if gap >= 0 else furthest], self._selected[1], self._end)
            size -= self._position - start
            step.append((start, self._position))
        return step

    def _selected_from(self, position: int) -> Span:
        starts, number = self._snapshot.starts, self._snapshot.file_at(position)
        while files := self._selection.first_from(number):
            if starts[files.start] < starts[files.stop]:
                return starts[files.start], starts[files.stop]
            number = files.stop
        return self._text.size, self._text.size

    def _search(self, step: list[Span]) -> Iterator[Span]:
        search = self._first_lines if self._one_per_file else self._lines
        for start, end in step:
            if self._abandoned:
                return
            self._text.verify(start, end)
            yield from search(start, end)

    def _first_lines(self, start: int, end: int) -> Iterator[Span]:
        while start < end and (line := next(self._lines(start, end), None)):
            yield line
            start = self._snapshot.starts[self._snapshot.file_at(line[0]) + 1]

    def _lines(self, start: int, end: int) -> Iterator[Span]:
        needles = self._needles
        if len(needles) > 1:
            first, last = (
                bisect_right(self._chunk_starts, start) - 1,
                bisect_right(self._chunk_starts, end - 1),
            )
            needles = [
                needle
                for needle, flags in zip(needles, self._flags, strict=True)
                if flags.find(1, first, last) >= 0
            ]
        return self._pattern.lines(self._text.unverified, start, end, needles)

    @cached_property
    def _needles(self) -> list[Needle | None]:
        return [
            self._pattern.needle(alternative) if 1 in flags else None
            for alternative, flags in zip(self._pattern.alternatives, self._flags, strict=True)
        ]
