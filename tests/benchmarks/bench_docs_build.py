"""A whole `sourcebook index` of a manual, beside a plain Whoosh writer on the raw text of its files."""

import shutil

from sourcebook_indexer import open_bundle
from sourcebook_indexer.project.model import Role
from tests.benchmarks.harness import WORK, Row, median_ms
from tests.benchmarks.search_peers import StockWhoosh
from tests.support import sourcebook


def run(corpora):
    tree, out = corpora.tree("python-docs"), WORK / "docs-build"

    def build():
        shutil.rmtree(out, ignore_errors=True)
        sourcebook("index", tree, "--out", out)

    ours = median_ms(build, runs=3)
    snapshot = open_bundle(out).snapshot
    texts = [snapshot.text(path) for path in snapshot.paths(Role.DOCUMENT)]
    theirs = median_ms(StockWhoosh, texts, WORK / "peer", runs=3)
    yield Row("Full docs build, python-docs", ours / 1000, "a plain Whoosh writer", theirs / 1000, "s")
