"""The settings that connect each MCP client to Sourcebook."""

import json
import shlex
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

import msgspec

NAME = "sourcebook"
KEY_VARIABLE = "SOURCEBOOK_API_KEY"
KEY_PLACEHOLDER = "YOUR_KEY"


class Target(msgspec.Struct, frozen=True, kw_only=True):
    """The `/mcp` address of a running server, or else a command that starts one on stdio."""

    url: str = ""
    needs_key: bool = False
    command: Sequence[str] = ()


class Client(msgspec.Struct, frozen=True):
    title: str
    place: str
    """A sentence on where the snippet goes."""
    write: Callable[[Target], str]


def _claude_code(target: Target) -> str:
    if not target.url:
        return f"claude mcp add --transport stdio {NAME} -- {shlex.join(target.command)}"
    header = f' --header "Authorization: Bearer ${KEY_VARIABLE}"' if target.needs_key else ""
    return f"claude mcp add --transport http {NAME} {shlex.quote(target.url)}{header}"


def _claude_desktop(target: Target) -> str:
    if not target.url:
        return _json("mcpServers", _launch(target.command))
    # Its file starts only local commands, and its own connectors call from the internet.
    bridge = ["npx", "-y", "mcp-remote", target.url]
    if urlsplit(target.url).scheme == "http":
        bridge.append("--allow-http")
    if not target.needs_key:
        return _json("mcpServers", _launch(bridge))
    # Some of its builds split arguments at spaces, so the header's value travels in a variable.
    launch = _launch([*bridge, "--header", "Authorization:${AUTH_HEADER}"])
    return _json("mcpServers", launch | {"env": {"AUTH_HEADER": f"Bearer {KEY_PLACEHOLDER}"}})


def _cursor(target: Target) -> str:
    if not target.url:
        return _json("mcpServers", {"type": "stdio"} | _launch(target.command))
    return _json("mcpServers", _remote(target, f"${{env:{KEY_VARIABLE}}}"))


def _vs_code(target: Target) -> str:
    if not target.url:
        return _json("servers", {"type": "stdio"} | _launch(target.command))
    key = {
        "type": "promptString",
        "id": "sourcebook-key",
        "description": "Sourcebook API key",
        "password": True,
    }
    server = {"type": "http"} | _remote(target, "${input:sourcebook-key}")
    return _json("servers", server, **{"inputs": [key]} if target.needs_key else {})


def _codex(target: Target) -> str:
    fields = {"url": target.url} if target.url else _launch(target.command)
    if target.needs_key:
        fields["bearer_token_env_var"] = KEY_VARIABLE
    # JSON's strings and lists of them are TOML too, as long as no surrogate pair is escaped.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "\n".join([f"[mcp_servers.{NAME}]", *lines])


def _omlx(target: Target) -> str:
    if not target.url:
        return _json("servers", {"transport": "stdio"} | _launch(target.command))
    return _json("servers", {"transport": "streamable-http"} | _remote(target, KEY_PLACEHOLDER))


def _launch(command: Sequence[str]) -> dict[str, Any]:
    return {"command": command[0], "args": command[1:]}


def _remote(target: Target, key: str) -> dict[str, Any]:
    return {"url": target.url} | ({"headers": {"Authorization": f"Bearer {key}"}} if target.needs_key else {})


def _json(section: str, server: dict[str, Any], **others: object) -> str:
    return json.dumps({section: {NAME: server}, **others}, indent=2, ensure_ascii=False)


CLIENTS = {
    "claude-code": Client("Claude Code", "Run this in your project's folder.", _claude_code),
    "claude-desktop": Client(
        "Claude Desktop",
        "Add this to claude_desktop_config.json (Settings, Developer, Edit Config) and restart Claude.",
        _claude_desktop,
    ),
    "cursor": Client("Cursor", "Add this to .cursor/mcp.json, or to ~/.cursor/mcp.json.", _cursor),
    "vscode": Client("VS Code", "Add this to .vscode/mcp.json.", _vs_code),
    "codex": Client("Codex", "Add this to ~/.codex/config.toml.", _codex),
    "omlx": Client("oMLX", "Add this to the file that oMLX's --mcp-config names.", _omlx),
}


class Snippet(msgspec.Struct, frozen=True):
    title: str
    instruction: str
    text: str


def snippet(client: str, target: Target) -> Snippet:
    """`client` is a key of `CLIENTS`."""
    chosen = CLIENTS[client]
    text, instruction = chosen.write(target), chosen.place
    if target.needs_key and KEY_PLACEHOLDER in text:
        instruction += f" Replace {KEY_PLACEHOLDER} with your key."
    elif target.needs_key and KEY_VARIABLE in text:
        instruction += f" Set {KEY_VARIABLE} to your key first."
    return Snippet(chosen.title, instruction, text)
