"""What `/v1/mcp/servers` says about one server."""

from typing import Literal

import msgspec

State = Literal["disconnected", "connecting", "connected", "error"]


class ServerStatus(msgspec.Struct, frozen=True):
    name: str
    state: State
    transport: str
    tools_count: int
    error: str | None = None
