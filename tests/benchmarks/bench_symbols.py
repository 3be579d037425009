"""Definitions: a look-up over MCP against ripgrep, and a sweep of Go."""

import random
import re

from sourcebook_indexer import open_bundle
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.ranking import is_copy, may_be_copy
from tests.benchmarks.harness import Connection, Row, elapsed_ms, percentile, program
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
# What someone without an index would ask ripgrep, for the same lines.
SHAPES = {
    "go": ("go", r"^(func (\([^)]*\) )?|type |var |const )NAME\b"),
    "linux": ("c", r"^(\w[\w *]*[ *])?NAME\(|^#\s*define\s+NAME\b|^(struct|union|enum) NAME \{"),
}


def run(corpora):
    for corpus in corpora.present("go", "linux"):
        bundle = corpora.bundle(corpus)
        yield from look_ups(corpus, bundle, exported(bundle))
        if corpus == "go":
            yield sweep(open_bundle(bundle).symbols)


def look_ups(corpus, bundle, tree):
    """Each side gives the first 20 definitions. No name repeats, and the server has had no call before."""
    common = COMMON_NAMES[corpus]
    sampled = sampled_names(open_bundle(bundle).snapshot, corpus)
    ripgrep(corpus, tree, common[0])
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        ours = {name: elapsed_ms(find, connection, name) for name in (*sampled, *common)}
        asked = [(name, typed) for name in sampled for typed in slips(name)]
        mended = sum(bool(re.search(rf"\b{name}\b", define(connection, typed))) for name, typed in asked)
    yield Row(f"Slips that lead to their name, {corpus}", mended, "slips", len(asked), "", True)
    theirs = {name: elapsed_ms(ripgrep, corpus, tree, name) for name in ours}
    for kind, names in ("drawn names", sampled), ("very common names", common):
        for label, share in ("p50", 0.5), ("p95", 0.95):
            figures = [percentile([side[name] for name in names], share) for side in (ours, theirs)]
            work = f"Definition over MCP, {corpus}, {len(names)} {kind}, {label}"
            yield Row(work, figures[0], "ripgrep", figures[1])


def sampled_names(snapshot, corpus):
    extension, definition = DEFINITIONS[corpus]
    chance, names = random.Random(0), set()
    paths = [path for path in snapshot.paths() if path.endswith(extension)]
    while len(names) < SAMPLED_NAMES:
        if found := definition.findall(snapshot.text(chance.choice(paths))):
            names.add(chance.choice(found))
    return sorted(names - set(COMMON_NAMES[corpus]))


def slips(name):
    """A letter too many, one too few, two swapped, and the other way of joining words."""
    at = random.Random(name).randrange(len(name) - 1)
    before, here, after = name[:at], name[at : at + 2], name[at + 2 :]
    joined = name.title().replace("_", "") if "_" in name else re.sub(r"\B(?=[A-Z])", "_", name).lower()
    return {before + middle + after for middle in (f"q{here}", here[1], here[::-1])} - {name} | {joined}


def define(connection, name):
    return connection.call("code__symbols", name=name)


def find(connection, name):
    reply = define(connection, name)
    assert name in reply and not reply.startswith("Error:"), reply


def ripgrep(corpus, tree, name):
    file_type, shape = SHAPES[corpus]
    flags = "--no-ignore", "--line-buffered", "--line-number", "--type", file_type
    assert first_lines([program("rg"), *flags, shape.replace("NAME", name), tree], PAGE), name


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
