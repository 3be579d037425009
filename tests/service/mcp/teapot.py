"""A small project, and a call of each tool with text that its reply must hold."""

from tests.support import PROTOCOL

FILES = {
    "docs/guides/ttl.md": "# Unloading\n\nSet `ttl` to unload an idle kettle.\n",
    "docs/thé vert (1).md": "# Thé [vert]\n\nLe thé → la tasse.\n\n<script>alert(1)</script>\n",
    "teapot/brew.py": 'def steep(leaves):\n    """Waits for the leaves."""\n    return leaves\n',
    "config-schema.json": '{"type": "object", "properties": {"ttl": {"type": "integer", "default": 90}}}',
}

CALLS = {
    "docs__list_docs": ({}, "guides/ttl"),
    "docs__search_docs": ({"query": "ttl unload"}, "guides/ttl"),
    "docs__get_doc": ({"id": "thé vert (1)"}, "Le thé → la tasse."),
    "docs__get_config_schema": ({"path": "ttl"}, "90"),
    "docs__list_projects": ({}, "teapot"),
    "config__get_config": ({"query": "40 + 2"}, "42"),
    "sys__now": ({"timezone": "Asia/Tokyo"}, "Asia/Tokyo"),
    "code__search": ({"query": "steep"}, "teapot/brew.py:1-"),
    "code__grep": ({"pattern": "def steep"}, "teapot/brew.py:1"),
    "code__read": ({"path": "teapot/brew.py"}, "L3:"),
    "code__find": ({"pattern": "*.py"}, "teapot/brew.py"),
    "code__ls": ({}, "teapot/"),
    "code__symbols": ({"name": "steep"}, "teapot/brew.py:1"),
    "code__references": ({"name": "leaves"}, "teapot/brew.py:3"),
}

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}


def message(method, id=1, /, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def modern(server, method, /, **params):
    """The response to a well-formed request of the current revision."""
    headers = {"Mcp-Protocol-Version": PROTOCOL, "Mcp-Method": method}
    if name := params.get("name") or params.get("uri"):
        headers["Mcp-Name"] = name
    return server.http.post("/api/mcp", headers=headers, json=message(method, **params, _meta=META)).json()


def legacy(server, method, /, **params):
    response = server.http.post("/mcp", json=message(method, **params))
    assert response.status_code == 200
    return response.json()
