"""Generated requests for every route, and generated arguments for every tool."""

import json
import re
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_service import web
from sourcebook_service.http import rest
from sourcebook_service.mcp import http as mcp_http
from sourcebook_service.service import Service
from tests.service.mcp.teapot import CALLS, FILES, META, message
from tests.support import PROTOCOL, serving, sourcebook, tool_request

MESSAGE_PATHS = ["/mcp", "/mcp/", "/api/mcp", "/v1/mcp/execute"]
QUERY_NAMES = [
    *("q", "project", "path", "id", "offset", "name", "next", "piece", "folder", "category"),
    *("client", "arguments", "pattern", "glob"),
]
METHODS = [
    *("initialize", "ping", "server/discover", "tools/list", "tools/call", "notifications/cancelled"),
    *("resources/list", "resources/templates/list", "resources/read"),
]
HEADERS = [
    *("Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name", "Accept", "Content-Type", "Origin", "Host"),
    *("Authorization", "x-api-key", "Cookie", "Range", "If-None-Match", "X-Forwarded-For"),
]
FRAGMENTS = [
    *"\"'\\/.*?[](){}|^$+-,:#@%~ \n\0",
    *(
        "..",
        "**",
        "{a,b}",
        "(?i)",
        "(?=",
        "\\1",
        "\\C",
        "{999}",
        "\\p{L}",
        "\\b",
        "é",
        "İ",
        "代理",
        "🍵",
        "\ud800",
    ),
    *("teapot", "teapot@dev", "guides/ttl", "teapot/brew.py", "ttl", "steep", "docs", "UTC", "Asia/", "null"),
    *(
        "sourcebook://docs/",
        "=?base64?",
        "?=",
        "Bearer ",
        "Basic ",
        "http://",
        "localhost",
        "bytes=",
        "1",
        "9" * 30,
    ),
]

phrases = st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join)
words = st.sampled_from(FRAGMENTS) | phrases
texts = (
    words | st.text(max_size=20) | st.builds(lambda text, n: text * n, phrases, st.sampled_from([40, 900]))
)
numbers = st.integers(-2, 5) | st.integers() | st.floats()
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(phrases, inner, max_size=3),
    max_leaves=5,
)
params = st.fixed_dictionaries(
    {},
    optional={
        "_meta": st.just(META) | st.dictionaries(st.sampled_from(list(META)), values) | values,
        "name": st.sampled_from(list(CALLS)) | values,
        **dict.fromkeys(["arguments", "cursor", "uri", "protocolVersion", "requestId"], values),
    },
)
envelopes = st.builds(lambda method, params: message(method, **params), st.sampled_from(METHODS), params)
damage = st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params"]), values, max_size=1)
executions = st.fixed_dictionaries({"tool_name": st.sampled_from(list(CALLS)) | values, "arguments": values})
bodies = st.one_of(envelopes, st.builds(dict.__or__, envelopes, damage), executions, values)
payloads = bodies.map(lambda body: json.dumps(body).encode()) | st.binary(max_size=30)
header_values = phrases.map(lambda text: text.encode(errors="replace").translate(None, b"\n\0").strip())


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def server(bundle):
    with serving("--index", bundle) as server:
        yield server
        assert "Traceback" not in server.log, server.log[server.log.find("Traceback") - 200 :][:4000]


@pytest.fixture
def examples(request):
    """Settings for a number of examples, or forty times that under --long."""
    return lambda count: settings(max_examples=count * (40 if request.config.getoption("--long") else 1))


def check(response):
    not_configured = response.status_code == 503 and "MCP not configured" in response.text
    assert response.status_code < 500 or not_configured, response.text
    assert "failed unexpectedly" not in response.text and '"code":-32603' not in response.text


def test_messages(server, examples):
    @examples(150)
    @given(st.sampled_from(MESSAGE_PATHS), bodies, st.booleans())
    def send(path, body, with_headers):
        method = body.get("method") if isinstance(body, dict) else None
        headers = {"Mcp-Protocol-Version": PROTOCOL, "Mcp-Method": method if method in METHODS else "ping"}
        check(server.http.post(path, content=json.dumps(body), headers=headers if with_headers else {}))

    send()


def test_every_route(server, bundle, examples):
    service = Service([bundle])
    routes = [route for area in (mcp_http, rest, web) for route in area.routes(service)]
    paths = [route.path for route in routes] + ["/healthz", "/metrics", "/{unknown}"]

    @examples(400)
    @given(
        st.just("GET") | st.sampled_from(["POST", "POST", "HEAD", "OPTIONS", "DELETE"]),
        st.sampled_from(paths),
        words,
        st.dictionaries(st.sampled_from(QUERY_NAMES), words, max_size=3),
        st.just({}) | st.dictionaries(st.sampled_from(HEADERS), header_values, max_size=2),
        payloads,
    )
    def send(method, path, parameter, query, headers, payload):
        path = re.sub("{.*?}", quote(parameter, errors="surrogatepass"), path)
        url = f"{server.url}{path}?{urlencode(query, errors='surrogatepass')}"
        check(server.http.request(method, url, headers=headers, content=payload))

    send()


@pytest.mark.parametrize("tool", CALLS)
def test_arguments(server, examples, tool):
    listed = {entry["name"]: entry for entry in server.http.get("/v1/mcp/tools").json()["tools"]}
    typed = {"string": texts, "integer": st.integers(-1, 4) | st.integers(), "boolean": st.booleans()}
    fields = {name: typed[field["type"]] for name, field in listed[tool]["parameters"]["properties"].items()}
    mistyped = st.dictionaries(st.sampled_from([*fields, "project"]), values, max_size=1)

    @examples(25)
    @given(st.fixed_dictionaries({}, optional=fields), st.just({}) | mistyped)
    def call(arguments, mistakes):
        headers, body = tool_request(tool, CALLS[tool][0] | arguments | mistakes)
        check(server.http.post("/api/mcp", headers=headers, content=json.dumps(body)))

    call()


def test_stdio(bundle, examples):
    lines = []

    @examples(100)
    @given(bodies)
    def collect(body):
        lines.append(json.dumps(body))

    collect()
    sent = "\n".join([*lines, json.dumps(message("ping", "last"))])
    output = sourcebook("serve", "--stdio", "--index", bundle, input=sent).stdout
    answers = [json.loads(line) for line in output.split("\n")[:-1]]
    assert len(answers) == len(lines) + 1
    assert {"jsonrpc": "2.0", "id": "last", "result": {}} in answers
    assert "failed unexpectedly" not in output
