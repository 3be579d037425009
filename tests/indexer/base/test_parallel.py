import subprocess
import sys

from sourcebook_indexer import build
from sourcebook_indexer.base import parallel
from tests.support import write_tree

# In a process of its own, since a test runner's threads rule out forking.
KILLS_A_WORKER = """
import os
from sourcebook_indexer.base import parallel
from sourcebook_indexer.base.errors import SourcebookError

parallel.usable_cores = lambda: 2
parallel.TRIAL_SECONDS = parallel.FRESH_WORKERS_SECONDS = 0
try:
    list(parallel.map_on_cores(os._exit, [9] * 4, lambda item: parallel.BATCH_BYTES))
except SourcebookError as error:
    print(error)
"""


def test_a_killed_worker_is_explained():
    said = subprocess.check_output([sys.executable, "-c", KILLS_A_WORKER], text=True, timeout=60)
    assert said.startswith("a worker process was killed")


def test_fresh_processes_build_the_same_bundle(tmp_path, monkeypatch):
    files = {"pyproject.toml": '[project]\nname = "tea"\nversion = "1"', "tea/__init__.py": ""}
    for number in range(2):
        files[f"docs/page{number}.md"] = f"# Kettle {number}\n\nSteep the leaves.\n"
        files[f"tea/pot{number}.py"] = f'def pour{number}(cups):\n    """Fills the cups."""\n'
    project = write_tree(tmp_path / "tea", files)
    alone = build(project, tmp_path / "alone").bundle.manifest

    copies, pickled = {}, parallel._pickled
    monkeypatch.setattr(parallel, "_pickled", lambda work: copies.setdefault(work, pickled(work)))
    monkeypatch.setattr(parallel, "_batches", lambda sizes: [range(len(sizes)), range(0)])
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(parallel, "can_fork_workers", lambda: False)
    monkeypatch.setattr(parallel, "FRESH_WORKERS_SECONDS", 0)
    monkeypatch.setattr(parallel, "TRIAL_SECONDS", 0)
    shared = build(project, tmp_path / "shared").bundle.manifest
    assert (shared.parts, shared.checksums) == (alone.parts, alone.checksums)
    assert copies and all(copies.values()), "a stage would use one core"
