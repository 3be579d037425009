"""Each reading tool through each interface, on a tree and on one over ten times its size."""

import statistics
from collections import defaultdict

from sourcebook_indexer import open_bundle
from sourcebook_service.tools import TOOLS
from tests.benchmarks.bench_library import mixed_calls
from tests.benchmarks.harness import Row, elapsed_ms
from tests.support import Connection, serving, sourcebook

CALLS = 800
COMMANDS = 40


def run(corpora):
    small, large = timings(corpora.bundle("go")), timings(corpora.bundle("linux"))
    for tool, way in sorted(large):
        figures = [statistics.median(times[tool, way]) for times in (large, small)]
        yield Row(f"`{tool}`, {way}, linux", figures[0], "itself on go", figures[1])


def timings(bundle):
    times = defaultdict(list)
    calls = mixed_calls(open_bundle(bundle), 2 * CALLS)
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        for tool, arguments in calls[:CALLS]:
            way = "MCP" if (tool, "first call") in times else "first call"
            times[tool, way].append(elapsed_ms(connection.call, tool, **arguments))
        for tool, arguments in calls[CALLS:]:
            body = {"tool_name": tool, "arguments": arguments}
            times[tool, "REST"].append(elapsed_ms(connection.post, "/v1/mcp/execute", {}, body))
    for tool, arguments in calls[:COMMANDS]:
        ((name, value),) = arguments.items()
        words = [TOOLS[tool].command, "--index", bundle, "--category" if name == "category" else "--", value]
        times[tool, "CLI"].append(elapsed_ms(sourcebook, *words, status=None))
    return times
