"""The gateway in front of real servers, called as oMLX's documentation calls it."""

import json
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.conformance.peers import FOLDER, HERE, OLD_PYTHON, output_of
from tests.service.gateway.test_gateway import execute, reaches, write_servers
from tests.service.mcp.teapot import legacy
from tests.support import eventually, serving, write_tree

NOTES = "# Meeting Notes\n\nTopics discussed: ..."
CURL_READ = """curl http://localhost:8000/v1/mcp/execute \\
  -H "Content-Type: application/json" \\
  -d '{
    "tool_name": "filesystem__read_file",
    "arguments": {
      "path": "/home/user/notes.txt"
    }
  }'"""


def curl(command, server, home):
    port = server.url.rpartition(":")[2]
    return json.loads(output_of("sh", "-c", command.replace("8000", port).replace("/home/user", str(home))))


def test_the_filesystem_server(tmp_path):
    home = write_tree(tmp_path / "user", {"notes.txt": NOTES, "projects/tea.png": b"\x89PNG"})
    arguments = ["-y", "@modelcontextprotocol/server-filesystem", str(home)]
    servers = write_servers(tmp_path, filesystem={"command": "npx", "args": arguments, "cwd": str(FOLDER)})
    with serving("--mcp-config", servers) as server:
        assert curl(CURL_READ, server, home) == {
            "tool_name": "filesystem__read_file",
            "content": NOTES,
            "is_error": False,
            "error_message": None,
        }
        listed = curl("curl http://localhost:8000/v1/mcp/tools", server, home)
        tools = {tool["name"]: tool for tool in listed["tools"]}
        assert listed["count"] == len(tools)
        assert tools["filesystem__read_file"]["server"] == "filesystem"
        assert tools["filesystem__read_file"]["parameters"]["required"] == ["path"]
        assert "tea.png" in execute(server, "filesystem__list_directory", path=f"{home}/projects")["content"]
        assert "ENOENT" in execute(server, "filesystem__read_file", path=f"{home}/none")["error_message"]
        picture = execute(server, "filesystem__read_media_file", path=f"{home}/projects/tea.png")
        assert picture["content"][0]["type"] == "image"
        on_mcp = {tool["name"] for tool in legacy(server, "tools/list")["result"]["tools"]}
        assert "filesystem__read_file" in on_mcp and "filesystem__write_file" in tools.keys() - on_mcp


def test_without_a_gateway(server, tmp_path):
    assert curl(CURL_READ, server, tmp_path) == {
        "detail": "MCP not configured. Start server with --mcp-config"
    }


@contextmanager
def old_server(transport, port):
    with subprocess.Popen([OLD_PYTHON, HERE / "old_server.py", transport, str(port)]) as process:
        try:
            yield
        finally:
            process.kill()


def adds(server):
    return eventually(lambda: execute(server, "old__add", a=40, b=2)["content"] == "42", 60)


def test_a_legacy_child(tmp_path):
    entry = {"command": str(OLD_PYTHON), "args": [str(HERE / "old_server.py"), "stdio", "0"]}
    with serving("--mcp-config", write_servers(tmp_path, old=entry)) as server:
        assert adds(server)


@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "/mcp"), ("sse", "/sse")])
def test_a_legacy_remote_that_loses_its_sessions(tmp_path, transport, path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with serving(
        "--mcp-config", write_servers(tmp_path, old={"url": f"http://127.0.0.1:{port}{path}"})
    ) as server:
        reaches(server, "old", "error")
        for _ in range(2):
            with old_server(transport, port):
                assert adds(server)
