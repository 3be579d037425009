"""Settings and queries through a running server, and the manual's host application."""

import json
import re
import runpy
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from starlette.testclient import TestClient

from sourcebook_service import create_app
from tests.processes import is_running
from tests.support import (
    PROTOCOL,
    REPOSITORY,
    WINDOWS,
    command_line,
    eventually,
    serving,
    sourcebook,
    tool_request,
    write_tree,
)

ENDLESS = "def f: f; f"
FILES = {
    "README.md": "# Tea\n\nSteep it.",
    "sourcebook.yaml": "code:\n  include: ['**/*.yaml', '**/*.py']\n",
    "tea.py": "STEEP = 1\n",
    "deploy/app.yaml": "steep: 3\npassword: zq-app\n",
    "settings.yaml": "apiKeys: [zq-key]\nappConfig: deploy/app.yaml\n",
}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def server(bundle):
    with serving("--index", bundle, "--config", bundle.parent / "teapot/settings.yaml") as server:
        server.http.headers["X-Api-Key"] = "zq-key"
        yield server


def processes():
    """The parent of each living process, and whether it is running at the lowest priority."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            state, parent, niceness = fields[0], fields[1], fields[16]
            if state != "Z":
                found[int(path.parent.name)] = int(parent), (state, niceness) == ("R", "19")
    return found


def descendants(server):
    """Of the server's children and grandchildren, whether each is a grandchild busy with a long query.

    Its priority tells it from one that runs only to warm up or to exit.
    """
    table = processes()
    children = {pid: False for pid, (parent, _) in table.items() if parent == server.process.pid}
    return children | {pid: busy for pid, (parent, busy) in table.items() if parent in children}


def start_endless_query(server):
    """Returns the connection, and the process that runs the query."""
    server.call("config__get_config", query="1")
    eventually(lambda: len(found := descendants(server)) % 2 == 0 and not any(found.values()))
    headers, body = tool_request("config__get_config", {"query": ENDLESS})
    payload = json.dumps(body)
    headers |= {"Host": "localhost", "X-Api-Key": "zq-key", "Content-Type": "application/json"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port))
    connection.sendall(
        f"POST /mcp HTTP/1.1\r\n{head}Content-Length: {len(payload)}\r\n\r\n{payload}".encode()
    )
    return connection, eventually(lambda: [pid for pid, busy in descendants(server).items() if busy])[0]


def test_an_endless_query_is_stopped_while_searches_go_on(server):
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(server.call, "config__get_config", query=ENDLESS)
        for _ in range(20):
            assert "README" in server.call("docs__search_docs", query="steep")
        assert server.call("config__get_config", query=".steep + 1") == "4"
        assert not endless.done()
        assert "more than 5 seconds" in endless.result()


@on_linux
def test_a_query_ends_when_its_caller_leaves(server):
    connection, child = start_endless_query(server)
    assert Path(f"/proc/{child}/environ").read_bytes() == b""
    connection.close()
    # Sooner than its own time limit would end it.
    eventually(lambda: child not in processes(), 4)


@on_linux
def test_jq_starts_on_demand_and_does_not_survive_a_killed_server(bundle):
    with serving("--index", bundle) as server:
        assert server.call("config__get_config", query=".rateLimit") == "0"
        assert not descendants(server)
        connection, _ = start_endless_query(server)
        with connection:
            started = descendants(server)
            server.process.kill()
            eventually(lambda: started.keys().isdisjoint(processes()), 4)


@pytest.mark.skipif(not WINDOWS, reason="elsewhere the kernel, not the server, bounds jq")
def test_jq_does_not_go_on_unwatched_once_the_server_is_killed(bundle):
    with serving("--index", bundle) as server, ThreadPoolExecutor() as pool:
        assert server.call("config__get_config", query="1 + 1") == "2"
        family = psutil.Process(server.process.pid).children(recursive=True)
        (child,) = [each for each in family if "isolation" in command_line(each)]
        pool.submit(server.call, "config__get_config", query=ENDLESS)
        time.sleep(0.5)
        child.parent().kill()
        eventually(lambda: not is_running(child.pid))


def test_no_code_tool_reads_live_configuration(server, bundle):
    assert "deploy/app.yaml" in sourcebook("grep", "zq-", "--index", bundle).stdout
    assert server.call("code__grep", pattern="zq-[ak]").startswith("Error:")
    assert server.call("code__find", pattern="*.yaml") == "sourcebook.yaml"
    for path in ("settings.yaml", "deploy/app.yaml", "./deploy/../settings.yaml"):
        assert server.call("code__read", path=path).startswith("Error:")
        assert server.call("docs__get_doc", id=path).startswith("Error:")


def test_settings_reload_in_a_running_server(bundle, tmp_path):
    path = write_tree(tmp_path, {"settings.yaml": "{}"}) / "settings.yaml"
    with serving("--index", bundle, "--config", path) as server:

        def listing(key):
            headers = {"Mcp-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/list", "X-Api-Key": key}
            return server.http.post(
                "/api/mcp", headers=headers, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            )

        assert listing("none").json()["result"]["cacheScope"] == "public"
        path.write_text("apiKeys: [zq-key]\n")
        eventually(lambda: listing("none").status_code == 401)
        path.write_text('apiKeys: ["zq-other\n')
        eventually(lambda: "Keeping the last good configuration" in server.log)
        assert listing("zq-key").json()["result"]["cacheScope"] == "private"
        path.write_text("apiKeys: []\nhelpagent: {disable: true}\n")
        eventually(lambda: listing("none").status_code == 404)
        assert "zq-" not in server.log


def test_a_broken_file_stops_the_start(bundle, tmp_path):
    path = write_tree(tmp_path, {"settings.yaml": "apiKey: zq-key"}) / "settings.yaml"
    error = sourcebook("serve", "--index", bundle, "--config", path, "--port", 0, status=2).stderr
    assert "Did you mean one of: apiKeys" in error and "zq-" not in error


def test_the_manual_s_host_application(bundle, tmp_path, monkeypatch):
    blocks = dict(
        re.findall(
            r"```(\w+)\n(.*?)\n```", (REPOSITORY / "corpus/embedding.md").read_text("utf-8"), re.DOTALL
        )
    )
    monkeypatch.chdir(write_tree(tmp_path, {"kettle.py": blocks["python"]}))
    shutil.copytree(bundle, "build")
    client = TestClient(runpy.run_path("kettle.py")["app"], "http://127.0.0.1:8000")

    def configuration():
        headers, body = tool_request("config__get_config", {})
        return client.post("/sourcebook/mcp", headers=headers, json=body).json()["result"]["content"][0][
            "text"
        ]

    assert configuration() == blocks["yaml"]
    client.put("/temperature/80")
    assert configuration().startswith("temperature: 80")
    assert client.get("/sourcebook/help").is_success
    assert client.get("/sourcebook/help", headers={"Host": "rebound.example"}).status_code == 403


def test_an_embedded_application_takes_settings(bundle):
    client = TestClient(create_app(index=bundle, config=bundle.parent / "teapot/settings.yaml"))
    assert client.get("/v1/mcp/tools").status_code == 401
    assert client.get("/v1/mcp/tools", auth=("", "zq-key")).is_success
