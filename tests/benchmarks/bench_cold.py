"""Each reading command as a new process, taking turns with the import of numpy and with the bare interpreter.

`SOURCEBOOK_BENCH_OTHER` may name another `sourcebook`, such as the last release. It gets the same arguments,
on a bundle that it built itself.

Sourcebook keeps numpy from starting its threads, so the import is timed both so and as it comes. All but the
other command run in this environment, whose `.pth` files therefore cost them the same.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from itertools import cycle

from msgspec.structs import replace

import sourcebook_indexer
import sourcebook_service
from sourcebook_indexer import open_bundle
from sourcebook_indexer.store.manifest import MANIFEST, read_manifest
from sourcebook_service.tools import TOOLS
from tests.benchmarks.calls import mixed_calls
from tests.benchmarks.harness import WORK, Row, elapsed_ms
from tests.support import SOURCEBOOK

SEED = int(os.environ.get("SOURCEBOOK_BENCH_SEED", 0))
CALLS, LIBRARY = 108, 50
OTHER = os.environ.get("SOURCEBOOK_BENCH_OTHER")
PEERS = [
    ("`import numpy`", "import numpy", {}),
    ("`import numpy`, one thread", "import numpy", {"OPENBLAS_NUM_THREADS": "1"}),
    ("The bare interpreter", "pass", {}),
]


def run(corpora):
    for package in sourcebook_indexer, sourcebook_service:
        compileall.compile_dir(package.__path__[0], quiet=1)  # as an installer does
    for name in corpora.present("go", "python-docs", "linux"):
        theirs = WORK / f"{name}-other"
        if OTHER:
            subprocess.run(
                [OTHER, "index", corpora.tree(name), "--out", theirs], capture_output=True, check=True
            )
        yield from rows(name, ours := corpora.bundle(name), theirs)
        yield among_many(name, ours)


def rows(corpus, ours, theirs):
    times, peer_times, other_times = defaultdict(list), defaultdict(list), defaultdict(list)
    other_has = subprocess.run([OTHER, "--help"], capture_output=True, text=True).stdout if OTHER else ""
    for (kind, command, words), (peer, code, variables) in zip(_drawn(open_bundle(ours)), cycle(PEERS)):
        times[kind].append(_timed([SOURCEBOOK, command, "--index", ours, *words]))
        if f"\n  {command} " in other_has:
            other_times[kind].append(_timed([OTHER, command, "--index", theirs, *words]))
        peer_times[peer].append(_timed([sys.executable, "-c", code], variables))
    for kind in times:
        beside = peer_times | ({"The other `sourcebook`": other_times[kind]} if kind in other_times else {})
        for peer, figures in beside.items():
            yield Row(f"{kind}, {corpus}", statistics.median(times[kind]), peer, statistics.median(figures))


def among_many(corpus, bundle):
    """The library's other bundles are links to this one's files, under other names."""
    shutil.rmtree(library := WORK / "cold-library", ignore_errors=True)
    manifest = read_manifest(bundle)
    for number in range(LIBRARY):
        copy = shutil.copytree(bundle, library / f"p{number}@{manifest.version}", copy_function=os.link)
        (copy / MANIFEST).unlink()
        (copy / MANIFEST).write_bytes(replace(manifest, name=f"p{number}").encode())
    commands = [[SOURCEBOOK, "ls", "-p", f"p{LIBRARY - 1}", "--index", index] for index in (library, copy)]
    rounds = [list(map(_timed, commands)) for _ in range(9)]
    among, alone = map(statistics.median, zip(*rounds, strict=True))
    shutil.rmtree(library)
    return Row(f"`ls -p` in a library of {LIBRARY}, {corpus}", among, "The bundle alone", alone)


def _drawn(bundle):
    calls = mixed_calls(bundle, CALLS, SEED)
    for call in calls:
        command = TOOLS[call.tool].command
        # Only an operand can follow `--`.
        words = ["--category" if call.argument == "category" else "--", call.value]
        if command == "references":
            words = ["--limit", "40", *words]  # as over MCP, since a drawn name may be in every file
        yield call.kind.replace(call.tool, command), command, words
        if call.kind == calls[0].kind:
            yield "`list`", "list", []


def _timed(command, variables=None):
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}

    def start():
        done = subprocess.run(command, capture_output=True, env=environment | (variables or {}))
        # A drawn file may be in a language that has no outline.
        is_answer = done.returncode in (0, 1) or b"no outline" in done.stderr
        assert is_answer and b"Traceback" not in done.stderr, (command, done.stderr)

    return elapsed_ms(start)
