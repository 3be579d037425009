"""Runs a function in a child process, with a time limit.

Parsers and lexers hold the interpreter's lock and cannot be interrupted. Some text takes them quadratic time,
and some crashes them. Here such a file costs one process, which the kernel stops.

Times are processor time, so that a busy machine gives the same answers.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time
import weakref
from collections import defaultdict
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, TypeAlias

Process: TypeAlias = "subprocess.Popen[bytes]"


class JobStopped(Exception):
    """The job crashed its process, or used up its time or memory."""


class Pool:
    """Starts a process when none is idle. One whose job took `long_job_seconds` ends, to free its memory."""

    def __init__(self, long_job_seconds: float, max_bytes: int = 0) -> None:
        """Only Linux enforces `max_bytes`."""
        self._max_bytes = max_bytes
        self._long_job_seconds = long_job_seconds
        self._idle: dict[int, list[Process]] = defaultdict(list)
        """By their parent's id, since a forked build worker must not use those that it inherits."""
        weakref.finalize(self, _stop_all, self._idle)

    def run(self, job: str, *arguments: object, seconds: float) -> Any:
        """What the function `module:name` returns. Blocks only this thread."""
        process = self._idle_process() or _new_process(self._max_bytes)
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps((job, arguments, seconds)))
            process.stdin.flush()
            outcome, spent = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.communicate()
            if process.returncode < 0:
                raise JobStopped from None
            raise ChildProcessError(f"{job} failed.") from None
        if spent < self._long_job_seconds:
            self._idle[os.getpid()].append(process)
        else:
            _stop(process)
        return outcome

    def _idle_process(self) -> "Process | None":
        with suppress(IndexError):
            while (process := self._idle[os.getpid()].pop()).poll() is not None:
                process.communicate()
            return process
        return None


def _new_process(max_bytes: int) -> Process:
    # multiprocessing would start by running a host application's script again.
    command = [sys.executable, "-P", "-m", __name__, str(max_bytes)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


def _stop(process: Process) -> None:
    process.kill()
    process.communicate()


def _stop_all(idle: dict[int, list[Process]]) -> None:
    for process in idle.pop(os.getpid(), ()):
        _stop(process)


def _serve(max_bytes: int) -> None:
    if max_bytes:
        # It is refused where the limit is lower already.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while True:
        job, arguments, seconds = pickle.load(sys.stdin.buffer)
        work, started = resolve_name(job), time.process_time()
        # With no handler, the timer's signal ends the process wherever it is.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            outcome = work(*arguments)
        except MemoryError:
            signal.raise_signal(signal.SIGKILL)
        signal.setitimer(signal.ITIMER_PROF, 0)
        sys.stdout.buffer.write(pickle.dumps((outcome, time.process_time() - started)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError):
        _serve(int(sys.argv[1]))
