"""Requests a second under wrk, and the wait for a tool list on stdio, beside the official SDK's server.

For a search, that server has tantivy as `bench_search` does, and is sent each query without our stop words.
Both reply with five hits and their excerpts as text, without marks. Sourcebook also names further sections,
and logs and counts each call.
"""

import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from sourcebook_indexer import open_bundle
from tests.benchmarks import tantivy_sections
from tests.benchmarks.bench_search import drawn_queries, same_terms, sections_of
from tests.benchmarks.harness import Row, program
from tests.support import SOURCEBOOK, Connection, serving, tool_request

SDK_SERVER = [sys.executable, str(Path(__file__).with_name("sdk_server.py"))]
SDK = "SDK server"
SECONDS, ROUNDS, CONNECTIONS = 3, 3, 16
QUERIES_A_ROUND = 20_000
SEARCH = "docs__search_docs"

SEND_EACH_LINE = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
"""


def run(corpora):
    bundle = corpora.bundle("python-docs")
    docs = open_bundle(bundle).docs
    queries = drawn_queries(docs, QUERIES_A_ROUND * (ROUNDS + 1))
    with serving("--index", bundle) as one, sdk_server(sections_of(docs)) as peer:
        ours, theirs = throughputs("sys__now", dict.fromkeys([one.url, peer], [{}] * (ROUNDS + 1)))
        yield Row("A trivial tool over MCP", ours, SDK, theirs, "req/s", True)
        calls = {one.url: [{"query": query} for query in queries]}
        calls[peer] = [{"query": same_terms(query)} for query in queries]
        ours, theirs = throughputs(SEARCH, calls)
        yield Row("Search over MCP, python-docs", ours, f"{SDK} with tantivy", theirs, "req/s", True)
        with serving("--index", bundle, "--workers", 2) as two:
            heavy = [{"query": query, "max_results": 25} for query in queries]
            ours, theirs = throughputs(SEARCH, dict.fromkeys([two.url, one.url], heavy))
        yield Row("Search for 25 hits, `--workers 2`", ours, "one worker", theirs, "req/s", True)
    commands = [SOURCEBOOK, "serve", "--stdio", "--index", bundle], SDK_SERVER
    rounds = [[tool_list_ms(command) for command in commands] for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Row("From start to the tool list, on stdio", ours, SDK, theirs)


@contextmanager
def sdk_server(sections):
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        tantivy_sections.write(folder, sections)
        descriptor = listener.fileno()
        with subprocess.Popen([*SDK_SERVER, str(descriptor), folder], pass_fds=[descriptor]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def throughputs(tool, calls_by_url):
    """Each server's median. They take turns, each round has its own calls, and the first only warms up."""
    for url, calls in calls_by_url.items():
        assert not Connection(url).call(tool, **calls[0]).startswith("Error")
    rounds = [
        [requests_a_second(url, tool, calls[start :: ROUNDS + 1]) for url, calls in calls_by_url.items()]
        for start in range(ROUNDS + 1)
    ]
    return map(statistics.median, zip(*rounds[1:], strict=True))


def requests_a_second(url, tool, calls):
    headers = tool_request(tool, {})[0]
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with tempfile.TemporaryDirectory() as folder:
        script, bodies = Path(folder, "send.lua"), Path(folder, "bodies")
        script.write_text(SEND_EACH_LINE)
        bodies.write_text("\n".join(json.dumps(tool_request(tool, call)[1]) for call in calls))
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", script]
        options += [f"-H{name}: {value}" for name, value in headers.items()]
        report = subprocess.check_output([program("wrk"), *options, f"{url}/mcp", "--", bodies], text=True)
    assert "Non-2xx" not in report, report
    assert len(calls) == 1 or int(re.search(r"(\d+) requests in", report)[1]) <= len(calls), (
        "a query repeated"
    )
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])


def tool_list_ms(command):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        process.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        assert json.loads(process.stdout.readline())["result"]["tools"]
        return (time.perf_counter() - started) * 1000
