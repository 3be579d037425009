"""JSON-RPC messages, and the two eras of MCP.

*Modern* requests carry their version in `params._meta`. *Legacy* clients open with `initialize`.
"""

from typing import Any

import msgspec

MODERN_VERSION = "2026-07-28"
LEGACY_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
STDIO_VERSIONS = (*LEGACY_VERSIONS, "2024-11-05")
"""The first revision had another HTTP transport, but the same stdio."""

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
LEGACY_RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: object, data: Json | None = None, *, status: int = 200) -> None:
        self.error = {"code": code, "message": str(message)} | ({"data": data} if data else {})
        self.status = status
        """What HTTP answers with."""

    def answer(self, message: object = None) -> Json:
        """The response to `message`. The schema has no null id, so an unreadable one is left out."""
        id = message.get("id") if isinstance(message, dict) else None
        return {"jsonrpc": "2.0"} | ({"id": id} if is_id(id) else {}) | {"error": self.error}


class RpcRequest(msgspec.Struct):
    id: int | str | None
    """None for a notification."""
    method: str
    params: Json
    meta: Json
    modern: bool
    legacy_version: str = LEGACY_VERSIONS[-1]
    """What an older client agreed to. One that does not say speaks the oldest."""

    def text(self, name: str) -> str:
        if isinstance(value := self.params.get(name), str):
            return value
        raise RpcError(INVALID_PARAMS, f"{self.method} needs params.{name}, a string.")

    def check_meta(self) -> None:
        if isinstance(self.meta.get(VERSION_KEY), str) and isinstance(self.meta.get(CAPABILITIES_KEY), dict):
            return
        needed = f'"{VERSION_KEY}": "{MODERN_VERSION}" and "{CAPABILITIES_KEY}": {{}}'
        raise RpcError(INVALID_PARAMS, f"params._meta needs {needed}.", status=400)

    def check_version(self, older_clients: str = "") -> None:
        if self.meta[VERSION_KEY] != MODERN_VERSION:
            raise unsupported_version(self.meta[VERSION_KEY], older_clients)


def is_id(value: object) -> bool:
    return type(value) in (int, str)


def read_request(message: object) -> RpcRequest:
    if isinstance(message, list):
        raise _invalid("batches are not supported. Send one message at a time.")
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise _invalid('a message is an object with "jsonrpc": "2.0".')
    method, params = message.get("method"), message.get("params")
    if not isinstance(method, str):
        raise _invalid('a message needs "method", a string.')
    if "id" in message and not is_id(message["id"]):
        raise _invalid('"id" must be a string or an integer.')
    if params is None:
        params = {}
    elif not isinstance(params, dict):
        raise _invalid('"params" must be an object.')
    if not isinstance(meta := params.get("_meta"), dict):
        meta = {}
    return RpcRequest(
        message.get("id"), method, params, meta, VERSION_KEY in meta or method == "server/discover"
    )


def unsupported_version(requested: str, older_clients: str = "") -> RpcError:
    """`older_clients` is the address that takes `initialize`, when this one does not."""
    data = {"supported": [MODERN_VERSION], "requested": requested}
    if older_clients:
        speaks, data = f"{MODERN_VERSION} only", data | {"olderClients": older_clients}
    else:
        speaks = f"{MODERN_VERSION}, and {', '.join(LEGACY_VERSIONS)} through initialize"
    message = f"unsupported protocol version; this server speaks MCP {speaks}"
    return RpcError(UNSUPPORTED_VERSION, message, data, status=400)


def _invalid(reason: str) -> RpcError:
    return RpcError(INVALID_REQUEST, reason, status=400)
