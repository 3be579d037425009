"""The peer of bench_mcp: the official SDK at its fastest, its low-level server with stateless JSON.

Takes nothing for stdio, or a listening socket's descriptor and a tantivy index of sections.
"""

import socket
import sys
from datetime import UTC, datetime

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool


async def list_tools(context, params):
    return ListToolsResult(tools=[Tool(name="sys__now", input_schema={"type": "object"})])


async def call_tool(context, params):
    text = datetime.now(UTC).isoformat() if params.name == "sys__now" else search(params.arguments["query"])
    return CallToolResult(content=[TextContent(text=text)])


def search(words):
    hits = enumerate(sections.excerpts(words), 1)
    return "\n".join(f"{rank}. {label.decode()}\n{excerpt}" for rank, (label, excerpt) in hits)


async def serve_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


server = Server("peer", on_list_tools=list_tools, on_call_tool=call_tool)
if len(sys.argv) == 1:
    anyio.run(serve_stdio)
else:
    import uvicorn
    from tantivy_sections import Sections

    sections = Sections(sys.argv[2])
    app = server.streamable_http_app(json_response=True, stateless_http=True)
    settings = uvicorn.Config(app, log_level="warning", access_log=False)
    uvicorn.Server(settings).run([socket.socket(fileno=int(sys.argv[1]))])
