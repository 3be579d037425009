import re
import socket
from contextlib import suppress

import httpx2
import pytest

from sourcebook_indexer import build
from sourcebook_indexer.store.home import bundle_folders
from sourcebook_indexer.store.manifest import generations
from tests.processes import INTERRUPTIBLE, ask_to_stop, is_running, press_ctrl_c
from tests.support import (
    command_line,
    descendants,
    eventually,
    not_on_windows,
    serving,
    sourcebook,
    tool_request,
    write_tree,
)


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle({"README.md": "# Teapot\n\nSteep the leaves.\n", "pot.py": "spout = 1\n" * 20_000})


def workers_of(server):
    return {child for child in descendants(server.process) if "--multiprocessing-fork" in command_line(child)}


def health(server):
    """On a connection of its own, which any worker may take."""
    with suppress(httpx2.NetworkError, httpx2.RemoteProtocolError):
        return httpx2.get(f"{server.url}/healthz", trust_env=False, verify=False, timeout=60).status_code


def test_metrics_add_up_across_workers_and_the_log_holds_no_arguments(bundle):
    with serving("--index", bundle, "--workers", 2) as server:
        for number in range(30):
            headers, body = tool_request("docs__get_doc", {"id": "README" if number % 3 else "hunter2"})
            server.http.post("/mcp", headers=headers | {"Connection": "close"}, json=body)
        headers, body = tool_request("made__up", {})
        server.http.post("/mcp", headers=headers, json=body)
        figures = server.http.get("/metrics").text
        assert 'sourcebook_calls_total{tool="docs__get_doc"} 30.0' in figures
        assert 'sourcebook_errors_total{tool="docs__get_doc"} 10.0' in figures
        assert 'sourcebook_call_seconds_count{tool="docs__get_doc"} 30.0' in figures
        assert "made__up" not in figures
        eventually(lambda: len(re.findall(r"CALL docs__get_doc (ok|error) [\d.]+ms\n", server.log)) == 30)
        assert "hunter2" not in server.log


def test_a_lost_worker_is_replaced_and_none_outlives_the_server(bundle):
    with serving("--index", bundle, "--workers", 2) as server:
        lost = eventually(lambda: workers_of(server)).pop()
        lost.kill()
        replaced = eventually(lambda: len(now := workers_of(server) - {lost}) == 2 and now)
        for _ in range(10):
            assert health(server) == 200
        next(iter(replaced)).parent().kill()
        eventually(lambda: not any(is_running(child.pid) for child in replaced))


def test_ctrl_c_stops_every_worker_quietly(bundle):
    with serving("--index", bundle, "--workers", 2, **INTERRUPTIBLE) as server:
        workers = eventually(lambda: len(now := workers_of(server)) == 2 and now)
        press_ctrl_c(server.process)
        assert server.process.wait(60) == 130
        assert not any(is_running(worker.pid) for worker in workers)
        assert server.log.endswith("/help\n")


@pytest.mark.parametrize("text", ["", "apiKeys: [", "allowedHosts: []\n"])
def test_a_new_worker_keeps_the_settings_in_force_whatever_the_file_holds(bundle, tmp_path, text):
    config = write_tree(tmp_path, {"live.yaml": "apiKeys: [sk-first]\n"}) / "live.yaml"
    with serving("--index", bundle, "--workers", 2, "--config", config) as server:
        config.write_text("apiKeys: [sk-second]\n")
        eventually(lambda: server.log.count("Reloaded") == 3, 60)
        config.write_text(text)
        for worker in (lost := workers_of(server)):
            worker.kill()
        eventually(lambda: len(workers_of(server) - lost) == 2 and health(server) == 200, 60)
        for key, status in (("sk-first", 401), ("sk-second", 200)):
            assert server.http.get("/v1/mcp/tools", headers={"X-Api-Key": key}).status_code == status


def test_no_caller_waits_for_a_worker_that_cannot_start(make_bundle):
    bundle = make_bundle({"README.md": "# Kettle\n"})
    with serving("--index", bundle, "--workers", 2) as server:
        assert {health(server) for _ in range(20)} == {200}
        (bundle / "manifest.json").write_text("{")
        workers_of(server).pop().kill()
        eventually(lambda: "Error: the bundle is damaged" in server.log, 60)
        assert {health(server) for _ in range(20)} == {200}


