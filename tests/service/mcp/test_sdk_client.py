import pytest
from mcp import Client, StdioServerParameters

from tests.service.mcp.teapot import CALLS, FILES
from tests.support import PROTOCOL, SOURCEBOOK


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("where", "mode", "version"),
    [
        ("/api/mcp", "auto", PROTOCOL),
        ("/mcp", "auto", PROTOCOL),
        ("/mcp", "legacy", "2025-11-25"),
        ("stdio", "auto", PROTOCOL),
        ("stdio", "legacy", "2025-11-25"),
    ],
)
async def test_lists_and_calls_every_tool_and_reads_a_resource(server, teapot, where, mode, version):
    child = StdioServerParameters(command=SOURCEBOOK, args=["serve", "--stdio", "--index", str(teapot)])
    async with Client(child if where == "stdio" else server.url + where, mode=mode) as client:
        assert client.protocol_version == version
        assert "teapot@1.2" in client.instructions
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == CALLS.keys()
        assert all(tool.annotations.read_only_hint for tool in tools)
        for name, (arguments, expected) in CALLS.items():
            result = await client.call_tool(name, arguments)
            assert not result.is_error and expected in result.content[0].text, result
        assert (await client.call_tool("docs__get_doc", {"id": "coffee"})).is_error
        uris = {resource.name: resource.uri for resource in (await client.list_resources()).resources}
        read = await client.read_resource(uris["thé vert (1)"])
        assert read.contents[0].text == FILES["docs/thé vert (1).md"]
        assert len((await client.list_resource_templates()).resource_templates) == 1
