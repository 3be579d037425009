"""Two replicas behind the manual's own nginx settings, under load, while everything around them changes."""

import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from sourcebook_indexer.base.platform import when_not_in_use
from tests.soak.editions import PAGES, editions_in, write_edition
from tests.soak.load import Load, assert_no_growth, footprint
from tests.support import REPOSITORY, eventually, serving, sourcebook


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(folder, replica_ports):
    port = free_port()
    (site,) = re.findall(r"```nginx\n(.*?)```", (REPOSITORY / "corpus/deployment.md").read_text(), re.S)
    ports = {"8081": replica_ports[0], "8082": replica_ports[1], "80": f"127.0.0.1:{port}"}
    site = re.sub(r"\b(8081|8082|80)\b", lambda found: str(ports[found[0]]), site)
    scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}}\n"
        f"http {{ access_log off; keepalive_requests 1000000; {scratch}\n{site} }}"
    )
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            eventually((folder / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def mixed_call(connection, number):
    """Makes a call whose reply must show exactly one edition, or that has none to show."""
    page = number // 8 % PAGES
    tool, arguments, expected = [
        ("docs__search_docs", {"query": f"kettle {page}"}, "edition"),
        ("docs__get_doc", {"id": f"page{page}"}, "edition"),
        ("docs__list_docs", {}, "edition"),
        ("code__grep", {"pattern": r"edition\d+"}, "edition"),
        ("code__read", {"path": f"src/pot{page}.go"}, "edition"),
        ("code__symbols", {"name": f"Pour{page}"}, f"pot{page}.go:3"),
        ("code__find", {"pattern": f"pot{page}.*"}, f"pot{page}.go"),
        ("sys__now", {}, "UTC") if page else ("config__get_config", {"query": ".macros"}, "reload"),
    ][number % 8]
    reply = connection.call(tool, **arguments)
    assert expected in reply and not reply.startswith("Error:"), reply
    assert len(editions_in(reply)) <= 1, reply
    return editions_in(reply)


class Rebuilds(Load):
    """The bundle and the configuration keep changing."""

    call = staticmethod(mixed_call)

    def change_everything(self):
        (self.folder / "config.new").write_text(f"macros: {{note: reload{self.edition}}}\n")
        when_not_in_use(lambda: (self.folder / "config.new").replace(self.folder / "config.yaml"))
        sourcebook("index", write_edition(self.folder / "tea", self.edition), "--out", self.folder / "out")


@pytest.mark.skipif(bool(shutil.which("nginx")), reason="with nginx, the next test covers it")
def test_one_server_answers_throughout_rebuilds(tmp_path):
    load = Rebuilds(tmp_path)
    with (
        serving("--index", tmp_path / "out", "--config", tmp_path / "config.yaml") as server,
        load.against([server.url], pause=0.02),
    ):
        for calls in 100, 200, 300:
            load.churn_until(calls)


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx on PATH")
def test_no_call_fails_or_mixes_versions(tmp_path, long):
    calls = 200_000 if long else 600
    load, ports = Rebuilds(tmp_path), [free_port(), free_port()]
    arguments = "--index", tmp_path / "out", "--config", tmp_path / "config.yaml"
    with ExitStack() as first, ExitStack() as second:
        replicas = list(zip((first, second), ports, strict=True))
        servers = [stack.enter_context(serving(*arguments, port=port)) for stack, port in replicas]
        with nginx(tmp_path, ports) as url, load.against([url], pause=0 if long else 0.02):
            for number, (stack, port) in enumerate(replicas):
                load.churn_until(calls * (number + 1) // 10)
                stack.close()
                server = servers[number] = stack.enter_context(serving(*arguments, port=port))
                eventually(lambda server=server: "CALL" in server.log, 60)
            load.churn_until(calls * 4 // 10)
            early = [footprint(server) for server in servers]
            load.churn_until(calls)
            late = [footprint(server) for server in servers]
        eventually(lambda: all(f"reload{load.edition}" in one.call("config__get_config") for one in servers))
    print(
        f"\n{load.calls} calls, {load.edition} rebuilds; private bytes and open files: {early}, then {late}"
    )
    if long:
        assert_no_growth(early, late)
