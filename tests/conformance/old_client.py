"""Runs on the Python SDK 1.x. Takes a URL or a command, and tools' arguments; prints the answers."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(target, calls):
    if isinstance(target, str):
        transport = streamable_http_client(target)
    else:
        transport = stdio_client(StdioServerParameters(command=target[0], args=target[1:]))
    answers = {}
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        for tool in (await session.list_tools()).tools:
            answers[tool.name] = (await session.call_tool(tool.name, calls[tool.name])).content[0].text
        for resource in (await session.list_resources()).resources:
            answers[resource.name] = (await session.read_resource(resource.uri)).contents[0].text
    print(json.dumps(answers))


asyncio.run(main(*map(json.loads, sys.argv[1:])))
