"""Jobs in a child process: which outcomes cost the process, and which keep it."""

import os
import sys

import psutil
import pytest

from sourcebook_indexer.base.isolation import JobStopped, Pool


def process_id(pool):
    return pool.run("os:getpid", seconds=5)


def test_a_process_is_used_again_and_ends_with_its_pool():
    pool = Pool(long_job_seconds=5)
    child = process_id(pool)
    assert process_id(pool) == child != os.getpid()
    del pool
    assert not psutil.pid_exists(child)


def test_a_long_job_is_answered_and_ends_its_process():
    assert not psutil.pid_exists(process_id(Pool(long_job_seconds=0)))


@pytest.mark.parametrize(
    ("job", "error"),
    [
        (("builtins:sum", range(10**12)), JobStopped),
        (("os:abort",), JobStopped),
        (("builtins:int", "tea"), ChildProcessError),
    ],
)
def test_a_job_that_goes_wrong_leaves_the_pool_working(job, error):
    pool = Pool(long_job_seconds=5)
    with pytest.raises(error):
        pool.run(*job, seconds=0.1)
    assert pool.run("builtins:int", "7", seconds=5) == 7


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not enforce the limit")
def test_a_job_that_needs_too_much_memory_is_stopped():
    pool = Pool(long_job_seconds=5, max_bytes=64 << 20)
    assert len(pool.run("builtins:bytes", 1 << 20, seconds=5)) == 1 << 20
    with pytest.raises(JobStopped):
        pool.run("builtins:exec", "data = [b'x' * 1024 * n for n in range(1000)]", seconds=5)
