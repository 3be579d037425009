"""A definition over MCP, against ripgrep finding the name. No name is asked for twice."""

import random
import re
import statistics
import subprocess

from sourcebook_indexer import open_bundle
from tests.benchmarks.harness import Connection, Row, elapsed_ms, percentile, program
from tests.benchmarks.source_trees import exported
from tests.support import serving

SAMPLED_NAMES = 60
# Drawn by patterns of their own, so that a definition which the product misses fails the run.
DEFINITIONS = {
    "go": (".go", re.compile(r"^(?:func (?:\(.*?\) )?|type )([A-Z]\w+)[( ].*\{$", re.M)),
    "linux": (".c", re.compile(r"^(?:int|void|bool) \*?([a-z]\w+)\(.*\)\n\{", re.M)),
}
COMMON_NAMES = {
    "go": ["New", "Read", "init", "String", "Close", "Error", "Write", "Len", "Reader", "main"],
    "linux": ["init", "read", "kmalloc", "task_struct", "list_add", "mutex_lock", "printk", "EINVAL"],
}


def sampled_names(snapshot, corpus):
    extension, definition = DEFINITIONS[corpus]
    chance, names = random.Random(0), set()
    paths = [path for path in snapshot.paths() if path.endswith(extension)]
    while len(names) < SAMPLED_NAMES:
        if found := definition.findall(snapshot.text(chance.choice(paths))):
            names.add(chance.choice(found))
    return sorted(names - set(COMMON_NAMES[corpus]))


def define(connection, name):
    reply = connection.call("code__symbols", name=name)
    assert name in reply and not reply.startswith("Error:"), reply


def ripgrep(tree, name):
    subprocess.run([program("rg"), "--no-ignore", "-nwF", name, tree], stdout=subprocess.PIPE, check=True)


def run(corpora):
    for corpus in corpora.present("go", "linux"):
        bundle = corpora.bundle(corpus)
        snapshot = open_bundle(bundle).snapshot
        tree = exported(bundle)
        warm_up, *sampled = sampled_names(snapshot, corpus)
        with serving("--index", bundle) as server:
            connection = Connection(server.url)
            define(connection, warm_up)
            ripgrep(tree, warm_up)
            for kind, names in ("sampled", sampled), ("common", COMMON_NAMES[corpus]):
                ours = [elapsed_ms(define, connection, name) for name in names]
                theirs = [elapsed_ms(ripgrep, tree, name) for name in names]
                work = f"Definition over MCP, {corpus}, {len(names)} {kind} names"
                yield Row(f"{work}, p50", statistics.median(ours), "ripgrep", statistics.median(theirs))
                yield Row(f"{work}, p95", percentile(ours, 0.95), "ripgrep", percentile(theirs, 0.95))
