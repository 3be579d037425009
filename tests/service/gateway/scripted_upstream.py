"""A legacy stdio server without an SDK, so that it starts at once and can misbehave.

Like some real ones, it exits if its first message is not `initialize`.
"""

import json
import os
import subprocess
import sys
import time

READ_ONLY = {"readOnlyHint": True}
SCHEMA = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
PICTURE = {"type": "image", "data": "dGVh", "mimeType": "image/png"}
tools = ["facts", "picture", "hang", "die", "complain", "refuse", "grow", "write"]
cancelled = []
LINK = {"type": "resource_link", "uri": "file:///tea/menu.md", "name": "menu"}
CARELESS = [
    {"name": "link", "inputSchema": {}, "outputSchema": {}},
    {"name": "sulk"},
    {"name": 7},
    *({"name": "long" * 31 + end, "inputSchema": {"properties": {}}} for end in "ab"),
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value, **more):
    return {"content": [{"type": "text", "text": value}], **more}


def list_tools(cursor=0, **_):
    if "--careless" in sys.argv:
        return {"tools": CARELESS}
    start = int(cursor)
    page = [
        {"name": name, "inputSchema": SCHEMA} | ({} if name == "write" else {"annotations": READ_ONLY})
        for name in tools[start : start + 3]
    ]
    return {"tools": page} | ({"nextCursor": str(start + 3)} if start + 3 < len(tools) else {})


def call(id, name):
    secret = os.environ.get("TOKEN")
    if name == "facts":
        facts = {"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ), "cancelled": len(cancelled)}
        facts["arguments"] = sys.argv[1:]
        send(id=id, result=text(json.dumps(facts), structuredContent={"cups": None}))
    elif name == "picture":
        send(id=id, result={"content": [PICTURE]})
    elif name == "link":
        send(id=id, result={"content": [LINK]})
    elif name == "sulk":
        send(id=id, result={"content": [], "structuredContent": {"expired": secret}, "isError": True})
    elif name.startswith("long"):
        send(id=id, result=text(name))
    elif name == "die":
        os.kill(os.getpid(), 9)
    elif name == "complain":
        send(id=id, result=text(f"the key {secret} has expired", isError=True))
    elif name == "refuse":
        send(id=id, error={"code": -32603, "message": f"the key {secret} is refused"})
    elif name != "hang":
        if name == "grow":
            tools.append("grown")
            send(method="notifications/tools/list_changed")
        send(id=id, result=text("done"))


def serve():
    print("Starting with", os.environ.get("TOKEN"), flush=True)
    for number, request in enumerate(map(json.loads, sys.stdin)):
        method, params = request["method"], request.get("params", {})
        if method == "initialize":
            about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "scripted", "version": "1"}}
            send(id=request["id"], result=about | {"capabilities": {"tools": {}}})
        elif number == 0:
            return
        elif method == "tools/list":
            send(id=request["id"], result=list_tools(**params))
        elif method == "tools/call":
            call(request["id"], params["name"])
        elif method == "notifications/cancelled":
            cancelled.append(params)
    if "--linger" in sys.argv:
        time.sleep(60)


if "--helper" in sys.argv:
    subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
if "--crash" in sys.argv:
    sys.exit(f"Error: cannot sign in with {os.environ['TOKEN']} or {sys.argv[2:]}\n    at main (index.js:1)")
elif "--silent" in sys.argv:
    sys.stdin.read()
else:
    serve()
