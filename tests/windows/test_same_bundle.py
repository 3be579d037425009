"""A bundle is the same whether Linux or Windows builds it. This runs on Linux, and starts Wine itself.

`TREES` lists further folders to compare, as `PATH` does.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sourcebook_indexer import open_bundle
from tests.indexer.formats import test_includes, test_references
from tests.indexer.languages.test_languages import SAMPLES
from tests.indexer.project.test_names import FILES as AWKWARD
from tests.indexer.sources.test_releases import pack
from tests.support import REPOSITORY, sourcebook, write_tree

MIXED = {
    **test_references.FILES,
    **{f"included/{path}": text for path, text in test_includes.FILES.items()},
    **{f"src/{path}": text for path, text in SAMPLES.items()},
    "Doc/Thé.md": "# Thé 🍵\n\n[Zoo](../_Zoo/a.md)\n",
    "_Zoo/a.md": "# Zoo\n",
}
QUESTIONS = [("ls",), ("search", "the first page"), ("code", "open a file"), ("grep", "-l", "[aP]")]


def under_wine(*arguments):
    words = [f"Z:{each}".replace("/", "\\") if isinstance(each, Path) else each for each in arguments]
    done = subprocess.run(
        [REPOSITORY / "tests/windows/run", "sourcebook", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout


def on_linux(*arguments):
    done = sourcebook(*arguments, status=None)
    return done.returncode, done.stdout + done.stderr


def sources(kind, folder):
    """For Linux and for Windows. Neither is a repository, since Wine has no git."""
    if kind == "archive":
        return (pack(folder / "teapot.tgz", AWKWARD),) * 2
    if kind == "mixed, with CRLF":
        crlf = {path: text.replace("\r\n", "\n").replace("\n", "\r\n") for path, text in MIXED.items()}
        return write_tree(folder / "lf/teapot", MIXED), write_tree(folder / "crlf/teapot", crlf)
    ignored = shutil.ignore_patterns(".*", "build", "__pycache__")
    return (shutil.copytree(REPOSITORY / kind, folder / "teapot", ignore=ignored),) * 2


@pytest.mark.parametrize(
    "kind", ["corpus", "mixed, with CRLF", "archive", *filter(None, os.environ.get("TREES", "").split(":"))]
)
def test_each_builds_the_same_parts_and_answers_from_the_others(kind, tmp_path):
    linux, windows = tmp_path / "linux", tmp_path / "windows"
    for run, source, out in zip(
        (on_linux, under_wine), sources(kind, tmp_path), (linux, windows), strict=True
    ):
        status, said = run("index", source, "--out", out)
        assert status == 0, said
    ours, theirs = open_bundle(linux), open_bundle(windows)
    assert list(ours.parts) == list(theirs.parts)
    assert [name for name, part in ours.parts.items() if part.read() != theirs.parts[name].read()] == []
    assert ours.manifest.checksums == theirs.manifest.checksums
    answers = [on_linux(*question, "--index", windows) for question in QUESTIONS]
    assert [under_wine(*question, "--index", linux) for question in QUESTIONS] == answers
    assert answers[0][0] == answers[-1][0] == 0
