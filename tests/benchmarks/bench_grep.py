"""Grep over MCP against ripgrep and csearch, on the same files. Nothing caches a pattern or an answer."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import geometric_mean

from tests.benchmarks.harness import Connection, Row, elapsed_ms, median_ms, percentile, program
from tests.benchmarks.source_trees import cindex, csearch_environment, exported, first_lines
from tests.support import serving, sourcebook

PATTERNS = {
    "identifier": [
        "ErrShortBuffer",
        "kmalloc_array",
        "SetDeadline",
        "EPOLLEXCLUSIVE",
        "refcount",
        "mutex_lock",
    ],
    "message": ["out of memory", "unexpected EOF", "connection reset by peer"],
    "alternation": [
        "TODO|FIXME|XXX",
        "(Read|Write)Timeout",
        r"\b(sha256|blake2s|crc32c)_update\b",
        "EINTR|EAGAIN",
    ],
    "case-insensitive": ["(?i)deadline exceeded", "(?i)keep-?alive", "(?i)use.after.free", "(?i)socks5"],
    "anchored": [
        r"^func \(\w+ \*Server\)",
        r"^struct task_struct \{",
        r"^#include <linux/bpf\.h>$",
        r"^\s*goto retry;?$",
    ],
    "regex": [
        r"\w+Timeout\b",
        r"func.*Handler\(",
        r"static int \w+_probe\(",
        r"https?://[a-z.]*ietf\.org",
        r"retry.*backoff",
    ],
    "two-letter": ["if", r"\bfd\b", "zq", "QJ"],
    "no literal": [
        r"[A-Z]{12}\d{4}",
        r"[0-9a-f]{40}",
        r"\d{4}[-/]\d\d[-/]\d\d",
        r"^.{200,}$",
        r"[^\x00-\x7f]",
        r"[a-z]{8}[A-Z]{4}[a-z]{8}\d",
    ],
    "no match": [
        "NoSuchIdentifierAnywhere",
        "(?i)frobnicate_the_widget",
        r"return\s+err\s+\d{5}",
        r"\w+_lock_\w+_never\b",
    ],
}
ONLY_COMPARED = [
    *(
        r"\s+$",
        r"^\s*//\s*Deprecated:",
        r"\A\}\z",
        r"\p{Han}",
        "(?i)μs",
        r"\bgo func\(\) \{$",
        r"\[\]byte\(.+\)",
    ),
    *(r"0[xX][[:xdigit:]]{16}\b", r"(?i:err)or(s|f)?\(", r"\Bmap\b", r"(a+)+b{2}", r"[^\s]+@[^\s]+\.com"),
]
FULL_SCAN = r"[a-z]+\W[A-Z]+\W[a-z]+\W\d+\W[a-z]+\W[A-Z]+\W\d+\W[A-Z]+\W\d+\W[a-z]+"
TIMED = [pattern for patterns in PATTERNS.values() for pattern in patterns]


def run(corpora):
    for name in corpora.present("go", "linux"):
        bundle = corpora.bundle(name)
        tree = exported(bundle)
        if not tree.with_suffix(".csearch").exists():
            cindex(tree)
        with serving("--index", bundle) as server:
            connection = Connection(server.url)
            yield from first_matches(name, connection, tree)
            if name == "go":
                assert_same_lines(bundle, tree)
            else:
                yield others_during_a_scan(server.url, connection)
        yield cold_start(name, bundle)


def ripgrep(pattern):
    # RE2's \w, \d, \s and \b are ASCII, which is also ripgrep's faster mode.
    unicode = ["--unicode"] if not pattern.isascii() or r"\p" in pattern or ".{" in pattern else []
    return [program("rg"), "--no-config", "-uu", "-n", "--no-unicode", *unicode, "-e", pattern]


def first_matches(name, connection, tree):
    rows = []
    for pattern in TIMED:
        ours = median_ms(connection.call, "code__grep", pattern=pattern)
        theirs = median_ms(first_lines, ripgrep(pattern), 100, cwd=tree, runs=3)
        indexed = median_ms(
            first_lines, [program("csearch"), "-n", pattern], 100, env=csearch_environment(tree), runs=3
        )
        print(
            f"{name:6}{ours:9.2f} ms, ripgrep{theirs:8.1f}, csearch{indexed:8.1f}  {pattern}", file=sys.stderr
        )
        rows.append((ours, theirs, indexed, pattern))
    ours, theirs, indexed = (geometric_mean(row[column] for row in rows) for column in range(3))
    work = f"Grep over MCP, {name}, first 100 matches"
    yield Row(f"{work}, geometric mean of {len(rows)} patterns", ours, "ripgrep", theirs)
    yield Row(f"{work}, geometric mean of {len(rows)} patterns", ours, "csearch", indexed)
    for label, (ours, theirs, _, pattern) in {
        "rare identifier": rows[0],
        "our worst": min(rows, key=lambda row: row[1] / row[0]),
    }.items():
        yield Row(f"{work}, {label}: `{pattern}`".replace("|", r"\|"), ours, "ripgrep", theirs)


def assert_same_lines(bundle, tree):
    for pattern in TIMED + ONLY_COMPARED:
        theirs = subprocess.run(ripgrep(pattern), cwd=tree, stdin=subprocess.DEVNULL, capture_output=True)
        assert theirs.returncode < 2, theirs.stderr
        expected = sorted(
            tuple(line.decode(errors="replace").split(":")[:2]) for line in theirs.stdout.split(b"\n")[:-1]
        )
        ours = sourcebook(
            "grep", "--index", bundle, "--json", "-e", pattern, status=0 if expected else 1
        ).stdout
        found = sorted(
            (line["path"], str(line["line"])) for line in (json.loads(ours)["lines"] if ours else [])
        )
        assert found == expected, f"{pattern}: {len(found)} lines, and ripgrep has {len(expected)}"
    print(f"{len(TIMED + ONLY_COMPARED)} patterns give the same lines as ripgrep", file=sys.stderr)


def scan_repeatedly(url):
    connection = Connection(url)
    for _ in range(2):
        connection.call("code__grep", pattern=FULL_SCAN, limit=1000)


def others_during_a_scan(url, connection):
    def call():
        return elapsed_ms(connection.call, "code__grep", pattern="EPOLLEXCLUSIVE")

    usual, during = [call() for _ in range(3000)], []
    with ProcessPoolExecutor(1) as pool:
        scans = pool.submit(scan_repeatedly, url)
        while not scans.done():
            during.append(call())
        scans.result()
    return Row(
        "Other callers' p99 during a scan of all Linux",
        percentile(during, 0.99),
        "without the scan",
        percentile(usual, 0.99),
    )


def cold_start(name, bundle):
    ours = median_ms(sourcebook, "grep", "--index", bundle, "ErrShortBuffer|EPOLLEXCLUSIVE", runs=9)
    imports = median_ms(
        subprocess.run, [sys.executable, "-c", "import numpy, whoosh.index"], check=True, runs=9
    )
    return Row(f"Cold `sourcebook grep`, {name}", ours, "importing numpy and Whoosh", imports)
