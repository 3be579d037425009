"""Finds a pattern's lines in the blocks that its signatures allow, on several cores when they are many."""

import os
import sys
import threading
import time
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, islice
from operator import sub
from typing import ClassVar

from sourcebook_indexer.grep.candidates import Candidates, Ranges
from sourcebook_indexer.grep.pattern import Pattern, Span
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.snapshot.files import TEXT, Snapshot

STEP_SECONDS = 0.004
"""Steps are sized to take about this long, whatever the pattern costs."""
MIN_STEP_BYTES, MAX_STEP_BYTES = 32 * 1024, 2 * 1024 * 1024
GROWTH = 3
"""A step is at most this many times all those before it."""
JOINED_BYTES = 48 * 1024
"""Ranges are joined, since a call of RE2 for each would cost more than reading them."""
SECONDS_ALONE, CHUNKS_ALONE = 0.015, 500
"""Threads read ahead of what is wanted, and contend for the GIL, so a short search is better without."""
LINES_AHEAD = 128
"""What a thread finds in one step before it leaves the rest to a reader who may not want it."""
MAX_CORES = 8
BUSY_SECONDS = 0.0002
"""An event loop that works this long between two looks has had a caller."""
CALM_SECONDS = 0.05
TURN_SECONDS, PAUSE_SECONDS = 0.0005, 0.00001
"""With no core to spare, steps are this short and far apart, or a waking thread waits out a time slice."""


class Scan:
    """Yields the matching lines, as spans of the snapshot's text, in order.

    `time_is_up` is asked before each step. Once it agrees, the scan finishes its file and sets
    `resume_at` to the number of the next. It may also raise, to end the scan at once.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        pattern: Pattern,
        selection: SelectedFiles,
        *,
        first_file: int = 0,
        one_per_file: bool = False,
        time_is_up: Callable[[], bool] = lambda: False,
    ) -> None:
        self._snapshot, self._pattern, self._text = snapshot, pattern, snapshot.parts[TEXT]
        self._candidates = Candidates(snapshot, pattern, selection, first_file)
        self._one_per_file, self._time_is_up = one_per_file, time_is_up
        self._step_seconds, self._next_file = STEP_SECONDS, 0
        self.resume_at: int | None = None

    def __iter__(self) -> Iterator[Span]:
        return chain.from_iterable(self.steps())

    def steps(self) -> Iterator[Iterator[Span]]:
        """The same lines, in steps of a few milliseconds. Read each before the next."""
        portions, started = self._portions(), time.perf_counter()
        for ranges in portions:
            if time.perf_counter() - started > SECONDS_ALONE and self._candidates.chunks_left > CHUNKS_ALONE:
                yield from self._on_threads(chain([ranges], portions))
            else:
                yield self._once_per_file(self._search(ranges))

    def _on_threads(self, portions: Iterator[Ranges]) -> Iterator[Iterator[Span]]:
        from concurrent.futures import Future, ThreadPoolExecutor

        cores = Cores()
        pool = ThreadPoolExecutor(cores.all)
        pending: deque[Future[Iterator[Span]]] = deque()
        Cores.sharers.add(cores)
        try:
            for ranges in portions:
                free = cores.free()
                self._step_seconds = STEP_SECONDS if free > 1 else TURN_SECONDS
                # A queue keeps every thread at work, so there is one only when all cores are free.
                while pending and len(pending) >= (2 * free if free == cores.all else free):
                    yield pending.popleft().result()
                if free > 1 or pending:
                    pending.append(pool.submit(self._search_ahead, ranges))
                else:
                    time.sleep(PAUSE_SECONDS)
                    yield self._once_per_file(self._search(ranges))
            yield from (future.result() for future in pending)
        finally:
            Cores.sharers.discard(cores)
            pool.shutdown(wait=False, cancel_futures=True)

    def _search_ahead(self, ranges: Ranges) -> Iterator[Span]:
        lines = self._search(ranges)
        return self._once_per_file(chain(list(islice(lines, LINES_AHEAD)), lines))

    def _once_per_file(self, lines: Iterator[Span]) -> Iterator[Span]:
        return self._in_new_files(lines) if self._one_per_file else lines

    def _portions(self) -> Iterator[Ranges]:
        started, first, done = time.perf_counter(), self._candidates.position, 0
        size = GROWTH * MIN_STEP_BYTES  # Mostly enough for a page of matches.
        while True:
            reached = self._candidates.position
            if not (ranges := self._candidates.take(size)):
                return
            if self._time_is_up() and reached > first and self.resume_at is None:
                self.resume_at = self._snapshot.file_at(reached - 1) + 1
                self._candidates.restrict(reached, self._snapshot.starts[self.resume_at])
                continue
            yield ranges
            done += ranges.size
            size = int(done * min(self._step_seconds / (time.perf_counter() - started), GROWTH))
            size = max(MIN_STEP_BYTES, min(size, MAX_STEP_BYTES))

    def _search(self, ranges: Ranges) -> Iterator[Span]:
        starts, ends = ranges.starts, ranges.ends
        offsets = [0, *accumulate(map(sub, ends, starts))]
        position = stop = range_end = shift = base = 0
        while position < ranges.size:
            if position >= offsets[stop]:
                first = bisect_right(offsets, position) - 1
                stop = bisect_left(offsets, position + JOINED_BYTES, first, len(starts))
                text, base = self._text.gather(starts[first:stop], ends[first:stop]), offsets[first]
                range_end = 0
            for start, end in self._pattern.lines(text, position - base, len(text), ranges.needles):
                if start >= range_end:
                    index = bisect_right(offsets, base + start)
                    range_end, shift = offsets[index] - base, ends[index - 1] - offsets[index] + base
                yield start + shift, end + shift
                if self._one_per_file:
                    file_end = self._file_end(start + shift)
                    if (index := bisect_right(ends, file_end)) == len(ends):
                        return
                    position = offsets[index] + max(file_end - starts[index], 0)
                    break
            else:
                position = offsets[stop]

    def _in_new_files(self, lines: Iterator[Span]) -> Iterator[Span]:
        """A file may reach over several steps."""
        for line in lines:
            if line[0] >= self._next_file:
                self._next_file = self._file_end(line[0])
                yield line

    def _file_end(self, position: int) -> int:
        return self._snapshot.starts[self._snapshot.file_at(position) + 1]


class Cores:
    """How many a long scan may take. One is left to a server's event loop while that is busy.

    A lower priority would not do: on a loaded machine, it starves a thread that may hold the GIL.
    """

    sharers: ClassVar[set["Cores"]] = set()
    """One for each long scan under way."""

    def __init__(self) -> None:
        self.all = min(os.cpu_count() or 1, MAX_CORES)
        self._main = threading.main_thread().ident
        self._worked, self._busy_until = self._main_seconds(), 0.0

    def free(self) -> int:
        if threading.get_ident() == self._main:
            return self.all
        before, self._worked, now = self._worked, self._main_seconds(), time.monotonic()
        if self._worked - before > BUSY_SECONDS:
            self._busy_until = now + CALM_SECONDS
        return (self.all - (now < self._busy_until)) // len(self.sharers)

    def _main_seconds(self) -> float:
        if sys.platform == "linux" and self._main:
            return time.clock_gettime(time.pthread_getcpuclockid(self._main))
        # Elsewhere another thread's time cannot be read, so it counts as always busy.
        return time.monotonic()
