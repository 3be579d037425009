"""Requests a second under wrk, and the wait for a tool list on stdio, beside the official SDK's server."""

import json
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import tantivy

from sourcebook_indexer import open_bundle
from tests.benchmarks.harness import Row, program
from tests.support import SOURCEBOOK, Connection, serving, tool_request

SDK_SERVER = [sys.executable, str(Path(__file__).with_name("sdk_server.py"))]
SDK = "SDK server"
SECONDS, ROUNDS, CONNECTIONS = 3, 3, 16
QUERIES_A_ROUND = 40_000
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
    sections = list(sections_of(open_bundle(bundle)))
    queries = distinct_queries(sections, QUERIES_A_ROUND * (ROUNDS + 1))
    with serving("--index", bundle) as one, sdk_server(sections) as peer:
        ours, theirs = throughputs([one.url, peer], "sys__now", [{}] * (ROUNDS + 1))
        yield Row("A trivial tool over MCP", ours, SDK, theirs, "req/s", True)
        ours, theirs = throughputs([one.url, peer], SEARCH, [{"query": query} for query in queries])
        yield Row("Search over MCP, python-docs", ours, f"{SDK} with tantivy", theirs, "req/s", True)
        with serving("--index", bundle, "--workers", 2) as two:
            heavy = [{"query": query, "max_results": 25} for query in queries]
            ours, theirs = throughputs([two.url, one.url], SEARCH, heavy)
        yield Row("Search for 25 hits, `--workers 2`", ours, "one worker", theirs, "req/s", True)
    commands = [SOURCEBOOK, "serve", "--stdio", "--index", bundle], SDK_SERVER
    rounds = [[tool_list_ms(command) for command in commands] for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Row("From start to the tool list, on stdio", ours, SDK, theirs)


def sections_of(bundle):
    for entry in bundle.docs.entries:
        document = bundle.docs.document(entry.id)
        rows = document.text.split("\n")
        ends = [section.row for section in document.sections[1:]] + [len(rows)]
        for section, end in zip(document.sections, ends, strict=True):
            body = "\n".join(rows[section.row : end])
            yield {"id": f"{entry.id}#{section.anchor}", "heading": section.heading, "body": body}


def distinct_queries(sections, count):
    """Two to four words of one section each."""
    chance, queries = random.Random(0), {}
    words = (re.findall(r"\b[a-z]{4,}\b", section["body"].lower()) for section in sections)
    words = [found for found in words if len(found) >= 4]
    while len(queries) < count:
        queries[" ".join(chance.sample(chance.choice(words), chance.randint(2, 4)))] = None
    return list(queries)


@contextmanager
def sdk_server(sections):
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    for field in ("heading", "body"):
        schema.add_text_field(field, stored=True, tokenizer_name="en_stem")
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        writer = tantivy.Index(schema.build(), path=folder).writer(num_threads=1)
        for section in sections:
            writer.add_document(tantivy.Document(**section))
        writer.commit()
        writer.wait_merging_threads()
        descriptor = listener.fileno()
        with subprocess.Popen([*SDK_SERVER, str(descriptor), folder], pass_fds=[descriptor]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def throughputs(urls, tool, calls):
    """Each server's median. They take turns, each round has its own calls, and the first only warms up."""
    for url in urls:
        assert not Connection(url).call(tool, **calls[0]).startswith("Error")
    shares = [calls[start :: ROUNDS + 1] for start in range(ROUNDS + 1)]
    rounds = [[requests_a_second(url, tool, share) for url in urls] for share in shares]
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
