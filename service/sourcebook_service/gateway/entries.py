"""Reads the `--mcp-config` file, as Claude, Cursor, VS Code and oMLX write it.

No message here quotes a value from the file, since any of them may be a secret.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_service.settings.files import blaming, parse, read_bytes, text_of, yaml_of

BUILTIN_SERVERS = ("docs", "code", "config", "sys")
LINEAGE_VARIABLE = "SOURCEBOOK_GATEWAY_FILES"
TRANSPORTS = {"stdio": "stdio", "sse": "sse", "http": "streamable-http", "streamablehttp": "streamable-http"}

T = TypeVar("T")
Scalar = str | int | float | bool
Seconds = Annotated[float, msgspec.Meta(gt=0, le=10**9)]
REFERENCE = re.compile(
    r"\$\{(?:input:(?P<input>[\w.-]+)|(?:env[:.])?(?P<name>\w+|/)(?::-(?P<default>[^}]*))?)\}"
)
EDITOR_FOLDERS = (".vscode", ".cursor")


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """One server, with its variables expanded."""

    name: str
    transport: str
    command: str
    args: list[str]
    env: dict[str, str]
    lineage: dict[str, str]
    """A variable that tells a child which files the gateways above it have read."""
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
    servers: dict[str, dict[str, Any]] | None = None
    mcp_servers: dict[str, dict[str, Any]] | None = msgspec.field(name="mcpServers", default=None)
    default_timeout: Seconds = 30


class Variables:
    """The `${…}` forms of MCP clients' files."""

    def __init__(self, file: Path) -> None:
        folder = file.absolute().parent
        workspace = folder.parent if folder.name in EDITOR_FOLDERS else folder
        self.known = dict(os.environ) | {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        self.problem = ""
        """About a reference that had no value."""

    def expand(self, value: object) -> str:
        return REFERENCE.sub(self._value, str(value).lower() if isinstance(value, bool) else str(value))

    def expand_path(self, path: str) -> str:
        return os.path.expanduser(self.expand(path))

    def expand_values(self, values: Mapping[str, object]) -> dict[str, str]:
        return {key: self.expand(value) for key, value in values.items() if value is not None}

    def _value(self, reference: re.Match[str]) -> str:
        name, default = reference["name"], reference["default"]
        if reference["input"]:
            self.problem = f"only VS Code can ask for {reference[0]}. Use ${{env:NAME}} instead."
        elif default is not None:
            return self.known.get(name) or default
        elif name not in self.known:
            self.problem = f"the environment variable {name} is not set. Set it and restart."
        return self.known.get(name, "")


def read_entries(path: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    with blaming(path):
        lineage = _lineage(path)
        file = _convert(_read(path), _File, "")
        if file.servers is None and file.mcp_servers is None:
            raise SourcebookError('it has no "mcpServers" or "servers". Put the servers under one of them.')
        for given, fields in [*(file.mcp_servers or {}).items(), *(file.servers or {}).items()]:
            name = _prefix(given, entries)
            present = {key: value for key, value in fields.items() if value is not None}
            written = _convert(present, _Written, f"in the server {name}: ")
            entries[name] = _entry(name, written, file.default_timeout, Variables(path), lineage)
    return list(entries.values())


def _read(path: Path) -> object:
    data = read_bytes(path)
    if path.suffix.lower() in (".json", ".jsonc"):
        return parse(data, path.suffix)
    # As written, or the argument `3.10` would reach its program as `3.1`.
    return yaml_of(text_of(data), typed=False)


def _lineage(path: Path) -> dict[str, str]:
    above, own = os.environ.get(LINEAGE_VARIABLE, "").splitlines(), os.path.realpath(path)
    if own in above:
        raise SourcebookError("its entry for Sourcebook would start it again without end. Remove that entry.")
    return {LINEAGE_VARIABLE: "\n".join([*above, own])}


def _convert(value: object, shape: type[T], place: str) -> T:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise SourcebookError(f"{place}{error}.") from None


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


def _entry(
    name: str, written: _Written, default_timeout: float, variables: Variables, lineage: dict[str, str]
) -> Entry:
    env = variables.expand_values(written.env)
    variables.known |= env
    declared = (
        written.type or written.transport or ("http" if written.url and not written.command else "stdio")
    )
    transport = TRANSPORTS.get(re.sub("[-_]", "", declared.lower()), "unknown")
    command, url = variables.expand_path(written.command), variables.expand(written.url).strip()
    return Entry(
        name=name,
        transport=transport,
        command=command,
        args=[variables.expand(argument) for argument in written.args],
        env=env,
        lineage=lineage,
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
    has_target = command if transport == "stdio" else url.lower().startswith(("http://", "https://"))
    if not has_target:
        return 'it needs a "command" for stdio, or a "url" that starts with http:// or https://.'
    return ""
