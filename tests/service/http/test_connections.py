"""HTTP as clients really send it: with offers to upgrade, in pieces, or never finished."""

import http.client
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.processes import kill

BODY = b'{"tool_name": "sys__now"}'
START = b"POST /v1/mcp/execute HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n" % len(BODY)
H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"

IMPATIENT_SERVER = """
import asyncio, socket
from starlette.responses import Response
from sourcebook_service.http import protocol, server

async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        return await asyncio.Event().wait()
    while (await receive()).get("more_body"):
        pass
    await asyncio.sleep(0.8)
    await Response("late")(scope, receive, send)

protocol.STALL_SECONDS = 0.25
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
server.run(app, listener)
"""


@pytest.fixture(scope="module")
def impatient():
    with subprocess.Popen([sys.executable, "-c", IMPATIENT_SERVER], stdout=subprocess.PIPE) as process:
        yield "127.0.0.1", int(process.stdout.readline())
        kill(process)


@pytest.fixture
def client(own_server):
    with socket.create_connection(("127.0.0.1", own_server.http.base_url.port), 30) as client:
        yield client


def answer(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return response.read()


def test_an_offer_of_http2_does_not_lose_the_body(client):
    client.sendall(START + H2C + b"\r\n" + BODY)
    assert b"UTC:" in answer(client)
    client.sendall(START + H2C + b"Expect: 100-continue\r\n\r\n")
    assert b"100 Continue" in client.recv(100)
    client.sendall(BODY)
    assert b"UTC:" in answer(client)


def test_headers_without_end_are_cut_off(client):
    with pytest.raises(ConnectionError):
        client.sendall(START + b"Tea: %s\r\n" % (b"x" * 1000) * 50_000)


def test_what_is_not_http_is_refused(client):
    client.sendall(b"\x16\x03\x01 tea\r\n\r\n")
    assert b"not a valid HTTP" in answer(client)


@pytest.mark.parametrize("sent", [b"", START, START + b"\r\n{"])
def test_a_stalled_request_loses_its_connection(impatient, sent):
    with socket.create_connection(impatient, 30) as client, suppress(ConnectionError):
        client.sendall(sent)
        assert client.recv(100) == b""


def test_a_slow_answer_is_no_stall(impatient):
    with socket.create_connection(impatient, 30) as client:
        client.sendall(START + b"\r\n" + BODY)
        assert answer(client) == b"late"
