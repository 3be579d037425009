"""Crawling and indexing a site on loopback, beside indexing the same pages from a folder.

The corpus `html` is the Python docs of Debian's python3.11-doc: `--corpora /usr/share/doc/python3.11`.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sourcebook_indexer import open_bundle
from tests.benchmarks.harness import Row, elapsed_ms
from tests.support import sourcebook

RUNS = 2


@contextmanager
def served(folder):
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def seconds(source, out):
    return elapsed_ms(sourcebook, "index", source, "--out", out) / 1000


def run(corpora):
    tree = corpora.tree("html")
    with tempfile.TemporaryDirectory() as work, served(tree) as url:
        work, crawls, folders = Path(work), [], []
        for number in range(RUNS):
            crawls.append(seconds(f"site:{url}", work / f"site{number}"))
            # For equal work, the folder holds just the pages that the crawl reached.
            pages = open_bundle(work / f"site{number}").snapshot.paths()
            for path in pages:
                (work / "docs" / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(tree / path, work / "docs" / path)
            folders.append(seconds(work / "docs", work / f"folder{number}"))
        crawl, folder = statistics.mean(crawls), statistics.mean(folders)
        yield Row(f"Crawl and index {len(pages)} pages", crawl, "the same folder", folder, "s")
        yield Row(
            "Crawl them again, unchanged",
            seconds(f"site:{url}", work / "site0"),
            "the first crawl",
            crawl,
            "s",
        )
