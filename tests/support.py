"""Drives the product as a user does: the installed command, and a server on a loopback port."""

import atexit
import ctypes
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest

REPOSITORY = Path(__file__).parent.parent
WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.kernel32, "wine_get_unix_file_name")
VENV_PYTHON = "Scripts/python.exe" if WINDOWS else "bin/python"
SOURCEBOOK = str(Path(sys.executable).with_name("sourcebook.exe" if WINDOWS else "sourcebook"))
PROTOCOL = "2026-07-28"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
needs_symlinks = pytest.mark.skipif(
    WINDOWS, reason="Windows asks a privilege for symbolic links, and Wine makes none"
)


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def write_tree(root, files):
    """Writes `{path: text or bytes}` under `root`, and returns `root`."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def link_folder(link, target):
    """As package managers do it: on Windows with a junction, which needs no privilege."""
    link.parent.mkdir(parents=True, exist_ok=True)
    if not WINDOWS:
        link.symlink_to(target)
        return
    import _winapi

    if WINE:
        # It makes no links, but it shows those of Linux as junctions, and starts its programs.
        unix_name = ctypes.windll.kernel32.wine_get_unix_file_name
        unix_name.restype = ctypes.c_char_p
        paths = [unix_name(str(each)).decode() for each in (target, link)]

        def start(*command):
            _winapi.CreateProcess(
                None, subprocess.list2cmdline(command), None, None, False, 0, None, None, None
            )

        start("Z:\\bin\\ln", "-s", *paths)
        # Nor can it delete one whose target has gone.
        atexit.register(start, "Z:\\bin\\rm", "-f", paths[1])
        eventually(link.exists)
    else:
        _winapi.CreateJunction(str(target), str(link))


def create_venv(folder):
    """Returns its site-packages."""
    venv.create(folder, symlinks=not WINDOWS)
    return next(folder.glob("Lib/site-packages" if WINDOWS else "lib/*/site-packages"))


def sourcebook(*arguments, status=0, env=None, **options):
    """Runs the installed command and checks its exit status, unless that is None."""
    done = subprocess.run(
        [SOURCEBOOK, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        **{"timeout": 300} | options,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def eventually(condition, seconds=15):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def command_line(process):
    with suppress(psutil.Error, OSError):
        return " ".join(process.cmdline())
    return ""


def descendants(process):
    """Without Wine's desktop, which is the child of whichever process first needs it."""
    family = psutil.Process(process.pid).children(recursive=True)
    return [child for child in family if "explorer.exe" not in command_line(child)]


def terminate(process):
    """Ends a process and waits. On Windows the command is a launcher, whose children end soon after."""
    children = []
    with suppress(psutil.Error):
        children = descendants(process) if WINDOWS else []
    process.terminate()
    process.wait(30)
    # Unlike waiting, this can tell a child from a later process with the same id.
    eventually(lambda: not any(child.is_running() for child in children), 30)


def tool_request(tool, arguments):
    """The headers and the body of an MCP `tools/call`."""
    headers = {"Mcp-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    meta = {
        "io.modelcontextprotocol/protocolVersion": PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    return headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


class Server:
    def __init__(self, process, url, log_path):
        self.process = process
        self.url = url
        self.http = httpx2.Client(base_url=url, timeout=60, trust_env=False)
        self._log_path = log_path

    @property
    def log(self):
        return self._log_path.read_text("utf-8")

    def call(self, tool, /, **arguments):
        """The text of a tool's reply over MCP. It starts with `Error:` when the tool could not answer."""
        headers, body = tool_request(tool, arguments)
        response = self.http.post("/api/mcp", headers=headers, json=body)
        assert response.status_code == 200, response.text
        result = response.json()["result"]
        (block,) = result["content"]
        assert not result.get("isError") or block["text"].startswith("Error:")
        return block["text"]


@contextmanager
def serving(*arguments, port=0, env=None, command=SOURCEBOOK, **options):
    """`sourcebook serve` with the given arguments, ready for requests."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        (log_path := Path(folder, "log")).open("wb") as log,
    ):
        process = subprocess.Popen(
            [command, "serve", "--port", str(port), *map(str, arguments)],
            stdout=log,
            stderr=log,
            env=os.environ | (env or {}),
            **options,
        )

        def address():
            assert process.poll() is None, log_path.read_text("utf-8")
            return re.search(r"http://[^/\s]+:(\d+)/mcp", log_path.read_text("utf-8"))

        try:
            server = Server(process, f"http://127.0.0.1:{eventually(address, 60)[1]}", log_path)
            with server.http:
                server.http.get("/healthz")
                yield server
        finally:
            terminate(process)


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
