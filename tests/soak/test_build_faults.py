import gc
import os
import random
import shutil
import subprocess
import time

import pytest

from sourcebook_indexer import build
from sourcebook_indexer.store.manifest import generations
from tests.processes import kill
from tests.soak.editions import whole_edition, write_edition
from tests.support import SOURCEBOOK, WINDOWS, eventually, not_on_windows, sourcebook


def start_build(project, out):
    gc.collect()  # Windows deletes no generation that this process still has mapped
    return subprocess.Popen([SOURCEBOOK, "index", project, "--out", out], stdout=subprocess.DEVNULL)


def start_writing(project, out):
    """A build that has reached its new generation."""
    before = set(generations(out))
    process = start_build(project, out)
    while process.poll() is None and set(generations(out)) <= before:
        time.sleep(0.001)
    return process


def assert_tidy(out):
    (generation,) = generations(out)
    assert {path.name for path in out.iterdir()} <= {"manifest.json", ".sourcebook.lock", generation.name}


def test_a_killed_build_leaves_the_old_bundle_or_the_new(tmp_path, long):
    project, out, moments = tmp_path / "tea", tmp_path / "out", random.Random(1)
    process = start_writing(write_edition(project, 0), out)
    started = time.monotonic()
    assert process.wait() == 0
    writing_seconds = time.monotonic() - started
    current, kept = 0, 0
    for edition in range(1, 101 if long else 5):
        process = start_writing(write_edition(project, edition), out)
        time.sleep(0 if edition == 1 else moments.uniform(0, writing_seconds))
        kill(process)
        previous, current = current, whole_edition(out)
        assert current in (previous, edition)
        kept += current == previous
    print(f"\n{edition} builds killed: {kept} left the old bundle, {edition - kept} the new")
    assert kept
    assert start_build(write_edition(project, edition + 1), out).wait() == 0
    assert whole_edition(out) == edition + 1
    assert_tidy(out)


def test_builds_at_once_take_turns(tmp_path, long):
    out = tmp_path / "out"
    for turn in range(10 if long else 1):
        editions = 2 * turn, 2 * turn + 1
        projects = [write_edition(tmp_path / f"tea{edition}", edition) for edition in editions]
        builds = [start_build(project, out) for project in projects]
        eventually((out / "manifest.json").exists, 120)
        while any(process.poll() is None for process in builds):
            assert whole_edition(out) <= editions[1]
            time.sleep(0.05)
        assert [process.returncode for process in builds] == [0, 0]
        assert (last := whole_edition(out)) in editions
        if WINDOWS:
            # This test was reading the first generation when the second was published.
            assert start_build(projects[editions.index(last)], out).wait() == 0
        assert_tidy(out)


@not_on_windows("Windows cannot limit the size of a process's files")
def test_a_refused_write_leaves_the_old_bundle(tmp_path):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    project, out = tmp_path / "tea", tmp_path / "out"
    build(write_edition(project, 1), out)
    done = sourcebook("index", write_edition(project, 2), "--out", out, status=2, preexec_fn=limit_file_size)
    assert "cannot write the bundle" in done.stderr
    assert whole_edition(out) == 1
    assert_tidy(out)


@pytest.fixture
def small_disk(tmp_path, long):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if not long or not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a real full disk needs `make soak` and the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_fills_at_any_stage_leaves_the_old_bundle(tmp_path, small_disk):
    project, out, ballast = tmp_path / "tea", small_disk / "out", small_disk / "ballast"
    needed = sum(part.size for part in build(write_edition(project, 1), out).bundle.parts.values())
    write_edition(project, 2)
    for twentieth in range(20):
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(os.urandom(shutil.disk_usage(small_disk).free - needed * twentieth // 20))
        assert "No space left" in sourcebook("index", project, "--out", out, status=2).stderr
        assert whole_edition(out) == 1
        assert_tidy(out)
    ballast.unlink()
    sourcebook("index", project, "--out", out)
    assert whole_edition(out) == 2
