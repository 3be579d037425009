"""What the benchmarks share. Each is a module here with a `run(corpora)` that yields rows."""

import json
import os
import shutil
import socket
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import REPOSITORY, sourcebook, tool_request

WORK = Path(os.environ.get("SOURCEBOOK_BENCH_WORK", REPOSITORY / ".bench"))


class Skipped(Exception):
    """A corpus or a peer is missing."""


@dataclass
class Row:
    """One piece of work, measured for Sourcebook and for a peer in the same run."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "ms"
    higher_is_better: bool = False

    @property
    def ratio(self):
        """Above 1 when Sourcebook is ahead."""
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


class Corpora:
    """Trees named on the command line, and their bundles."""

    def __init__(self, paths):
        self.paths = paths

    def present(self, *names):
        if found := [name for name in names if name in self.paths]:
            return found
        raise Skipped(f"needs a corpus named {' or '.join(names)}")

    def tree(self, name):
        return self.paths[self.present(name)[0]]

    def bundle(self, name, *flags):
        out = WORK / "-".join([name, *(flag.strip("-") for flag in flags)])
        sourcebook("index", self.tree(name), "--out", out, *flags, timeout=3600)
        return out


def program(*names):
    """The path of a peer, under the first of its names that is installed."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise Skipped(f"needs {names[0]} on PATH")


def elapsed_ms(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def median_ms(work, *arguments, runs=5, **options):
    return statistics.median(elapsed_ms(work, *arguments, **options) for _ in range(runs))


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


class Connection:
    """MCP over one kept-alive socket; a full HTTP client would take longer than the server does."""

    def __init__(self, url):
        address = urlsplit(url)
        self._host = address.netloc
        self._socket = socket.create_connection((address.hostname, address.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def post(self, path, headers, body):
        payload = json.dumps(body).encode()
        headers = headers | {
            "Host": self._host,
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Content-Length": len(payload),
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._socket.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + payload)
        status, length = self._replies.readline(), 0
        while line := self._replies.readline().strip():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        reply = self._replies.read(length)
        assert b" 200 " in status, status + reply
        return json.loads(reply)

    def call(self, tool, /, **arguments):
        return self.post("/mcp", *tool_request(tool, arguments))["result"]["content"][0]["text"]
