"""The server's side of `jq_child`: starts it on first use, passes it a query, and ends it."""

import atexit
import contextlib
import importlib.util
import json
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.base.platform import IS_WINDOWS, OUT_OF_MEMORY, OUT_OF_TIME, STACK_OVERFLOW

SECONDS = 5
MEMORY_BYTES = 256 * 1024 * 1024
OUTPUT_CHARACTERS = 256_000
"""Of JSON; far enough above a reply's size that anything longer cannot fit as YAML either."""
QUERIES_AT_ONCE = 2
START_SECONDS = 20
CANCEL_CHECK_SECONDS = 0.02
STOPPED = "the query was stopped before it finished. Try again."

_pool = Pool(SECONDS / 10, MEMORY_BYTES, {"HOME": os.devnull})
"""For Windows. Without that variable jq finds the account's home, and loads the `.jq` there."""
_idle: deque["_Runner"] = deque()
_turns = threading.Semaphore(QUERIES_AT_ONCE)


def run_jq(program: str, data: bytes, cancelled: threading.Event | None) -> dict[str, Any]:
    """The child's reply. There are never more runners than there were calls at one time."""
    with _turns:
        if IS_WINDOWS:
            return _run_in_pool(program, data, cancelled or threading.Event())
        runner = _take_runner()
        try:
            reply: dict[str, Any] = json.loads(
                runner.ask(b"%s\n%s\n" % (json.dumps(program).encode(), data), cancelled)
            )
        except BaseException:
            runner.stop()
            raise
        _idle.append(runner)
    return reply


def _run_in_pool(program: str, data: bytes, cancelled: threading.Event) -> dict[str, Any]:
    job = f"{__package__}.jq_child:evaluate", program, data.decode(), OUTPUT_CHARACTERS
    try:
        reply: dict[str, Any] = _pool.run(*job, seconds=SECONDS, is_cancelled=cancelled.is_set)
    except JobStopped as stopped:
        raise SourcebookError(STOPPED if cancelled.is_set() else _explain_exit(stopped.status)) from None
    return reply


def _take_runner() -> "_Runner":
    with contextlib.suppress(IndexError):
        while not (runner := _idle.popleft()).is_alive():
            runner.stop()
        return runner
    return _Runner()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


class _Runner:
    def __init__(self) -> None:
        lifeline, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        jq = importlib.util.find_spec("jq")
        assert jq and jq.origin
        arguments = [Path(jq.origin).parent, lifeline, SECONDS, MEMORY_BYTES, OUTPUT_CHARACTERS]
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", Path(__file__).with_name("jq_child.py"), *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={},
                cwd="/",
                pass_fds=[lifeline],
                process_group=0,
            )
        finally:
            os.close(lifeline)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._selector = selectors.PollSelector()  # type: ignore[attr-defined,unused-ignore]
        self._selector.register(self._replies, selectors.EVENT_READ)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes, cancelled: threading.Event | None) -> bytes:
        with contextlib.suppress(BrokenPipeError):
            self._requests.write(request)
            self._requests.flush()
        reply, deadline = b"", time.monotonic() + SECONDS + START_SECONDS
        while not reply.endswith(b"\n"):
            if (cancelled and cancelled.is_set()) or time.monotonic() > deadline:
                raise SourcebookError(STOPPED)
            if self._selector.select(CANCEL_CHECK_SECONDS):
                if not (piece := os.read(self._replies.fileno(), 1 << 16)):
                    raise SourcebookError(_explain_exit(self._process.wait()))
                reply += piece
        return reply

    def stop(self) -> None:
        """Returns once the runner has killed and reaped its child."""
        self._lifeline.close()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)  # type: ignore[attr-defined,unused-ignore]
            self._process.wait()
        self._replies.close()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()


def _explain_exit(status: int) -> str:
    if status == (OUT_OF_TIME if IS_WINDOWS else signal.SIGALRM):  # type: ignore[attr-defined,unused-ignore]
        return (
            f"the query ran for more than {SECONDS} seconds and was stopped. "
            "Look for recursion without an end, or start from one key."
        )
    if status in (OUT_OF_MEMORY, signal.SIGABRT):
        return (
            f"the query built a value too large to hold (over {MEMORY_BYTES >> 20} MiB) and was stopped. "
            "Select from the configuration instead of generating values, or use limit(n; ...)."
        )
    if status in (STACK_OVERFLOW, signal.SIGSEGV):
        return "the query built a value nested too deeply and was stopped. Ask for something flatter."
    return f"jq ended unexpectedly, with status {status}. Try again, or use a plain path such as .models."
