"""Runs a function in a child process, with a time limit.

Parsers and lexers hold the interpreter's lock and cannot be interrupted. Some text takes them quadratic time,
and some crashes them. Here such a file costs one process, which is stopped.

Times are processor time, so that a busy machine gives the same answers.
"""

import os
import pickle
import sys
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from sourcebook_indexer.base.platform import (
    OUT_OF_MEMORY,
    BoundedChild,
    confine_child,
    start_clock,
    stop_clock,
)

UNCAUGHT_EXCEPTION = 1


class JobStopped(Exception):
    """The job crashed its process, or used up its time or memory."""

    def __init__(self, status: int) -> None:
        self.status = status


class Pool:
    """Starts a process when none is idle. One whose job took `long_job_seconds` ends, to free its memory."""

    def __init__(
        self, long_job_seconds: float, max_bytes: int = 0, env: Mapping[str, str] | None = None
    ) -> None:
        """macOS does not enforce `max_bytes`."""
        self._max_bytes = max_bytes
        self._env = env
        self._long_job_seconds = long_job_seconds
        self._idle: dict[int, list[BoundedChild]] = defaultdict(list)
        """By their parent's id, since a forked build worker must not use those that it inherits."""
        self.close = weakref.finalize(self, _stop_all, self._idle)

    def run(
        self, job: str, *arguments: object, seconds: float, is_cancelled: Callable[[], bool] = lambda: False
    ) -> Any:
        """What the function `module:name` returns. Blocks only this thread. Only Windows can cancel it."""
        child = self._idle_child() or self._new_child()
        process = child.process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps((job, arguments, seconds)))
            process.stdin.flush()
            child.watch(is_cancelled)
            outcome, spent = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.communicate()
            if process.returncode not in (0, UNCAUGHT_EXCEPTION):
                raise JobStopped(process.returncode) from None
            raise ChildProcessError(f"{job} failed.") from None
        if spent < self._long_job_seconds:
            self._idle[os.getpid()].append(child)
        else:
            _stop(child)
        return outcome

    def _idle_child(self) -> BoundedChild | None:
        with suppress(IndexError):
            while (child := self._idle[os.getpid()].pop()).process.poll() is not None:
                child.process.communicate()
            return child
        return None

    def _new_child(self) -> BoundedChild:
        # multiprocessing would start by running a host application's script again.
        return BoundedChild(["-P", "-m", __name__, str(self._max_bytes)], self._max_bytes, self._env)


def _stop(child: BoundedChild) -> None:
    child.process.kill()
    child.process.communicate()


def _stop_all(idle: dict[int, list[BoundedChild]]) -> None:
    for child in idle.pop(os.getpid(), ()):
        _stop(child)


def _serve(max_bytes: int) -> None:
    confine_child(max_bytes)
    while True:
        job, arguments, seconds = pickle.load(sys.stdin.buffer)
        work, started = resolve_name(job), time.process_time()
        start_clock(sys.stdout.buffer, seconds)
        try:
            outcome = work(*arguments)
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        stop_clock()
        sys.stdout.buffer.write(pickle.dumps((outcome, time.process_time() - started)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError):
        _serve(int(sys.argv[1]))
