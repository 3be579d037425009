"""Building the snapshot and its signatures against cindex, on the same files."""

import multiprocessing
import tempfile
from pathlib import Path

import psutil

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.grep.signing import write_signatures
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.sources.openers import open_source
from tests.benchmarks.harness import WORK, Row, median_ms
from tests.benchmarks.source_trees import cindex, exported


def run(corpora):
    for name in corpora.present("go", "linux"):
        tree = exported(corpora.bundle(name))
        # Watching memory takes a core's time, so it has a run of its own, which also warms the disk cache.
        (our_mb, our_s), (their_mb, their_s) = (
            (peak_megabytes(work, tree), median_ms(in_fresh_process, work, tree, runs=3) / 1000)
            for work in (build_snapshot, cindex)
        )
        yield Row(f"Snapshot build, {name}, with discovery and masking", our_s, "cindex", their_s, "s")
        yield Row(f"Snapshot build, {name}, peak memory of all processes", our_mb, "cindex", their_mb, "MB")


def build_snapshot(tree):
    with open_source(str(tree)) as project, tempfile.TemporaryDirectory(dir=WORK) as folder:
        write_snapshot(Path(folder), project.files, read_file, silent)
        write_signatures(Path(folder), silent)


def in_fresh_process(work, tree, watch=lambda process: None):
    process = multiprocessing.get_context("spawn").Process(target=work, args=[tree])
    process.start()
    while process.is_alive():
        watch(psutil.Process(process.pid))
        process.join(0.1)
    assert process.exitcode == 0


def peak_megabytes(work, tree):
    sizes = []
    in_fresh_process(work, tree, lambda process: sizes.append(resident_bytes(process)))
    return max(sizes) / 1e6


def resident_bytes(process):
    try:
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0
