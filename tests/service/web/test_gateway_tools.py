"""A gateway's tools are in the console, but neither a link nor a model can run one."""

import json
import sys

from bs4 import BeautifulSoup

from tests.chat_endpoint import calls, says
from tests.service.web.kettle import CONFIG, MODEL_KEY
from tests.support import REPOSITORY, eventually, serving, write_tree

UPSTREAM = {"command": sys.executable, "args": [str(REPOSITORY / "tests/service/gateway/sdk_upstream.py")]}


def test_only_a_person_runs_a_gateway_tool(kettle_bundle, model, tmp_path):
    files = {
        "mcp.json": json.dumps({"servers": {"sums": UPSTREAM}}),
        "c.yaml": CONFIG.format(model.url, MODEL_KEY),
    }
    options = "--index", kettle_bundle, "--mcp-config", "mcp.json", "--config", "c.yaml"
    with serving(*options, cwd=write_tree(tmp_path, files)) as server:
        eventually(lambda: server.http.get("/help/tools/sums__add").is_success, 60)
        page = server.http.get("/help/tools/sums__add", params={"arguments": '{"a": 40, "b": 2}'})
        form = BeautifulSoup(page.text, "html.parser").select_one(".console form")
        assert [field.text.strip() for field in form.select("textarea")] == ["40", "2"]
        assert not form.has_attr("data-runs")
        called = server.http.post(
            "/help/api/call", json={"name": "sums__add", "arguments": {"a": 40, "b": 2}}
        )
        assert json.loads(called.json()["text"])["structuredContent"] == {"result": 42}

        model.script(calls(("sums__add", {"a": 40, "b": 2})), says("I cannot."))
        server.http.post("/help/api/ask", json={"question": "What is 40 and 2?"})
        assert "sums__add" not in json.dumps(model.requests[0]["tools"])
        assert model.requests[1]["messages"][-1]["content"].startswith('Error: unknown tool "sums__add"')
