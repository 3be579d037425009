"""What the code benchmarks share: a tree with exactly a bundle's files, for the peers to read."""

import os
import shutil
import subprocess
from statistics import median

from sourcebook_indexer import open_bundle
from tests.benchmarks.harness import WORK, elapsed_ms, program

ROUNDS = 5


def exported(bundle_folder):
    bundle = open_bundle(bundle_folder)
    tree = WORK / f"{bundle_folder.name}-files"
    stamp, contents = (
        tree.with_suffix(".stamp"),
        repr(sorted(part for part in bundle.manifest.parts.items() if part[0].startswith("code/"))),
    )
    if not stamp.exists() or stamp.read_text() != contents:
        shutil.rmtree(tree, ignore_errors=True)
        tree.with_suffix(".csearch").unlink(missing_ok=True)
        for path in bundle.snapshot.paths():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_bytes(bundle.snapshot.data(path))
        stamp.write_text(contents)
    return tree


def csearch_environment(tree):
    return os.environ | {"CSEARCHINDEX": str(tree.with_suffix(".csearch"))}


def cindex(tree):
    subprocess.run(
        [program("cindex"), "-reset", tree], env=csearch_environment(tree), capture_output=True, check=True
    )


def first_lines(command, count, **options):
    """Runs a peer as `| head` would, but stops it without waiting for its next write."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options) as process:
        lines = [line for _, line in zip(range(count), process.stdout, strict=False)]
        process.kill()
    return lines


def in_rounds(search, cases):
    """Every case once a round, so that no search follows itself."""
    return [[elapsed_ms(search, *case) for case in cases] for _ in range(ROUNDS)]


def medians(rounds):
    return [median(times) for times in zip(*rounds, strict=True)]
