"""Grep over MCP against ripgrep, on the same files. Nothing caches a pattern or an answer."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

from sourcebook_indexer import open_bundle
from tests.benchmarks.grep_patterns import CHOSEN, drawn
from tests.benchmarks.harness import Connection, Row, elapsed_ms, percentile, program
from tests.benchmarks.source_trees import exported, first_lines, medians
from tests.support import serving, sourcebook

SEED = int(os.environ.get("SOURCEBOOK_BENCH_SEED", 0))
DRAWN = 5
"""Patterns of each kind."""
ROUNDS = 3
MATCHES = 100
PAST_THE_END = 10**9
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


def run(corpora):
    for name in corpora.present("go", "linux"):
        bundle = corpora.bundle(name)
        tree, generated = exported(bundle), drawn(open_bundle(bundle).snapshot, SEED, DRAWN)
        with serving("--index", bundle) as server:
            yield from first_matches(name, server.url, tree, generated)
            yield complete_scans(name, server.url, tree, [patterns[0] for patterns in generated.values()])
            if name == "go":
                assert_same_lines(bundle, tree, ONLY_COMPARED + [each[1] for each in generated.values()])
            else:
                yield others_during_a_scan(server.url, Connection(server.url))


def ripgrep(pattern):
    # RE2's \w, \d, \s and \b are ASCII, which is also ripgrep's faster mode.
    unicode = ["--unicode"] if not pattern.isascii() or r"\p" in pattern or ".{" in pattern else []
    return [program("rg"), "--no-config", "-uu", "-n", "--no-unicode", *unicode, "-e", pattern]


def in_turns(url, ours, theirs, patterns):
    """Each side's times, by round and pattern. The sides must give the same number for every pattern."""
    times, numbers = ([], []), ([], [])
    for _ in range(ROUNDS):
        for search, rounds, found in zip(
            [partial(ours, Connection(url)), theirs], times, numbers, strict=True
        ):
            rounds.append([elapsed_ms(note, found, search, pattern) for pattern in patterns])
    for pattern, our_number, their_number in zip(patterns * ROUNDS, *numbers, strict=True):
        assert our_number == their_number, f"{pattern}: {our_number} lines, and ripgrep has {their_number}"
    return times


def note(found, search, pattern):
    found.append(search(pattern))


def first_matches(name, url, tree, generated):
    patterns = [pattern for kind in CHOSEN for pattern in CHOSEN[kind] + generated[kind]]
    our_rounds, their_rounds = in_turns(url, our_first, partial(ripgrep_first, tree), patterns)
    first_calls, ours, theirs = (
        dict(zip(patterns, times, strict=True))
        for times in (our_rounds[0], medians(our_rounds), medians(their_rounds))
    )
    for pattern in patterns:
        times = ours[pattern], first_calls[pattern], theirs[pattern]
        print(
            "{:6}{:8.2f} ms, first{:8.2f}, ripgrep{:7.1f}  {}".format(name, *times, pattern), file=sys.stderr
        )

    def row(label, some, times=ours):
        work = f"Grep over MCP, {name}, first {MATCHES} matches, {label}"
        return Row(
            work, geometric_mean(map(times.get, some)), "ripgrep", geometric_mean(map(theirs.get, some))
        )

    yield row(f"geometric mean of {len(patterns)} patterns", patterns)
    yield row("each new to a fresh server", patterns, first_calls)
    yield row("the drawn patterns alone", [pattern for some in generated.values() for pattern in some])
    for kind in CHOSEN:
        yield row(kind, CHOSEN[kind] + generated[kind])
    worst = min(patterns, key=lambda pattern: theirs[pattern] / ours[pattern])
    yield row(f"our worst: `{worst}`".replace("|", r"\|"), [worst])


def our_first(connection, pattern):
    """Long lines fill a reply early, and then take further calls."""
    lines = 0
    while lines < MATCHES:
        reply = connection.call("code__grep", pattern=pattern, offset=lines + 1, limit=MATCHES - lines)
        if reply.startswith("Error: no matches"):
            break
        assert not reply.startswith("Error:"), reply
        lines += reply.count("\n")
        if not reply.endswith(" to continue.]"):
            return lines + 1
    return lines


def ripgrep_first(tree, pattern):
    return len(first_lines(ripgrep(pattern), MATCHES, cwd=tree))


def complete_scans(name, url, tree, patterns):
    ours, theirs = map(medians, in_turns(url, our_count, partial(ripgrep_count, tree), patterns))
    for *times, pattern in zip(ours, theirs, patterns, strict=True):
        print("{:6}{:8.2f} ms to count, ripgrep{:7.1f}  {}".format(name, *times, pattern), file=sys.stderr)
    work = f"Grep over MCP, {name}, counting every match, geometric mean of a drawn pattern of each kind"
    return Row(work, geometric_mean(ours), "ripgrep -c", geometric_mean(theirs))


def our_count(connection, pattern):
    """An offset past the last match is answered with their number. The time limit may take further calls."""
    offset, start = PAST_THE_END, ""
    while True:
        reply = connection.call("code__grep", pattern=pattern, offset=offset, start=start)
        if not (stopped := re.search(r"offset=(\d+) start=(.+) to continue", reply)):
            last = re.match(r"Error: (?:no (?:more )?matches|.* there are (\d+) matches)", reply)
            return PAST_THE_END - offset + int(last[1] or 0)
        offset, start = int(stopped[1]), stopped[2]


def ripgrep_count(tree, pattern):
    return sum(map(int, ripgrep_output(tree, pattern, "--count", "--no-filename")))


def ripgrep_output(tree, pattern, *flags):
    done = subprocess.run(
        [*ripgrep(pattern), *flags], cwd=tree, stdin=subprocess.DEVNULL, capture_output=True
    )
    assert done.returncode < 2, done.stderr
    return done.stdout.decode(errors="replace").split("\n")[:-1]


def assert_same_lines(bundle, tree, patterns):
    for pattern in patterns:
        expected = sorted(tuple(line.split(":")[:2]) for line in ripgrep_output(tree, pattern))
        ours = sourcebook(
            "grep", "--index", bundle, "--json", "-e", pattern, status=0 if expected else 1
        ).stdout
        found = sorted(
            (line["path"], str(line["line"])) for line in (json.loads(ours)["lines"] if ours else [])
        )
        assert found == expected, f"{pattern}: {len(found)} lines, and ripgrep has {len(expected)}"
    print(f"{len(patterns)} patterns give the same lines as ripgrep", file=sys.stderr)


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
