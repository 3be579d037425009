"""Real clients at their defaults."""

import json

import pytest

from tests.conformance.peers import HERE, OLD_PYTHON, output_of
from tests.service.mcp.teapot import CALLS, FILES
from tests.support import SOURCEBOOK, serving, sourcebook

ARGUMENTS = json.dumps({name: arguments for name, (arguments, _) in CALLS.items()})
SDKS = {
    "Python 1": [OLD_PYTHON, HERE / "old_client.py"],
    "TypeScript 1": ["node", "client.mjs", '"1"'],
    "TypeScript 2": ["node", "client.mjs", '"2"'],
    "TypeScript 2, auto": ["node", "client.mjs", '"2, auto"'],
}


@pytest.fixture(params=["http", "stdio"])
def target(request, server, teapot):
    return (
        f"{server.url}/mcp"
        if request.param == "http"
        else [SOURCEBOOK, "serve", "--stdio", f"--index={teapot}"]
    )


def check_everything(sdk, target):
    answers = json.loads(output_of(*SDKS[sdk], json.dumps(target), ARGUMENTS))
    for name, (_, expected) in CALLS.items():
        assert expected in answers[name] and not answers[name].startswith("Error:")
    assert answers["thé vert (1)"] == FILES["docs/thé vert (1).md"]


@pytest.mark.parametrize("sdk", SDKS)
def test_an_sdk_calls_every_tool_and_reads_every_resource(sdk, target):
    check_everything(sdk, target)


@pytest.mark.parametrize("era", [[], ["--protocol-era", "modern"]], ids=["default", "modern"])
def test_the_inspector(target, era, tmp_path):
    flags = ["--url", target] if isinstance(target, str) else target[3:]
    settings = json.loads(sourcebook("connect", "cursor", *flags).stdout)
    settings["mcpServers"]["sourcebook"].setdefault("type", "http")
    (tmp_path / "mcp.json").write_text(json.dumps(settings))
    inspect = ["mcp-inspector", "--cli", "--config", tmp_path / "mcp.json", "--server", "sourcebook", *era]
    tools = json.loads(output_of(*inspect, "--method", "tools/list"))["tools"]
    assert {tool["name"] for tool in tools} == CALLS.keys()
    call = ["--method", "tools/call", "--tool-name", "docs__search_docs", "--tool-arg", "query=ttl"]
    assert "guides/ttl" in json.loads(output_of(*inspect, *call))["content"][0]["text"]


def test_claude_desktop_s_bridge_with_a_key(teapot, tmp_path):
    (tmp_path / "config.yaml").write_text("apiKeys: [sk-kettle-0123456789]")
    with serving("--index", teapot, "--config", tmp_path / "config.yaml") as server:
        printed = sourcebook("connect", "claude-desktop", "--url", server.url, "--key").stdout
        entry = json.loads(printed.replace("YOUR_KEY", "sk-kettle-0123456789"))["mcpServers"]["sourcebook"]
        variables = entry["env"] | {"MCP_REMOTE_CONFIG_DIR": tmp_path}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        check_everything("TypeScript 1", ["env", *assignments, entry["command"], *entry["args"]])
