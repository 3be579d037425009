import pytest

from sourcebook_service.gateway.entries import BUILTIN_SERVERS
from tests.service.mcp.teapot import CALLS


def execute(server, **body):
    return server.http.post("/v1/mcp/execute", json=body)


def test_the_lists_hold_the_built_in_tools(server):
    listed = server.http.get("/v1/mcp/tools").json()
    tools = {tool["name"]: tool for tool in listed["tools"]}
    assert (tools.keys(), listed["count"]) == (CALLS.keys(), len(CALLS))
    assert list(tools["code__grep"]) == ["name", "description", "server", "parameters"]
    assert (tools["code__grep"]["server"], tools["code__grep"]["parameters"]["required"]) == (
        "code",
        ["pattern"],
    )
    servers = {entry.pop("name"): entry for entry in server.http.get("/v1/mcp/servers").json()["servers"]}
    assert servers.keys() == set(BUILTIN_SERVERS)
    assert servers["code"] == {"state": "connected", "transport": "builtin", "tools_count": 7, "error": None}


def test_a_call_gives_the_text_that_mcp_gives(server):
    assert execute(server, tool_name="code__ls").json() == {
        "tool_name": "code__ls",
        "content": server.call("code__ls"),
        "is_error": False,
        "error_message": None,
    }


def test_a_failed_tool_is_a_normal_answer(server):
    response = execute(server, tool_name="docs__get_doc", arguments={"id": "coffee"})
    assert (response.status_code, response.json()["is_error"]) == (200, True)
    assert response.json()["error_message"].startswith('no document with id "coffee"')


def test_any_other_name_needs_a_gateway(server):
    response = execute(server, tool_name="filesystem__read_file")
    assert response.status_code == 503
    assert response.json() == {"detail": "MCP not configured. Start server with --mcp-config"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "tool_name"),
        ({"tool_name": "code__ls", "args": {}}, "`args`"),
        ({"tool_name": "code__ls", "arguments": []}, "$.arguments"),
    ],
)
def test_a_body_of_the_wrong_shape_names_the_fault(server, body, named):
    response = execute(server, **body)
    assert (response.status_code, named in response.json()["detail"]) == (422, True)
