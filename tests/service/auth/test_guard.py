import base64
import time

import pytest
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Router
from starlette.testclient import TestClient

from sourcebook_service.auth import MAX_CALLERS, Guard, RateLimiter, sign_in
from sourcebook_service.auth.keys import COOKIE_SECONDS

KEYS = "apiKeys: [first-key, 'a:b c']\n"
PROXIED = "allowedHosts: [Docs.Example:443, '*.wiki.example']\n"
BROWSER = {"Accept": "text/html,*/*"}


def basic(credentials):
    return {"Authorization": f"Basic {base64.b64encode(credentials.encode()).decode()}"}


@pytest.fixture
def guarded(configured):
    """An in-process client of a guard mounted at /docs, whose connections seem to arrive at `address`."""

    def make(text, address="127.0.0.1:8080", **options):
        live = configured(text, **options)

        async def inside(scope, receive, send):
            request, response = Request(scope), PlainTextResponse("inside")
            sign_in(live.settings, request.query_params.get("key", ""), request, response)
            await response(scope, receive, send)

        client = TestClient(
            Router([Mount("/docs", Guard(inside, live))]), f"http://{address}", follow_redirects=False
        )
        client.live = live
        return client

    return make


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": "Bearer first-key"}, 200),
        ({"Authorization": "bearer  a:b c"}, 200),
        ({"X-Api-Key": "first-key"}, 200),
        ({"X-Api-Key": "first-key", "Authorization": "Bearer the-proxy's"}, 200),
        (basic("anyone:a:b c"), 200),
        ({}, 401),
        ({"Authorization": "Bearer first"}, 401),
        ({"Authorization": "Bearer first-key2"}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": "first-key"}, 401),
        ({"Authorization": b"Basic \xff="}, 401),
        (basic("first-key:"), 401),
        ({"Cookie": "sourcebook_key=first-key"}, 401),
    ],
)
def test_keys(guarded, headers, status):
    response = guarded(KEYS).post("/docs/mcp", headers=headers)
    assert response.status_code == status
    assert ("www-authenticate" in response.headers) == (status == 401)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 200) for path in ("/healthz", "/help/signin", "/help/static/a.css")),
        *((path, 302) for path in ("/", "/help", "/help/doc/a")),
        *(
            (path, 401)
            for path in ("/metrics", "/llms.txt", "/help/api/search", "/healthz/a", "/docs/healthz")
        ),
    ],
)
def test_what_a_browser_without_a_key_reaches(guarded, path, status):
    assert guarded(KEYS).get(f"/docs{path}", headers=BROWSER).status_code == status


def test_the_cookie_stands_for_a_key_until_either_ends(guarded, monkeypatch):
    client = guarded(KEYS)
    location = client.get("/docs/help/search?q=a", headers=BROWSER).headers["location"]
    assert location == "/docs/help/signin?next=%2Fdocs%2Fhelp%2Fsearch%3Fq%3Da"
    assert "set-cookie" not in client.post("/docs/help/signin?key=wrong").headers
    cookie = client.post("/docs/help/signin?key=first-key").headers["set-cookie"]
    assert (
        all(part in cookie for part in ("HttpOnly", "SameSite=strict", "Path=/docs"))
        and "first-key" not in cookie
    )
    headers = {"Cookie": cookie.partition(";")[0]}
    assert guarded(KEYS).get("/docs/help", headers=headers).status_code == 200
    assert guarded("apiKeys: [other]").get("/docs/help", headers=headers).status_code == 401
    extended = {"Cookie": headers["Cookie"].replace("=", "=9")}
    assert guarded(KEYS).get("/docs/help", headers=extended).status_code == 401
    later = time.time() + COOKIE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert guarded(KEYS).get("/docs/help", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("text", "loopback", "host", "origin", "refused_for"),
    [
        ("{}", True, "localhost:8080", "http://localhost:8080", None),
        ("{}", True, "[::1]:8080", "http://[::1]:8080", None),
        ("{}", True, "127.0.0.1:8080", "http://localhost:8080", None),
        ("{}", True, "localhost:8080", "http://localhost:3000", "allowedOrigins"),
        ("allowedHosts: [localhost]", True, "localhost:8080", "http://localhost:3000", "allowedOrigins"),
        ("{}", True, "localhost:8080", "https://other.example", "allowedOrigins"),
        ("{}", True, "localhost:8080", "null", "allowedOrigins"),
        ("{}", True, "rebound.example:8080", None, "allowedHosts"),
        ("{}", True, "localhost.rebound.example", None, "allowedHosts"),
        ("{}", True, "rebound.example:8080", "http://rebound.example:8080", "allowedHosts"),
        ("{}", None, "rebound.example:8080", None, "allowedHosts"),
        ("{}", False, "box.example:8080", None, None),
        ("{}", False, "192.0.2.1:8080", "http://192.0.2.1:8080", None),
        ("{}", False, "192.0.2.1:8080", "http://192.0.2.2:8080", "allowedOrigins"),
        ("{}", False, "box.example", "https://box.example", None),
        ("{}", False, "rebound.example:8080", "http://rebound.example:8080", "allowedHosts"),
        (KEYS, False, "box.example:8080", "http://box.example:8080", None),
        (KEYS, False, "box.example:8080", "http://other.example:8080", "allowedOrigins"),
        (PROXIED, True, "docs.example", "https://docs.example", None),
        (PROXIED, True, "docs.example", "http://docs.example:8443", None),
        (PROXIED, True, "127.0.0.1:8080", "https://docs.example", None),
        (PROXIED, True, "a.wiki.example", "http://a.wiki.example", None),
        (PROXIED, True, "a.wiki.example", "http://b.wiki.example", "allowedOrigins"),
        (PROXIED, True, "notwiki.example", None, "allowedHosts"),
        ("allowedHosts: ['*']", True, "a.example", "http://b.example", "allowedOrigins"),
        ("allowedOrigins: ['*']", True, "localhost", "http://b.example", None),
    ],
)
def test_hosts_and_origins(guarded, text, loopback, host, origin, refused_for):
    headers = {"Host": host, "X-Api-Key": "first-key"} | ({"Origin": origin} if origin else {})
    response = guarded(text, loopback=loopback, public=True).post("/docs/mcp", headers=headers)
    assert response.status_code == (403 if refused_for else 200)
    assert (refused_for or "inside") in response.text


