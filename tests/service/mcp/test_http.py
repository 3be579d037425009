import base64
import json
import shutil
import socket
import subprocess

import pytest

from tests.service.mcp.teapot import META, VERSION_KEY, legacy, message, modern
from tests.support import PROTOCOL, serving

CLIENT = {"Accept": "application/json, text/event-stream"}
LIST_HEADERS = CLIENT | {"Mcp-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/list"}
CALL_HEADERS = LIST_HEADERS | {"Mcp-Method": "tools/call", "Mcp-Name": "sys__now"}
LIST = message("tools/list", _meta=META)
CALL = message("tools/call", name="sys__now", _meta=META)

CURL_LIST = """curl -s localhost:8080/api/mcp \\
    -H 'Content-Type: application/json' \\
    -H 'Mcp-Protocol-Version: 2026-07-28' \\
    -H 'Mcp-Method: tools/list' \\
    -d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'"""
CURL_SEARCH = """curl -s localhost:8080/api/mcp \\
    -H 'Content-Type: application/json' \\
    -H 'Mcp-Protocol-Version: 2026-07-28' \\
    -H 'Mcp-Method: tools/call' \\
    -H 'Mcp-Name: docs__search_docs' \\
    -d '{"jsonrpc":"2.0","id":2,"method":"tools/call",
         "params":{"name":"docs__search_docs","arguments":{"query":"ttl unload"}}}'"""


def without(headers, name):
    return {key: value for key, value in headers.items() if key != name}


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_calls_typed_by_hand(server):
    def run(command):
        command = command.replace("8080", server.url.rpartition(":")[2])
        return json.loads(subprocess.check_output(command, shell=True))["result"]

    listed = run(CURL_LIST)
    assert "docs__search_docs" in [tool["name"] for tool in listed["tools"]]
    assert (listed["ttlMs"], listed["cacheScope"], "nextCursor" in listed) == (60_000, "public", False)
    assert "guides/ttl" in run(CURL_SEARCH)["content"][0]["text"]


@pytest.mark.parametrize("path", ["/api/mcp", "/mcp", "/mcp/"])
@pytest.mark.parametrize(
    ("headers", "body", "status", "code"),
    [
        (LIST_HEADERS, b"", 400, -32700),
        (LIST_HEADERS, b'{"jsonrpc": ', 400, -32700),
        (LIST_HEADERS, b'"caf\xe9"', 400, -32700),
        (LIST_HEADERS, [LIST], 400, -32600),
        (LIST_HEADERS, LIST | {"jsonrpc": "1.0"}, 400, -32600),
        (LIST_HEADERS, LIST | {"id": None}, 400, -32600),
        (LIST_HEADERS, LIST | {"id": True}, 400, -32600),
        (LIST_HEADERS, LIST | {"params": [1]}, 400, -32600),
        (LIST_HEADERS, message("tools/list"), 400, -32602),
        (LIST_HEADERS, message("tools/list", _meta={VERSION_KEY: PROTOCOL}), 400, -32602),
        (without(LIST_HEADERS, "Accept"), message("tools/list", _meta={}), 400, -32602),
        (without(LIST_HEADERS, "Mcp-Protocol-Version"), LIST, 400, -32020),
        (without(LIST_HEADERS, "Mcp-Method"), LIST, 400, -32020),
        (LIST_HEADERS | {"Mcp-Method": "Tools/List"}, LIST, 400, -32020),
        (LIST_HEADERS | {"Mcp-Protocol-Version": "2025-11-25"}, LIST, 400, -32020),
        (without(CALL_HEADERS, "Mcp-Name"), CALL, 400, -32020),
        (CALL_HEADERS | {"Mcp-Name": "code__ls"}, CALL, 400, -32020),
        (CALL_HEADERS | {"Mcp-Name": "=?base64?!?="}, CALL, 400, -32020),
        ([("Mcp-Name", "code__ls"), *CALL_HEADERS.items()], CALL, 400, -32020),
        (
            LIST_HEADERS | {"Mcp-Protocol-Version": "2099-01-01"},
            message("tools/list", _meta=META | {VERSION_KEY: "2099-01-01"}),
            400,
            -32022,
        ),
        (LIST_HEADERS | {"Mcp-Method": "ping"}, message("ping", _meta=META), 404, -32601),
        (LIST_HEADERS | {"Mcp-Method": "initialize"}, message("initialize", _meta=META), 404, -32601),
        (LIST_HEADERS, message("tools/list", cursor="nowhere", _meta=META), 200, -32602),
        (LIST_HEADERS, message("tools/list", cursor=7, _meta=META), 200, -32602),
        (CALL_HEADERS, message("tools/call", _meta=META), 200, -32602),
        (CALL_HEADERS, message("tools/call", name="sys__now", arguments=[1], _meta=META), 200, -32602),
        (CALL_HEADERS | {"Mcp-Name": "pour"}, message("tools/call", name="pour", _meta=META), 200, -32602),
    ],
)
def test_refusals(server, path, headers, body, status, code):
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = server.http.post(path, headers=headers, content=content)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    has_id = isinstance(body, dict) and type(body["id"]) is int
    assert response.json().get("id", "left out") == (1 if has_id else "left out")


