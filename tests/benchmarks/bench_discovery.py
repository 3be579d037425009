"""Choosing a tree's files, beside ripgrep listing them under the same ignore rules."""

import subprocess

from sourcebook_indexer.sources.openers import open_source
from tests.benchmarks.harness import Row, median_ms, program


def discover(tree):
    with open_source(str(tree)) as project:
        return project.files


def run(corpora):
    # Sorting by time makes ripgrep look up each file's status, as discovery must.
    listing = [program("rg"), "--files", "--hidden", "--no-require-git", "--sort=modified"]
    for name in corpora.present("python-docs", "go", "linux"):
        tree = corpora.tree(name)
        theirs = median_ms(subprocess.run, listing, cwd=tree, stdout=subprocess.DEVNULL, check=True)
        yield Row(f"Choose the files of {name}", median_ms(discover, tree), "rg --files", theirs)
