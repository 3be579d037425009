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
    query = index.parse_query(words, ["heading", "body"])
    snippets = tantivy.SnippetGenerator.create(searcher, query, index.schema, "body")
    hits = (searcher.doc(address) for _, address in searcher.search(query, 5, count=False).hits)
    return "\n".join(
        f"{rank}. {hit['id'][0]} — {hit['heading'][0]}\n   {snippets.snippet_from_doc(hit).fragment()}"
        for rank, hit in enumerate(hits, 1)
    )


async def serve_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


server = Server("peer", on_list_tools=list_tools, on_call_tool=call_tool)
if len(sys.argv) == 1:
    anyio.run(serve_stdio)
else:
    import tantivy
    import uvicorn

    index = tantivy.Index.open(sys.argv[2])
    searcher = index.searcher()
    app = server.streamable_http_app(json_response=True, stateless_http=True)
    settings = uvicorn.Config(app, log_level="warning", access_log=False)
    uvicorn.Server(settings).run([socket.socket(fileno=int(sys.argv[1]))])
