"""A server that other machines can reach needs its owner's decision."""

import socket

import pytest

from tests.support import eventually, serving, sourcebook, write_tree

AFAR = {"X-Forwarded-For": "192.0.2.7"}
PROXIED = "allowedHosts: [docs.example]\n"


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle({"README.md": "# Teapot\n\nSteep the leaves.\n"})


@pytest.fixture(scope="module")
def undecided(bundle):
    with serving("--index", bundle) as server:
        yield server


@pytest.mark.parametrize(("text", "host"), [("rateLimit: 600\n", "0.0.0.0"), (PROXIED, "127.0.0.1")])
def test_an_undecided_server_does_not_start_where_others_reach_it(bundle, tmp_path, text, host):
    config = write_tree(tmp_path, {"live.yaml": text}) / "live.yaml"
    done = sourcebook("serve", "--index", bundle, "--config", config, "--host", host, status=2, timeout=30)
    assert all(remedy in done.stderr for remedy in ("Set apiKeys", "--public", "`apiKeys: []`"))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (AFAR, 403),
        ({"X-Forwarded-For": "127.0.0.1, 192.0.2.7"}, 403),
        ([("X-Forwarded-For", "192.0.2.7"), ("X-Forwarded-For", "::1")], 403),
        ({"X-Forwarded-For": "unknown"}, 403),
        ({"X-Real-IP": "10.0.0.8"}, 403),
        ({"X-Forwarded-Host": "docs.example"}, 403),
        ({"Forwarded": 'proto=https;For="[2001:db8::7]:4711"'}, 403),
        ({"Via": "1.1 proxy"}, 403),
        ({"X-Forwarded-For": "127.0.0.1:5000, ::1", "X-Forwarded-Host": "localhost:3000"}, 200),
        ({"Forwarded": 'for="[::1]:4711";by=192.0.2.1', "Via": "1.1 proxy"}, 200),
        ({"Connection": "close"}, 200),
    ],
)
def test_an_undecided_server_refuses_what_a_proxy_forwards_for_others(undecided, headers, status):
    response = undecided.http.get("/llms.txt", headers=headers)
    assert response.status_code == status
    assert ("--public" if status == 403 else "Teapot") in response.text
    assert undecided.http.get("/healthz", headers=headers).status_code == 200


@pytest.mark.parametrize(("added", "status"), [("Connection: close\r\n", b"403"), ("", b"200")])
def test_a_bare_nginx_proxy_pass_is_told_from_an_old_client(undecided, added, status):
    with socket.create_connection(("127.0.0.1", undecided.http.base_url.port)) as connection:
        connection.sendall(f"GET /llms.txt HTTP/1.0\r\nHost: localhost\r\n{added}\r\n".encode())
        assert connection.recv(100).split()[1] == status


def test_public_serves_an_unchanged_file_and_never_overrules_keys(bundle, tmp_path):
    config = write_tree(tmp_path, {"live.yaml": PROXIED}) / "live.yaml"
    with serving("--index", bundle, "--config", config, "--public") as server:
        assert server.http.get("/llms.txt", headers=AFAR | {"Host": "docs.example"}).status_code == 200
        config.write_text(f"{PROXIED}apiKeys: [oolong]\n")
        eventually(lambda: server.http.get("/llms.txt", headers=AFAR).status_code == 401)


def test_an_empty_list_is_a_decision_but_not_for_ask(bundle, tmp_path):
    config = write_tree(tmp_path, {"live.yaml": "apiKeys: []\n"}) / "live.yaml"
    with serving("--index", bundle, "--config", config) as server:
        assert server.http.get("/llms.txt", headers=AFAR).status_code == 200
        config.write_text("apiKeys: []\nhelpagent: {url: 'http://localhost/v1'}\n")
        eventually(lambda: "Set apiKeys" in server.http.get("/llms.txt", headers=AFAR).text)
        assert server.http.get("/llms.txt").status_code == 200
        config.write_text(PROXIED)
        eventually(lambda: "allowedHosts names another machine" in server.log)


def test_stdio_needs_no_decision(bundle, tmp_path):
    config = write_tree(tmp_path, {"live.yaml": PROXIED}) / "live.yaml"
    request = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n'
    done = sourcebook("serve", "--stdio", "--index", bundle, "--config", config, input=request)
    assert "docs__search_docs" in done.stdout
