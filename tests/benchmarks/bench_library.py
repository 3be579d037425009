"""Rebuilds, and what a server costs to start and to keep."""

import shutil
import statistics
import time
from contextlib import contextmanager

import psutil

from sourcebook_indexer import build, open_bundle
from tests.benchmarks.calls import mixed_calls
from tests.benchmarks.harness import WORK, Row, elapsed_ms, median_ms
from tests.support import Connection, serving, sourcebook

LIBRARY_SIZE = 50
MIXED_CALLS = 10_000


def run(corpora):
    yield from many_bundles(corpora.tree("uv"))
    yield from rebuilds(corpora)
    yield from serving_linux(corpora.bundle("linux"))


def rebuilds(corpora):
    bundle, tree = corpora.bundle("python-docs"), corpora.tree("python-docs")
    unchanged = median_ms(sourcebook, "index", tree, "--out", bundle)
    search = median_ms(sourcebook, "search", "how to set a timeout", "--index", bundle)
    yield Row("Rebuild with no change, python-docs", unchanged, "a cold search", search)

    with scratch("edited") as folder:
        copy = shutil.copytree(tree, folder / "python-docs")
        command = "index", copy, "--out", folder / "out", "--semantic"
        full = elapsed_ms(sourcebook, *command, timeout=3600)
        with max(copy.rglob("*.txt"), key=lambda path: path.stat().st_size).open("a") as page:
            page.write("\nOne more paragraph.\n")
        edit = elapsed_ms(sourcebook, *command, timeout=3600)
    yield Row(
        "`--semantic` after editing one file, python-docs", edit / 1000, "a full build", full / 1000, "s"
    )


def many_bundles(tree):
    with scratch("library") as library:
        for number in range(LIBRARY_SIZE):
            build(tree, library / f"project{number}@1", name=f"project{number}", version="1")
        (many_ms, many_mb), (one_ms, one_mb) = start_up(library), start_up(library / "project0@1")
    yield Row(f"Server start, {LIBRARY_SIZE} bundles", many_ms, "one bundle", one_ms)
    yield Row(f"Server memory at start, {LIBRARY_SIZE} bundles", many_mb, "one bundle", one_mb, "MB")


def start_up(index):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with serving("--index", index) as server:
            times.append((time.perf_counter() - started) * 1000)
            resident = psutil.Process(server.process.pid).memory_info().rss / 1e6
    return statistics.median(times), resident


def serving_linux(bundle):
    yield Row("Server ready, linux", start_up(bundle)[0], "the target", 1000)
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        for call in mixed_calls(open_bundle(bundle), MIXED_CALLS):
            connection.call(call.tool, **call.arguments)
        usage = psutil.Process(server.process.pid).memory_info()
    anonymous = (usage.rss - usage.shared) / 1e6
    yield Row(
        f"Anonymous memory after {MIXED_CALLS:,} mixed calls, linux", anonymous, "the target", 200, "MB"
    )


@contextmanager
def scratch(name):
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
