"""Runs whatever parses source in a process of its own.

tree-sitter holds the interpreter's lock and cannot be interrupted. Some text takes a grammar quadratic time,
and some crashes it. Here such a file costs one process, which the kernel stops.
"""

import atexit
import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

BASE_SECONDS = 1.0
SECONDS_PER_BYTE = 3e-6
MAX_SECONDS = 5.0
"""Of processor time, so that a busy machine gives the same answers."""

_idle: dict[int, list["subprocess.Popen[bytes]"]] = defaultdict(list)
"""By their parent's id, since a forked build worker must not use those that it inherits."""


class Unparsable(Exception):
    """The file crashed the parser, or used up its time."""


def isolated(job: str, source: bytes, *arguments: object) -> Any:
    """What the function `module:name` returns for the source and the arguments. Blocks only this thread."""
    process = _idle_process() or _new_process()
    assert process.stdin and process.stdout
    started = time.monotonic()
    try:
        process.stdin.write(pickle.dumps((job, source, arguments)))
        process.stdin.flush()
        outcome = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        process.communicate()
        if process.returncode < 0:
            raise Unparsable from None
        raise
    if time.monotonic() - started < BASE_SECONDS:
        _idle[os.getpid()].append(process)
    else:
        _stop(process)  # It would keep the memory that so long a job took.
    return outcome


def _idle_process() -> "subprocess.Popen[bytes] | None":
    with suppress(IndexError):
        while (process := _idle[os.getpid()].pop()).poll() is not None:
            process.communicate()
        return process
    return None


def _new_process() -> "subprocess.Popen[bytes]":
    # multiprocessing would start by running a host application's script again.
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


@atexit.register
def _stop_idle_processes() -> None:
    while process := _idle_process():
        _stop(process)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while True:
        job, source, arguments = pickle.load(sys.stdin.buffer)
        work = resolve_name(job)
        # With no handler, the timer's signal ends the process wherever it is.
        signal.setitimer(signal.ITIMER_PROF, min(BASE_SECONDS + len(source) * SECONDS_PER_BYTE, MAX_SECONDS))
        outcome = work(source, *arguments)
        signal.setitimer(signal.ITIMER_PROF, 0)
        sys.stdout.buffer.write(pickle.dumps(outcome))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError):
        _serve()
