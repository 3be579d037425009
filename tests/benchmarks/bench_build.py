"""A whole build, beside tools that each make one of a bundle's parts. They give a scale, and no ratio."""

import multiprocessing
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psutil

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.project.model import Role
from tests.benchmarks.harness import WORK, Row, elapsed_ms, program
from tests.benchmarks.search_peers import StockWhoosh
from tests.benchmarks.source_trees import exported


def run(corpora):
    for name in corpora.present("python-docs", "go", "linux"):
        bundle = WORK / name
        shutil.rmtree(bundle, ignore_errors=True)
        our_s, our_mb = measured(partial(build, out=bundle), corpora.tree(name))
        if name == "python-docs":
            peer, (their_s, their_mb) = "a plain Whoosh writer", measured(whoosh_writer, bundle)
        else:
            peer, (their_s, their_mb) = "ctags -R", measured(ctags, exported(bundle))
        yield Row(f"Whole build, {name}", our_s, peer, their_s, "s")
        yield Row(f"Whole build, {name}, peak memory", our_mb, peer, their_mb, "MB")
        opened = open_bundle(bundle)
        stored, text = sum(part.size for part in opened.parts.values()), opened.manifest.counts.snapshot_bytes
        yield Row(f"The bundle of {name}", stored / 1e6, "its text", text / 1e6, "MB")


def measured(work, folder):
    """Seconds in a fresh process, and the most megabytes seen in it and its children."""
    process, sizes = multiprocessing.get_context("spawn").Process(target=work, args=[folder]), []

    def watch():
        process.start()
        while process.is_alive():
            sizes.append(resident_bytes(process.pid))
            process.join(0.1)

    seconds = elapsed_ms(watch) / 1000
    assert process.exitcode == 0
    return seconds, max(sizes) / 1e6


def resident_bytes(pid):
    try:
        process = psutil.Process(pid)
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def whoosh_writer(bundle):
    snapshot = open_bundle(bundle).snapshot
    StockWhoosh([snapshot.text(path) for path in snapshot.paths(Role.DOCUMENT)], WORK / "peer")


def ctags(tree):
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        command = [program("ctags-universal", "ctags"), "-R", "-f", Path(folder, "tags"), "."]
        subprocess.run(command, cwd=tree, stderr=subprocess.DEVNULL, check=True)
