"""Runs on the Python SDK 1.x, whose HTTP server keeps sessions. Takes a transport and a port."""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("old", port=int(sys.argv[2]), log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


server.run(sys.argv[1])
