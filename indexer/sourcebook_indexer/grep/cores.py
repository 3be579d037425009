"""How many cores a long search may take without holding up a server's event loop."""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Work = TypeVar("Work")

MAX_CORES = 8
BUSY_SECONDS = 0.0002
"""An event loop that works this long between two looks has had a caller."""
CALM_SECONDS = 0.05
TURN_SECONDS, PAUSE_SECONDS = 0.0005, 0.00001


class Cores:
    """Leaves one to the main thread while that is busy.

    A lower priority would not do: on a loaded machine, it starves a thread that may hold the GIL.
    """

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
        return self.all - (now < self._busy_until)

    def _main_seconds(self) -> float:
        if sys.platform == "linux" and self._main:
            return time.clock_gettime(time.pthread_getcpuclockid(self._main))
        # Elsewhere another thread's time cannot be read, so it counts as always busy.
        return time.monotonic()


def with_pauses(pieces: Iterable[Work]) -> Iterator[Work]:
    """Sleeps now and then, or a thread that wakes on this core waits out a whole time slice."""
    due = time.monotonic() + TURN_SECONDS
    for piece in pieces:
        if time.monotonic() > due:
            time.sleep(PAUSE_SECONDS)
            due = time.monotonic() + TURN_SECONDS
        yield piece
