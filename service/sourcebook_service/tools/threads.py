"""A thread for each call, so that a quick one never waits behind slow ones.

An executor's future, and waking the event loop with it, would cost more than most calls do.
"""

import asyncio
import atexit
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")

WAIT_SECONDS = 0.002
"""The longest that the event loop stands still for a call."""

_idle: list["SimpleQueue[Job[Any]]"] = []
"""The inbox of each thread that has no job. The last to finish has the warmest caches."""
_under_way: set["Job[Any]"] = set()


class Job(Generic[T]):
    """Starts at once."""

    _result: T
    _error: BaseException | None = None
    _wake: Callable[[], object] | None = None

    def __init__(self, kind: str, work: Callable[[], T]) -> None:
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_serve, args=[inbox], daemon=True).start()
        self.kind, self._work, self._running = kind, work, threading.Lock()
        self._running.acquire()
        _under_way.add(self)
        inbox.put(self)

    def ends_shortly(self) -> bool:
        """Waits a moment, unless other jobs would compete with this one."""
        return len(_under_way) <= 1 and self._running.acquire(timeout=WAIT_SECONDS)

    async def ended(self) -> None:
        event = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, event.set)
        if self in _under_way:
            await event.wait()

    def result(self) -> T:
        if self._error is None:
            return self._result
        try:
            raise self._error
        finally:
            # Its traceback leads back here, and the cycle would keep a replaced bundle's files open.
            self._error = None

    def run(self, inbox: "SimpleQueue[Job[Any]]") -> None:
        try:
            self._result = self._work()
        except BaseException as error:
            self._error = error
        _idle.append(inbox)
        _under_way.remove(self)
        self._running.release()
        if self._wake:
            # The loop may have closed since.
            with suppress(RuntimeError):
                self._wake()


def jobs_under_way(kind: str) -> int:
    """Also those whose callers have gone."""
    return [job.kind for job in list(_under_way)].count(kind)


def _serve(inbox: "SimpleQueue[Job[Any]]") -> None:
    while True:
        inbox.get().run(inbox)


@atexit.register
def _finish_jobs() -> None:
    """A thread that is still inside a C++ library when Python ends can abort the process."""
    for job in list(_under_way):
        job._running.acquire()