def test_a_request_under_way_is_answered_before_shutdown(bundle):
    body = b'{"tool_name": "docs__list_projects"}'
    head = b"POST /v1/mcp/execute HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with serving("--index", bundle, **INTERRUPTIBLE) as server:
        address = "127.0.0.1", server.http.base_url.port

        def refuses_connections():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        with socket.create_connection(address) as client:
            client.sendall(head + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
            assert b"100 Continue" in client.recv(100)
            ask_to_stop(server.process)
            eventually(refuses_connections)
            client.sendall(body)
            assert b"teapot@dev" in client.makefile("rb").read()


def test_a_second_ctrl_c_stops_it_at_once_and_quietly(bundle):
    head = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n"
    with (
        serving("--index", bundle, **INTERRUPTIBLE) as server,
        socket.create_connection(("127.0.0.1", server.http.base_url.port)) as client,
    ):
        client.sendall(head)
        assert b"100 Continue" in client.recv(100)
        press_ctrl_c(server.process)
        eventually(lambda: health(server) is None)
        press_ctrl_c(server.process)
        assert server.process.wait(10) == 130
        assert server.log.endswith("/help\n")


def test_a_served_bundle_is_rebuilt_and_removed_and_leaves_nothing_behind(tmp_path):
    env, project = {"SOURCEBOOK_HOME": str(tmp_path / "library")}, tmp_path / "tea"

    def rebuild(word):
        sourcebook("index", write_tree(project, {"pot.py": f"# {word} = 1\n" * 20_000}), env=env)

    def is_tidy_after_a_build():
        sourcebook("index", project, env=env)
        return len(generations(folder)) == 1

    rebuild("spout")
    (folder,) = bundle_folders(tmp_path / "library")
    with serving(env=env) as server:
        assert "spout" in server.call("code__grep", pattern="spout")
        rebuild("handle")
        eventually(lambda: "handle" in server.call("code__read", path="pot.py", limit=1))
        # Windows keeps the old generation for as long as the server has it mapped.
        eventually(is_tidy_after_a_build, 60)
        assert "L1: # handle" in server.call("code__read", path="pot.py", limit=1)
        sourcebook("remove", "tea", env=env)
        assert not folder.exists()


@not_on_windows("Windows refuses to truncate a mapped file")
def test_a_server_outlives_damage(tmp_path):
    def rebuild(word):
        return build(
            write_tree(tmp_path / "tea", {"pot.py": f"{word} = 1\n" * 20_000}), tmp_path / "out"
        ).bundle

    rebuild("spout")
    with serving("--index", tmp_path / "out") as server:
        largest = max(rebuild("handle").parts.values(), key=lambda part: part.size).path
        eventually(lambda: "handle" in server.call("code__read", path="pot.py", limit=1))
        largest.write_bytes(b"")
        eventually(lambda: server.http.get("/healthz").status_code == 503)
        for reply in (server.call("code__grep", pattern="handle"), server.http.get("/llms.txt").text):
            assert f"in tea@dev, {largest.parent.name}/{largest.name} was truncated" in reply
            assert str(tmp_path) not in reply
        eventually(lambda: f"{largest} was truncated" in server.log)
        rebuild("lid")
        eventually(lambda: "lid" in server.call("code__read", path="pot.py", limit=1))
        assert server.http.get("/healthz").status_code == 200


@pytest.mark.parametrize(("sent", "used"), [("/docs/", "/docs"), ("//elsewhere", ""), ('/"><b>', "")])
def test_links_keep_a_prefix_that_the_proxy_stripped(own_server, sent, used):
    listing = own_server.http.get("/llms.txt", headers={"X-Forwarded-Prefix": sent}).text
    assert f"({own_server.url}{used}/llms/" in listing


def test_a_port_in_use_is_explained(bundle, own_server):
    done = sourcebook("serve", "--index", bundle, "--port", own_server.http.base_url.port, status=2)
    assert "Choose another --port" in done.stderr


def test_off_loopback_the_index_must_be_named():
    assert "--index" in sourcebook("serve", "--host", "0.0.0.0", status=2, timeout=30).stderr
