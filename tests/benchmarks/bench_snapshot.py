"""Building the snapshot and its signatures against cindex, on the same files."""

import multiprocessing
import tempfile
import time
from pathlib import Path

import psutil

from sourcebook_indexer.code.snapshot_writer import write_snapshot
from sourcebook_indexer.progress import silent
from sourcebook_indexer.project.reading import read_file
from sourcebook_indexer.project.sources import open_source
from tests.benchmarks.harness import WORK, Row
from tests.benchmarks.source_trees import cindex, exported


def run(corpora):
    for name in corpora.present("go", "linux"):
        tree = exported(corpora.bundle(name))
        # The first run of each may have to fetch its files from the disk.
        ours = min(measured(build_snapshot, corpora.tree(name)) for _ in range(2))
        theirs = min(measured(cindex, tree) for _ in range(2))
        yield Row(f"Snapshot build, {name}, with discovery and masking", ours[0], "cindex", theirs[0], "s")
        yield Row(f"Snapshot build, {name}, peak memory of all processes", ours[1], "cindex", theirs[1], "MB")


def build_snapshot(tree):
    with open_source(str(tree)) as project, tempfile.TemporaryDirectory(dir=WORK) as folder:
        write_snapshot(Path(folder), project.files, read_file, silent)


def measured(work, tree):
    """Seconds and peak megabytes, in a fresh process."""
    process = multiprocessing.get_context("spawn").Process(target=work, args=[tree])
    started, peak = time.perf_counter(), 0
    process.start()
    while process.is_alive():
        peak = max(peak, resident_bytes(psutil.Process(process.pid)))
        process.join(0.1)
    assert process.exitcode == 0
    return time.perf_counter() - started, peak / 1e6


def resident_bytes(process):
    try:
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0
