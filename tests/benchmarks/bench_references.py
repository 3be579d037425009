"""The first page of a name's uses over MCP, against ripgrep stopped at its own first page."""

import statistics

from sourcebook_indexer import open_bundle
from tests.benchmarks.bench_symbols import COMMON_NAMES, ripgrep, sampled_names
from tests.benchmarks.harness import Connection, Row, elapsed_ms, percentile
from tests.benchmarks.source_trees import exported
from tests.support import serving


def use(connection, name):
    reply = connection.call("code__references", name=name)
    assert name in reply and ("no use of" in reply or not reply.startswith("Error:")), reply


def run(corpora):
    bundle = corpora.bundle("go")
    tree = exported(bundle)
    warm_up, *sampled = sampled_names(open_bundle(bundle).snapshot, "go")
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        use(connection, warm_up)
        ripgrep(tree, warm_up)
        for kind, names in ("sampled", sampled), ("common", COMMON_NAMES["go"]):
            ours = [elapsed_ms(use, connection, name) for name in names]
            theirs = [elapsed_ms(ripgrep, tree, name) for name in names]
            work = f"Uses over MCP, go, {len(names)} {kind} names"
            yield Row(f"{work}, p50", statistics.median(ours), "ripgrep", statistics.median(theirs))
            yield Row(f"{work}, p95", percentile(ours, 0.95), "ripgrep", percentile(theirs, 0.95))
