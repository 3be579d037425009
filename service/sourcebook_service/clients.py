"""The settings that connect each MCP client to Sourcebook."""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

import msgspec
import tomlkit
from platformdirs import user_config_path, user_data_path

NAME = "sourcebook"
KEY_VARIABLE = "SOURCEBOOK_API_KEY"
KEY_PLACEHOLDER = "YOUR_KEY"


class Target(msgspec.Struct, frozen=True, kw_only=True):
    """The `/mcp` address of a running server, or else a command that starts one on stdio."""

    url: str = ""
    needs_key: bool = False
    command: Sequence[str] = ()
    windows: bool = False
    """Whether the client runs there."""


ClientSettings = dict[str, Any]


class Client(msgspec.Struct, frozen=True):
    title: str
    place: str
    """A sentence on where the snippet goes."""
    settings: Callable[[Target], ClientSettings]
    """What its file needs."""
    files: Sequence[str] = ()
    """Absolute, or from a project's folder. The first is made if none exists."""


def _claude_code(target: Target) -> ClientSettings:
    return _named("mcpServers", _typed(target, f"${{{KEY_VARIABLE}}}"))


def _claude_code_command(target: Target) -> str:
    quote = _powershell_word if target.windows else shlex.quote
    if not target.url:
        return f"claude mcp add --transport stdio {NAME} {' '.join(map(quote, ['--', *target.command]))}"
    key = f"$env:{KEY_VARIABLE}" if target.windows else f"${KEY_VARIABLE}"
    header = f' --header "Authorization: Bearer {key}"' if target.needs_key else ""
    return f"claude mcp add --transport http {NAME} {quote(target.url)}{header}"


def _powershell_word(word: str) -> str:
    """cmd reads it alike, unless it has a `$`, a `%` or a backtick. PowerShell would swallow a bare `--`."""
    if word != "--" and re.fullmatch(r"[\w\\/:.-]+", word):
        return word
    return '"' + re.sub('[`$"“”„]', r"`\g<0>", word) + '"'


def _claude_desktop(target: Target) -> ClientSettings:
    if not target.url:
        return _named("mcpServers", _launch(target.command))
    # Its file starts only local commands, and its own connectors call from the internet.
    # On Windows it cannot start an `npx.cmd` whose folder has a space.
    bridge = ["cmd", "/c"] * target.windows + ["npx", "-y", "mcp-remote", target.url]
    if urlsplit(target.url).scheme == "http":
        bridge.append("--allow-http")
    if not target.needs_key:
        return _named("mcpServers", _launch(bridge))
    # Some of its builds split arguments at spaces, so the header's value travels in a variable.
    launch = _launch([*bridge, "--header", "Authorization:${AUTH_HEADER}"])
    return _named("mcpServers", launch | {"env": {"AUTH_HEADER": f"Bearer {KEY_PLACEHOLDER}"}})


def _claude_desktop_files() -> list[str]:
    """Installed as a Windows package, it has a Roaming folder of its own, which hides the user's."""
    packaged = user_data_path().glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    folders = [*packaged, user_config_path("Claude", appauthor=False, roaming=True)]
    return [str(folder / "claude_desktop_config.json") for folder in folders]


def _cursor(target: Target) -> ClientSettings:
    server = _server(target, f"${{env:{KEY_VARIABLE}}}")
    return _named("mcpServers", server if target.url else {"type": "stdio"} | server)


def _vs_code(target: Target) -> ClientSettings:
    key = {
        "type": "promptString",
        "id": "sourcebook-key",
        "description": "Sourcebook API key",
        "password": True,
    }
    servers = _named("servers", _typed(target, "${input:sourcebook-key}"))
    return servers | {"inputs": [key]} if target.needs_key else servers


def _codex(target: Target) -> ClientSettings:
    server = {"url": target.url} if target.url else _launch(target.command)
    return _named(
        "mcp_servers", server | {"bearer_token_env_var": KEY_VARIABLE} if target.needs_key else server
    )


