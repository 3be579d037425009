"""What the benchmarks share. Each is a module here with a `run(corpora)` that yields rows."""

import os
import shutil
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import REPOSITORY, sourcebook
from tests.support import Connection as Connection

WORK = Path(os.environ.get("SOURCEBOOK_BENCH_WORK", REPOSITORY / ".bench"))


class Skipped(Exception):
    """A corpus or a peer is missing."""


@dataclass
class Row:
    """One piece of work, measured for Sourcebook and for a peer in the same run."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "ms"
    higher_is_better: bool = False

    @property
    def ratio(self):
        """Above 1 when Sourcebook is ahead."""
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


class Corpora:
    """Trees named on the command line, and their bundles."""

    def __init__(self, paths, judged=(), ablate=False):
        self.paths, self._judged, self.ablate = paths, judged, ablate

    def judged_sets(self, known_by):
        if found := [folder for folder in self._judged if (folder / known_by).is_file()]:
            return found
        raise Skipped(f"needs a judged set with a {known_by}")

    def judged_files(self):
        return [path for folder in self._judged for path in sorted(folder.glob("*.json"))]

    def present(self, *names):
        if found := [name for name in names if name in self.paths]:
            return found
        raise Skipped(f"needs a corpus named {' or '.join(names)}")

    def tree(self, name):
        return self.paths[self.present(name)[0]]

    def bundle(self, name, *flags):
        out = WORK / "-".join([name, *(flag.strip("-") for flag in flags)])
        sourcebook("index", self.tree(name), "--out", out, *flags, timeout=3600)
        return out


def program(*names):
    """The path of a peer, under the first of its names that is installed."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise Skipped(f"needs {names[0]} on PATH")


def elapsed_ms(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def median_ms(work, *arguments, runs=5, **options):
    return statistics.median(elapsed_ms(work, *arguments, **options) for _ in range(runs))


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]