def test_a_host_application_s_public_address(guarded):
    ask = "helpagent: {url: http://localhost/v1}\n"
    assert guarded("{}", "192.0.2.1", loopback=None).get("/docs/", headers={"Host": "a.example"}).is_success
    assert guarded(ask, loopback=None).get("/docs/").is_success
    assert "Set apiKeys" in guarded(ask, "192.0.2.1", loopback=None).get("/docs/").text
    forwarded = {"X-Forwarded-For": "192.0.2.7"}
    assert guarded(PROXIED, loopback=None).get("/docs/", headers=forwarded).is_success
    assert "Set apiKeys" in guarded(ask, loopback=None).get("/docs/", headers=forwarded).text


def test_cors(guarded):
    client = guarded(KEYS + "allowedOrigins: ['https://App.example:443/']")
    origin = {"Origin": "https://app.example"}
    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,mcp-name",
    }
    preflight = client.options("/docs/mcp", headers=origin | asked)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (
        204,
        "authorization,mcp-name",
    )
    for response in (
        preflight,
        client.post("/docs/mcp", headers=origin),
        client.get("/docs/healthz", headers=origin),
    ):
        assert response.headers["access-control-allow-origin"] == "https://app.example"
        assert response.headers["vary"] == "Origin"
    foreign = client.options("/docs/mcp", headers={"Origin": "https://other.example"} | asked)
    assert foreign.status_code == 403 and "access-control-allow-origin" not in foreign.headers


def test_disabling_help_takes_effect_on_reload(guarded):
    client = guarded("{}")
    paths = ["/mcp", "/mcp/", "/api/mcp", "/v1/mcp/tools", "/llms.txt", "/llms/a.md", "/help/api/search"]
    assert {client.get(f"/docs{path}").status_code for path in paths} == {200}
    client.live.path.write_text("helpagent: {disable: true}")
    client.live.refresh()
    assert {client.get(f"/docs{path}").status_code for path in paths} == {404}
    assert client.get("/docs/help").headers["location"] == "/docs/"
    assert all(client.get(f"/docs{path}").is_success for path in ("/", "/healthz", "/metrics"))


def test_the_rate_limit_counts_by_key_and_else_by_address(guarded):
    client = guarded(KEYS + "rateLimit: 1")

    def statuses(*keys):
        return [client.get("/docs/mcp", headers={"X-Api-Key": key}).status_code for key in keys]

    assert statuses("first-key", "first-key", "a:b c", "guess", "another") == [200, 429, 200, 401, 429]
    assert 0 < int(client.get("/docs/mcp").headers["retry-after"]) <= 60
    assert client.get("/docs/healthz").is_success


def test_an_allowance_returns_evenly_and_old_callers_are_forgotten():
    limiter = RateLimiter()
    assert [limiter.admit("a", 2, now) for now in (0, 0, 15, 30, 30)] == [0, 0, 15, 0, 30]
    for caller in range(MAX_CALLERS):
        limiter.admit(caller, 2, 30)
    assert limiter.admit("a", 2, 30) == 0
