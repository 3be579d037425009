"""Reads the `--mcp-config` file, as Claude, Cursor, VS Code and oMLX write it.

No message here quotes a value from the file, since any of them may be a secret.
"""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sourcebook_indexer.errors import SourcebookError, quoted
from sourcebook_service.gateway.variables import Variables

BUILTIN_SERVERS = ("docs", "code", "config", "sys")
MAX_FILE_BYTES = 1024 * 1024
TRANSPORTS = {"stdio": "stdio", "sse": "sse", "http": "streamable-http", "streamablehttp": "streamable-http"}

Scalar = str | int | float | bool
Seconds = Annotated[float, msgspec.Meta(gt=0, le=10**9)]


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """One server, with its variables expanded."""

    name: str
    transport: str
    command: str
    args: list[str]
    env: dict[str, str]
    cwd: str | None
    url: str
    headers: dict[str, str]
    timeout: float
    enabled: bool
    allow_writes: bool
    problem: str
    """Why it cannot be started, which is no reason to refuse the other servers."""


class _Written(msgspec.Struct, rename="camel"):
    type: str = ""
    transport: str = ""
    command: str = ""
    args: list[Scalar] = []
    env: dict[str, Scalar | None] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, Scalar | None] = {}
    timeout: Seconds | None = None
    enabled: bool = True
    disabled: bool = False
    allow_writes: bool = False


class _File(msgspec.Struct):
    servers: dict[Any, dict[str, Any]] | None = None
    mcp_servers: dict[Any, dict[str, Any]] | None = msgspec.field(name="mcpServers", default=None)
    default_timeout: Seconds = 30


def read_entries(path: Path) -> list[Entry]:
    try:
        file = msgspec.convert(_parse(path), _File, strict=False)
        if file.servers is None and file.mcp_servers is None:
            raise SourcebookError('it has no "mcpServers" or "servers". Put the servers under one of them.')
        entries: dict[str, Entry] = {}
        for given, fields in [*(file.mcp_servers or {}).items(), *(file.servers or {}).items()]:
            name = _prefix(str(given), entries)
            entries[name] = _entry(name, fields, file.default_timeout, path)
    except (SourcebookError, msgspec.ValidationError) as error:
        raise SourcebookError(f"cannot use {path}: {error}") from None
    return list(entries.values())


def _parse(path: Path) -> object:
    import json5
    import yaml

    from sourcebook_indexer.text import decode

    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise SourcebookError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        text = decode(data)
        is_json = path.suffix not in (".yaml", ".yml") and text.lstrip().startswith(("{", "/"))
        return json5.loads(text) if is_json else yaml.safe_load(text)
    except OSError as error:
        raise SourcebookError(f"{error.strerror}.") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        lines = re.findall(r"(?:^<string>:|, line )(\d+)", str(error))
        raise SourcebookError(
            f"it is not JSON or YAML.{f' See line {lines[-1]}.' if lines else ''}"
        ) from None


def _prefix(given: str, taken: dict[str, Entry]) -> str:
    """A name that is valid in a tool's, and that never holds the `__` which ends it there."""
    name = re.sub(r"[^A-Za-z0-9.-]+", "_", given).strip("_")
    if name in BUILTIN_SERVERS:
        fault = f"is taken by built-in tools ({', '.join(BUILTIN_SERVERS)})"
    elif name in taken:
        fault = f"gives the prefix {name}__, as another server's does"
    elif not name:
        fault = "has no ASCII letter or digit to start its tools' names with"
    else:
        return name
    raise SourcebookError(f"the server name {quoted(given)} {fault}. Rename it.")


def _entry(name: str, fields: dict[str, Any], default_timeout: float, path: Path) -> Entry:
    try:
        present = {key: value for key, value in fields.items() if value is not None}
        written = msgspec.convert(present, _Written, strict=False)
    except msgspec.ValidationError as error:
        raise SourcebookError(f"in the server {name}: {error}.") from None
    variables = Variables(path)
    env = variables.expand_values(written.env)
    variables.known |= env
    declared = written.type or written.transport or ("stdio" if written.command else "http")
    transport = TRANSPORTS.get(re.sub("[-_]", "", declared.lower()), "unknown")
    command, url = variables.expand_path(written.command), variables.expand(written.url).strip()
    return Entry(
        name=name,
        transport=transport,
        command=command,
        args=[variables.expand(argument) for argument in written.args],
        env=env,
        cwd=variables.expand_path(written.cwd) or None,
        url=url,
        headers={key: value.strip() for key, value in variables.expand_values(written.headers).items()},
        timeout=written.timeout or default_timeout,
        enabled=written.enabled and not written.disabled,
        allow_writes=written.allow_writes,
        problem=variables.problem or _problem(transport, command, url),
    )


def _problem(transport: str, command: str, url: str) -> str:
    if transport == "unknown":
        return "its type is not supported. Use stdio, http or sse."
    if not command if transport == "stdio" else not url.lower().startswith(("http://", "https://")):
        return 'it needs a "command" for stdio, or a "url" that starts with http:// or https://.'
    return ""
