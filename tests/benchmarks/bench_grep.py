"""Grep over MCP against ripgrep and csearch, on the same files. Nothing caches a pattern or an answer."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

from tests.benchmarks.harness import Connection, Row, elapsed_ms, median_ms, percentile, program
from tests.benchmarks.source_trees import (
    cindex,
    csearch_environment,
    exported,
    first_lines,
    in_rounds,
    medians,
)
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
    "two-letter": ["if", r"\bfd\b", "zq", "QJ", r"(?i)\bsk\b"],
    "no literal": [
        r"[A-Z]{12}\d{4}",
        r"[0-9a-f]{40}",
        r"\b\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}\b",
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
IN_ONE_LANGUAGE = [r"\bretry\b", r"return\s+err\s+\d{5}"]
SUFFIXES = {"go": "go", "linux": "c"}
MATCHES = 100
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
            yield from first_matches(name, server.url, tree)
            if name == "go":
                assert_same_lines(bundle, tree)
            else:
                yield others_during_a_scan(server.url, Connection(server.url))
        yield cold_start(name, bundle)


def ripgrep(pattern):
    # RE2's \w, \d, \s and \b are ASCII, which is also ripgrep's faster mode.
    unicode = ["--unicode"] if not pattern.isascii() or r"\p" in pattern or ".{" in pattern else []
    return [program("rg"), "--no-config", "-uu", "-n", "--no-unicode", *unicode, "-e", pattern]


def first_matches(name, url, tree):
    cases = [(pattern, "") for pattern in TIMED] + [(pattern, SUFFIXES[name]) for pattern in IN_ONE_LANGUAGE]
    searches = [
        partial(our_lines, Connection(url)),
        partial(ripgrep_lines, tree),
        partial(csearch_lines, tree),
    ]
    ours, theirs, indexed = (in_rounds(search, cases) for search in searches)
    first_calls, ours = ours[0], medians(ours)
    theirs, indexed = medians(theirs), medians(indexed)
    labels = [f"`{pattern}`" + (f" in `*.{suffix}`" if suffix else "") for pattern, suffix in cases]
    connection = Connection(url)  # The first has been idle for too long.
    for case, label, *times in zip(cases, labels, ours, theirs, indexed, strict=True):
        assert len(our_lines(connection, *case)) == len(ripgrep_lines(tree, *case)), label
        print(
            "{:6}{:9.2f} ms, ripgrep{:8.1f}, csearch{:8.1f}  {}".format(name, *times, label), file=sys.stderr
        )

    work = f"Grep over MCP, {name}, first {MATCHES} matches"
    mean = f"{work}, geometric mean of {len(cases)} patterns"
    yield Row(mean, geometric_mean(ours), "ripgrep", geometric_mean(theirs))
    yield Row(mean, geometric_mean(ours), "csearch", geometric_mean(indexed))
    yield Row(
        f"{mean}, each new to a fresh server", geometric_mean(first_calls), "ripgrep", geometric_mean(theirs)
    )
    worst_first = sorted(range(len(cases)), key=lambda case: theirs[case] / ours[case])
    lost = [case for case in worst_first if ours[case] > theirs[case]]
    for kind, case in [("rare identifier", 0), *(("our worst", case) for case in lost or worst_first[:1])]:
        yield Row(f"{work}, {kind}: {labels[case]}".replace("|", r"\|"), ours[case], "ripgrep", theirs[case])


def our_lines(connection, pattern, suffix):
    """Long lines fill a reply early, and then take further calls."""
    lines, glob = [], suffix and f"*.{suffix}"
    while len(lines) < MATCHES:
        page = {"offset": len(lines) + 1, "limit": MATCHES - len(lines)}
        reply = connection.call("code__grep", pattern=pattern, glob=glob, **page)
        if reply.startswith("Error: no matches"):
            break
        assert not reply.startswith("Error:"), reply
        lines += reply.split("\n")
        if not lines[-1].startswith("[Showing"):
            break
        lines.pop()
    return lines


def ripgrep_lines(tree, pattern, suffix):
    return first_lines(ripgrep(pattern) + (["-g", f"*.{suffix}"] if suffix else []), MATCHES, cwd=tree)


def csearch_lines(tree, pattern, suffix):
    command = [program("csearch"), "-n", *(["-f", rf"\.{suffix}$"] if suffix else []), pattern]
    return first_lines(command, MATCHES, env=csearch_environment(tree))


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
