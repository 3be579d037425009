"""A server's log, on standard error. A reader that stalls or leaves never holds up a request."""

import atexit
import logging
import threading
import time
from collections import deque
from contextlib import suppress
from functools import cache, lru_cache

from sourcebook_service.cli.output import inert

MAX_WAITING_LINES = 20_000
"""Past this the oldest are dropped."""
PAUSE_SECONDS = 0.02
"""Lets a busy server's lines gather into one write."""
LAST_WRITE_SECONDS = 1


class Log(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING_LINES)
        self._has_lines = threading.Event()
        self._ending = False
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()
        atexit.register(self._finish)

    def emit(self, record: logging.LogRecord) -> None:
        self._add(f"{record.levelname} {self.format(record)}")

    def call(self, tool: str, seconds: float, failed: bool) -> None:
        """Leaves arguments out, since they may hold secrets. A `LogRecord` costs more than a small call."""
        self._add(f"CALL {tool} {'error' if failed else 'ok'} {seconds * 1000:.2f}ms")

    def _add(self, line: str) -> None:
        self._waiting.append(f"{_stamp(int(time.time()))} {line}\n")
        if not self._has_lines.is_set():
            self._has_lines.set()

    def _keep_writing(self) -> None:
        while self._waiting or not self._ending:
            self._has_lines.wait()
            self._has_lines.clear()
            text = "".join([self._waiting.popleft() for _ in range(len(self._waiting))])
            data = inert(text).encode(errors="backslashreplace")
            # Python aborts at exit if a thread is stuck holding the lock of `sys.stderr`.
            # Unlike `os.write`, a file object reaches a Windows console whatever its code page.
            with suppress(OSError), open(2, "wb", buffering=0, closefd=False) as stream:
                while data:
                    data = data[stream.write(data) or 0 :]
            time.sleep(PAUSE_SECONDS)

    def _finish(self) -> None:
        self._ending = True
        self._has_lines.set()
        self._writer.join(LAST_WRITE_SECONDS)


@cache
def process_log() -> Log:
    log = Log()
    logging.basicConfig(handlers=[log], format="%(message)s")
    logging.getLogger("sourcebook").setLevel(logging.INFO)
    return log


@lru_cache(1)
def _stamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(second))
