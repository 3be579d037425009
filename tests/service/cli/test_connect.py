import json
import shlex
import subprocess
import sys
import tomllib

import pytest

from sourcebook_service.clients import CLIENTS, Target, snippet
from tests.service.mcp.teapot import message
from tests.support import sourcebook, write_tree

URL = "http://tea.example:8080/mcp"


def server_of(client, text):
    if client == "codex":
        return tomllib.loads(text)["mcp_servers"]["sourcebook"]
    return json.loads(text)["servers" if client in ("vscode", "omlx") else "mcpServers"]["sourcebook"]


def command_of(client, text):
    if client == "claude-code":
        words = shlex.split(text)
        assert words[:7] == ["claude", "mcp", "add", "--transport", "stdio", "sourcebook", "--"]
        return words[7:]
    server = server_of(client, text)
    return [server["command"], *server["args"]]


def instructions_from(*arguments, **options):
    """Starts the printed command as a client does: elsewhere, with nothing in its environment."""
    command = command_of("cursor", sourcebook("connect", "cursor", *arguments, **options).stdout)
    answer = subprocess.check_output(
        command, input=json.dumps(message("initialize")), text=True, cwd="/", env={}
    )
    return json.loads(answer)["result"]["instructions"]


@pytest.mark.parametrize("client", CLIENTS)
def test_any_path_survives_each_client_s_syntax(client):
    command = ["/opt/my tools/sourcebook", "serve", "--index", 'C:\\thé 🍵\\"it\'s" $HOME']
    assert command_of(client, snippet(client, Target(command=command)).text) == command


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("cursor", {"url": URL, "headers": {"Authorization": "Bearer ${env:SOURCEBOOK_API_KEY}"}}),
        (
            "vscode",
            {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${input:sourcebook-key}"}},
        ),
        ("codex", {"url": URL, "bearer_token_env_var": "SOURCEBOOK_API_KEY"}),
        (
            "omlx",
            {"transport": "streamable-http", "url": URL, "headers": {"Authorization": "Bearer YOUR_KEY"}},
        ),
    ],
)
def test_a_running_server_with_a_key(client, expected):
    assert server_of(client, snippet(client, Target(url=URL, needs_key=True)).text) == expected


@pytest.mark.parametrize("given", ["http://tea.example:8080", f"{URL}/", "http://tea.example:8080/api/mcp"])
def test_a_url_leads_to_the_route_that_every_client_can_use(given):
    done = sourcebook("connect", "Claude Code", "--url", given)
    assert done.stdout == f"claude mcp add --transport http sourcebook {URL}\n"


def test_the_printed_command_works_from_anywhere(make_bundle):
    bundle = make_bundle({"README.md": "# Tea"}, version="3")
    assert "teapot@3" in instructions_from("--index", bundle.name, cwd=bundle.parent)


def test_dependencies_are_pinned_at_their_installed_versions(tmp_path):
    packages = f".venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    files = {
        "pyproject.toml": '[project]\nname = "cafe"\ndependencies = ["kettle>=1"]',
        f"{packages}/kettle.py": "def boil(): ...",
        f"{packages}/kettle-1.4.dist-info/METADATA": "Metadata-Version: 2.1\nName: kettle\nVersion: 1.4\n",
        f"{packages}/kettle-1.4.dist-info/RECORD": "kettle.py,,\n",
    }
    here = {
        "cwd": write_tree(tmp_path, files),
        "env": {"SOURCEBOOK_HOME": str(tmp_path / "home"), "VIRTUAL_ENV": ""},
    }
    assert "`sourcebook index --deps .`" in sourcebook("connect", "codex", "--deps", status=2, **here).stderr
    sourcebook("index", "--deps", ".", **here)
    sourcebook("index", "python:kettle", "--version", "2.0", **here)
    assert "source code of kettle@1.4. " in instructions_from("--deps", **here)
    assert "kettle@2.0, kettle@1.4" in instructions_from(**here)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["claude"], "claude-code, claude-desktop"),
        (["codex", "--url", "localhost:8080"], "http://127.0.0.1:8080/mcp"),
        (["codex", "--url", URL, "--index", "tea"], "the running server decides"),
        (["codex", "--key"], "--key goes with --url"),
        (["codex", "--index", "nowhere"], "no bundle"),
    ],
)
def test_mistakes_are_explained(arguments, named):
    done = sourcebook("connect", *arguments, status=2)
    assert (done.stdout, named in done.stderr) == ("", True)
