"""Each reading tool through each interface, on a tree and on one over ten times its size.

No call repeats. `config__get_config` and `code__changes` have benchmarks of their own, and so has the page
in a browser; here a page is the server's share.
"""

import http.client
from collections import defaultdict
from urllib.parse import quote, urlsplit

from sourcebook_indexer import open_bundle
from sourcebook_service.tools import TOOLS
from tests.benchmarks.calls import mixed_calls
from tests.benchmarks.harness import Row, elapsed_ms, percentile
from tests.support import Connection, serving, sourcebook

CALLS = {"MCP": 720, "REST": 360, "page": 360, "command": 60}
PAGES = {
    ("docs__search_docs", "query"): "search?q=",
    ("docs__get_doc", "id"): "docs/",
    ("code__search", "query"): "code?query=",
    ("code__grep", "pattern"): "grep?pattern=",
    ("code__read", "path"): "source/",
    ("code__find", "pattern"): "find?pattern=",
    ("code__ls", "path"): "source/",
    ("code__symbols", "name"): "symbols?name=",
    ("code__references", "name"): "references?name=",
}


def run(corpora):
    small, large = timings(corpora.bundle("go")), timings(corpora.bundle("linux"))
    for kind, way in sorted(large):
        for name, share in [("p50", 0.5), ("p95", 0.95)][: 1 + (way == "MCP")]:
            ours, on_go = (percentile(times[kind, way], share) for times in (large, small))
            yield Row(f"{kind}, {way}, {name}, linux", ours, "itself on go", on_go)


def timings(bundle):
    times, calls = defaultdict(list), iter(mixed_calls(open_bundle(bundle), sum(CALLS.values())))
    with serving("--index", bundle) as server:
        connection, browser = Connection(server.url), http.client.HTTPConnection(urlsplit(server.url).netloc)

        def over_mcp(call):
            connection.call(call.tool, **call.arguments)

        def over_rest(call):
            connection.post("/v1/mcp/execute", {}, {"tool_name": call.tool, "arguments": call.arguments})

        def as_page(call):
            browser.request("GET", f"/help/{PAGES[call.tool, call.argument]}{quote(call.value)}")
            response = browser.getresponse()
            assert response.status < 400 and response.read() is not None, call

        def as_command(call):
            before = "--category" if call.argument == "category" else "--"
            sourcebook(TOOLS[call.tool].command, "--index", bundle, before, call.value, status=None)

        for way, make in zip(CALLS, (over_mcp, over_rest, as_page, as_command), strict=True):
            for _, call in zip(range(CALLS[way]), calls, strict=False):
                if way != "page" or (call.tool, call.argument) in PAGES:
                    times[call.kind, way].append(elapsed_ms(make, call))
    return times
