"""Finds a pattern's lines in the chunks that its signatures allow, on several cores when they are many."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from typing import ClassVar

from sourcebook_indexer.grep.candidates import Candidates
from sourcebook_indexer.grep.pattern import Pattern, Span
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.snapshot.files import TEXT, Snapshot

STEP_SECONDS = 0.004
"""Steps are sized to take about this long, whatever the pattern costs."""
MIN_STEP_BYTES, MAX_STEP_BYTES = 32 * 1024, 8 * 1024 * 1024
SECONDS_ALONE = 0.004
LINES_AHEAD = 128
"""What a thread finds in one step before it leaves the rest to a reader who may not want it."""
MAX_CORES = 8
BUSY_SECONDS = 0.0002
"""An event loop that works this long between two looks has had a caller."""
CALM_SECONDS = 0.05
TURN_SECONDS, PAUSE_SECONDS = 0.0005, 0.00001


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
        self._abandoned = False
        self.resume_at: int | None = None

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
        from concurrent.futures import Future, ThreadPoolExecutor

        cores = Cores()
        pool = ThreadPoolExecutor(cores.all)
        pending: deque[Future[Iterator[Span]]] = deque()
        Cores.sharers.add(cores)
        try:
            for step in steps:
                free = cores.free()
                # A queue keeps every thread at work, so there is one only when all cores are free.
                while pending and len(pending) >= (2 * free if free == cores.all else free):
                    yield pending.popleft().result()
                if free > 1 or pending:
                    pending.append(pool.submit(self._search_ahead, step))
                else:
                    yield self._search(_with_pauses(step))
            yield from (future.result() for future in pending)
        finally:
            self._abandoned = True
            Cores.sharers.discard(cores)
            pool.shutdown(wait=False, cancel_futures=True)

    def _search_ahead(self, step: list[Span]) -> Iterator[Span]:
        lines = self._search(step)
        return chain(list(islice(lines, LINES_AHEAD)), lines)

    def _steps(self) -> Iterator[list[Span]]:
        started, done, size = time.perf_counter(), 0, MIN_STEP_BYTES
        while True:
            reached = self._candidates.position
            if not (step := self._candidates.take(size)):
                return
            size = sum(end - start for start, end in step)
            if self._time_is_up() and done and self.resume_at is None:
                self.resume_at = self._snapshot.file_at(reached - 1) + 1
                self._candidates.restrict(reached, self._snapshot.starts[self.resume_at])
                continue
            yield step
            done += size
            size = int(done * min(STEP_SECONDS / (time.perf_counter() - started), 3))
            size = max(MIN_STEP_BYTES, min(size, MAX_STEP_BYTES))

    def _search(self, step: Iterable[Span]) -> Iterator[Span]:
        search = self._first_lines if self._one_per_file else self._lines
        for start, end in step:
            if self._abandoned:
                return
            self._text.verify(max(start - 1, 0), end)  # RE2 looks back one byte.
            yield from search(start, end)

    def _first_lines(self, start: int, end: int) -> Iterator[Span]:
        while start < end and (line := next(self._lines(start, end), None)):
            yield line
            start = self._snapshot.starts[self._snapshot.file_at(line[0]) + 1]

    def _lines(self, start: int, end: int) -> Iterator[Span]:
        return self._pattern.lines(self._text.unverified, start, end, self._candidates.needles_in(start, end))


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


def _with_pauses(pieces: Iterable[Span]) -> Iterator[Span]:
    """Sleeps now and then, or a thread that wakes on this core waits out a whole time slice."""
    due = time.monotonic() + TURN_SECONDS
    for piece in pieces:
        if time.monotonic() > due:
            time.sleep(PAUSE_SECONDS)
            due = time.monotonic() + TURN_SECONDS
        yield piece