@pytest.mark.parametrize("id", [0, -1, "", "é", 2**70])
def test_the_id_comes_back(server, id):
    answer = server.http.post("/api/mcp", headers=CALL_HEADERS, json=CALL | {"id": id}).json()
    assert (answer["id"], answer["result"]["resultType"]) == (id, "complete")


def test_a_name_in_base64_and_null_arguments_after_a_byte_order_mark(server):
    headers = CALL_HEADERS | {"Mcp-Name": f"=?base64?{base64.b64encode(b'sys__now').decode()}?="}
    body = json.dumps(message("tools/call", name="sys__now", arguments=None, _meta=META)).encode("utf-8-sig")
    assert server.http.post("/mcp", headers=headers, content=body).json()["result"]["isError"] is False


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (CLIENT, message("initialize", 0, protocolVersion="2025-06-18")),
        (CLIENT | {"Mcp-Protocol-Version": "2025-06-18"}, message("tools/list", 0)),
    ],
)
def test_an_older_client_is_told_where_to_go(server, headers, body):
    response = server.http.post("/api/mcp", headers=headers, json=body)
    assert response.status_code == 400
    assert response.json() == {
        "jsonrpc": "2.0",
        "id": 0,
        "error": {
            "code": -32022,
            "message": "unsupported protocol version; this server speaks MCP 2026-07-28 only",
            "data": {"supported": ["2026-07-28"], "requested": "2025-06-18", "olderClients": "/mcp"},
        },
    }


@pytest.mark.parametrize(
    ("asked", "agreed"),
    [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("1999-01-01", "2025-11-25"),
        ([], "2025-11-25"),
    ],
)
def test_initialize_agrees_a_version_and_opens_no_session(server, asked, agreed):
    response = server.http.post("/mcp", headers=CLIENT, json=message("initialize", protocolVersion=asked))
    assert response.json()["result"]["protocolVersion"] == agreed
    assert "teapot@1.2" in response.json()["result"]["instructions"]
    assert "mcp-session-id" not in response.headers


def test_legacy_errors_keep_the_status_200(server):
    assert legacy(server, "ping")["result"] == {}
    assert legacy(server, "prompts/list")["error"]["code"] == -32601
    assert "sys__now" in legacy(server, "tools/call", name="sys_now")["error"]["message"]


@pytest.mark.parametrize("path", ["/mcp", "/api/mcp"])
def test_only_posts_of_requests_are_answered(server, path):
    for method in ("GET", "DELETE"):
        response = server.http.request(method, path)
        assert (response.status_code, response.headers["allow"]) == (405, "POST")
    response = server.http.post(path, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (response.status_code, response.content) == (202, b"")


@pytest.mark.parametrize("path", ["/mcp", "/v1/mcp/execute"])
def test_limits_are_named(server, path):
    large = server.http.post(path, content=b" " * (1024 * 1024 + 1))
    assert (large.status_code, "1,048,576 bytes" in large.text) == (413, True)
    for depth, refused in [(64, False), (65, True), (400_000, True)]:
        deep = server.http.post(path, content=b"[[]," + b"[" * (depth - 1) + b"]" * depth)
        assert ("64 levels" in deep.text) is refused


def test_answers_are_private_behind_a_key(teapot, tmp_path):
    (tmp_path / "config.yaml").write_text("apiKeys: [sk-kettle-0123456789]")
    with serving("--index", teapot, "--config", tmp_path / "config.yaml") as server:
        server.http.headers["x-api-key"] = "sk-kettle-0123456789"
        answers = [modern(server, method) for method in ("server/discover", "tools/list", "resources/list")]
        answers.append(modern(server, "resources/read", uri="sourcebook://docs/teapot/guides/ttl"))
    assert {answer["result"]["cacheScope"] for answer in answers} == {"private"}


def test_an_interim_response_is_not_held_back(server):
    body = json.dumps(message("ping")).encode()
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\nConnection: close\r\n\r\n".encode())
        with connection.makefile("rb") as replies:
            assert replies.readline() == b"HTTP/1.1 100 Continue\r\n"
            connection.sendall(body)
            assert replies.read().endswith(b'"result":{}}')
