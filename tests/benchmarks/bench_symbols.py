"""Definitions: a look-up over MCP against ripgrep, the whole build against ctags, and a sweep of Go."""

import random
import re
import shutil
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.ranking import is_copy, may_be_copy
from tests.benchmarks.bench_snapshot import in_fresh_process, resident_bytes
from tests.benchmarks.harness import WORK, Connection, Row, elapsed_ms, percentile, program
from tests.benchmarks.source_trees import exported, first_lines
from tests.support import serving

SAMPLED_NAMES = 60
PAGE = 20
# Drawn by patterns of their own, so that a definition which the product misses fails the run.
DEFINITIONS = {
    "go": (".go", re.compile(r"^(?:func (?:\(.*?\) )?|type )([A-Z]\w+)[( ].*\{$", re.M)),
    "linux": (".c", re.compile(r"^(?:int|void|bool) \*?([a-z]\w+)\(.*\)\n\{", re.M)),
}
COMMON_NAMES = {
    "go": ["New", "Read", "init", "String", "Close", "Error", "Write", "Len", "Reader", "main"],
    "linux": ["init", "read", "kmalloc", "task_struct", "list_add", "mutex_lock", "printk", "EINVAL"],
}


def run(corpora):
    for corpus in corpora.present("go", "linux"):
        bundle = WORK / corpus
        yield from builds(corpus, corpora.tree(corpus), bundle)
        yield from look_ups(corpus, bundle, exported(bundle))
        if corpus == "go":
            yield sweep(open_bundle(bundle).symbols)


def look_ups(corpus, bundle, tree):
    """No name is asked for twice, and the server has had no call before the first."""
    common = COMMON_NAMES[corpus]
    first, *sampled = sampled_names(open_bundle(bundle).snapshot, corpus)
    ripgrep(tree, "a name that is nowhere, to warm the disk cache")
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        ours = {name: elapsed_ms(define, connection, name) for name in (first, *sampled, *common)}
    theirs = {name: elapsed_ms(ripgrep, tree, name) for name in ours}
    peer = "ripgrep's first page"
    yield Row(f"Definition over MCP, {corpus}, the first call", ours[first], peer, theirs[first])
    for kind, names in ("names", list(ours)), ("very common names", common):
        times = [[side[name] for name in names] for side in (ours, theirs)]
        work = f"Definition over MCP, {corpus}, {len(names)} {kind}"
        yield Row(f"{work}, p50", statistics.median(times[0]), peer, statistics.median(times[1]))
        yield Row(f"{work}, p95", percentile(times[0], 0.95), peer, percentile(times[1], 0.95))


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
    first_lines([program("rg"), "--no-ignore", "--line-buffered", "-nwF", name, tree], PAGE)


def builds(corpus, tree, bundle):
    """ctags gets just the bundle's files. Memory is that of all processes, sampled ten times a second."""
    shutil.rmtree(bundle, ignore_errors=True)
    our_s, our_mb = measured(partial(build, out=bundle), tree)
    their_s, their_mb = measured(ctags, exported(bundle))
    yield Row(f"Whole build, {corpus}", our_s, "ctags -R", their_s, "s")
    yield Row(f"Whole build, {corpus}, peak memory", our_mb, "ctags -R", their_mb, "MB")


def measured(work, tree):
    sizes = []
    ms = elapsed_ms(in_fresh_process, work, tree, lambda process: sizes.append(resident_bytes(process)))
    return ms / 1000, max(sizes) / 1e6


def ctags(tree):
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        command = [program("ctags-universal", "ctags"), "-R", "-f", Path(folder, "tags"), "."]
        subprocess.run(command, cwd=tree, stderr=subprocess.DEVNULL, check=True)


def sweep(table):
    """Looks up each definition that an outline lists. A copy counts if its source is found."""
    listed = {}
    for path in table.paths():
        for symbol in table.parsed(path).symbols:
            listed.setdefault(symbol.name, []).append((path, symbol.line))
    lookup, hits = Lookup(table), 0
    for text, places in listed.items():
        name = lookup.read(text)
        found = {(each.path, each.symbol.line) for each in lookup.definitions(name)} if name else set()
        hits += sum(
            (path, line) in found or (may_be_copy(path) and any(is_copy(path, of) for of, _ in found))
            for path, line in places
        )
    total = sum(map(len, listed.values()))
    assert hits == total, f"{total - hits} definitions of outlines are not found by name"
    return Row(
        "Definitions of Go found by name", hits, "listed in outlines", total, "", higher_is_better=True
    )
