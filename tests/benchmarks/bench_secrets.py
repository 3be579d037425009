"""Masking, beside one RE2 pass that finds nothing, in processor time.

Run as `python -m tests.benchmarks.bench_secrets TREE...`, it prints each line that masking changes.
"""

import sys
import time
from pathlib import Path

import re2

from sourcebook_indexer.base.secrets import mask_secrets
from sourcebook_indexer.project.model import MAX_FILE_BYTES
from tests.benchmarks.harness import Row
from tests.benchmarks.planted_secrets import planted_secrets

ABSENT = re2.compile(rb"[a-z]{3}\x00[0-9]")


def texts(tree):
    """Every text file, also those that a bundle leaves out."""
    for path in sorted(tree.rglob("*")):
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            data = path.read_bytes()
            if b"\0" not in data:
                yield path, data


def megabytes_a_second(tree, work):
    size = seconds = 0
    for _, data in texts(tree):
        started = time.process_time()
        work(data)
        seconds += time.process_time() - started
        size += len(data)
    return size / 1e6 / seconds


def changed_lines(tree):
    for path, data in texts(tree):
        if (masked := mask_secrets(data)) != data:
            pairs = zip(data.split(b"\n"), masked.split(b"\n"), strict=True)
            yield from ((path, number, old) for number, (old, new) in enumerate(pairs, 1) if old != new)


def run(corpora):
    planted = [each for seed in range(10) for each in planted_secrets(seed, "held-out")]
    masked = sum(secret.encode() not in mask_secrets(text.encode()) for _, text, secret in planted)
    yield Row("Secrets of the second set masked", masked, "planted", len(planted), "", higher_is_better=True)
    for name in corpora.present("go", "linux", "python-docs"):
        ours, floor = (megabytes_a_second(corpora.tree(name), work) for work in (mask_secrets, ABSENT.search))
        yield Row(f"Masking {name}", ours, "one RE2 pass", floor, "MB/s", higher_is_better=True)


if __name__ == "__main__":
    for tree in sys.argv[1:]:
        for path, number, line in changed_lines(Path(tree)):
            print(f"{path}:{number}: {line.decode(errors='replace').strip()[:200]}")