def _gemini(target: Target) -> ClientSettings:
    server = _server(target, f"${{{KEY_VARIABLE}}}")
    # Its `url` is the old SSE transport.
    return _named("mcpServers", {"httpUrl" if key == "url" else key: value for key, value in server.items()})


def _zed(target: Target) -> ClientSettings:
    return _named("context_servers", _server(target, KEY_PLACEHOLDER))


def _opencode(target: Target) -> ClientSettings:
    """In the shape of its first version, which the second reads too."""
    if not target.url:
        return _named("mcp", {"type": "local", "command": list(target.command)})
    return _named("mcp", {"type": "remote", "oauth": False} | _server(target, f"{{env:{KEY_VARIABLE}}}"))


def _omlx(target: Target) -> ClientSettings:
    transport = "streamable-http" if target.url else "stdio"
    return _named("servers", {"transport": transport} | _server(target, KEY_PLACEHOLDER))


def _launch(command: Sequence[str]) -> ClientSettings:
    return {"command": command[0], "args": list(command[1:])}


def _server(target: Target, key: str) -> ClientSettings:
    if not target.url:
        return _launch(target.command)
    return {"url": target.url} | ({"headers": {"Authorization": f"Bearer {key}"}} if target.needs_key else {})


def _typed(target: Target, key: str) -> ClientSettings:
    return {"type": "http" if target.url else "stdio"} | _server(target, key)


def _named(section: str, server: ClientSettings) -> ClientSettings:
    return {section: {NAME: server}}


CLIENTS = {
    "claude-code": Client("Claude Code", "Run this in your project's folder.", _claude_code, [".mcp.json"]),
    "claude-desktop": Client(
        "Claude Desktop",
        "Add this to claude_desktop_config.json (Settings, Developer, Edit Config) and restart Claude.",
        _claude_desktop,
        _claude_desktop_files(),
    ),
    "cursor": Client(
        "Cursor", "Add this to .cursor/mcp.json, or to ~/.cursor/mcp.json.", _cursor, [".cursor/mcp.json"]
    ),
    "vscode": Client("VS Code", "Add this to .vscode/mcp.json.", _vs_code, [".vscode/mcp.json"]),
    "codex": Client(
        "Codex",
        "Add this to .codex/config.toml in a project that Codex trusts, or to ~/.codex/config.toml.",
        _codex,
        [".codex/config.toml"],
    ),
    "gemini": Client(
        "Gemini CLI",
        "Add this to .gemini/settings.json, or to ~/.gemini/settings.json.",
        _gemini,
        [".gemini/settings.json"],
    ),
    "zed": Client(
        "Zed", "Add this to .zed/settings.json, or to Zed's own settings.", _zed, [".zed/settings.json"]
    ),
    "opencode": Client(
        "opencode", "Add this to opencode.json.", _opencode, ["opencode.json", "opencode.jsonc"]
    ),
    "omlx": Client("oMLX", "Add this to the file that oMLX's --mcp-config names.", _omlx),
}


class Snippet(msgspec.Struct, frozen=True):
    title: str
    instruction: str
    text: str


def snippet(client: str, target: Target) -> Snippet:
    """`client` is a key of `CLIENTS`."""
    chosen = CLIENTS[client]
    place = chosen.place
    if chosen.settings is _claude_code:
        text = _claude_code_command(target)
        place += " Use PowerShell." * (target.windows and bool(re.search("[$%`]", text)))
    elif chosen.settings is _codex:
        text = tomlkit.dumps(chosen.settings(target)).strip()
    else:
        text = json.dumps(chosen.settings(target), indent=2, ensure_ascii=False)
    return Snippet(chosen.title, place + key_advice(target, text), text)


def key_advice(target: Target, text: str) -> str:
    """A sentence with a space before it, or nothing."""
    if target.needs_key and KEY_PLACEHOLDER in text:
        return f" Replace {KEY_PLACEHOLDER} with your key."
    return f" Set {KEY_VARIABLE} to your key first." if target.needs_key and KEY_VARIABLE in text else ""
