"""The official SDK's server: on stdio, or with both HTTP transports on the given port, which it prints."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations
from starlette.responses import Response

server = MCPServer("sdk", log_level="ERROR")
seen_headers = set()


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
def headers() -> str:
    return repr(seen_headers)


streamable, sse = server.streamable_http_app(), server.sse_app()


async def app(scope, receive, send):
    seen_headers.update(scope.get("headers", ()))
    path = scope.get("path", "/mcp")
    chosen = Response(status_code=401) if path == "/locked" else streamable if path == "/mcp" else sse
    if (path, scope.get("method")) == ("/sse", "POST"):
        chosen = Response(status_code=405)
    await chosen(scope, receive, send)


if len(sys.argv) > 1:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
else:
    server.run()
