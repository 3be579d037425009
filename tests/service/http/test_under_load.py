"""A server in the middle of slow greps: its bundle is copied over, more calls arrive, it is told to stop."""

import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.processes import INTERRUPTIBLE, ask_to_stop
from tests.support import (
    WINDOWS,
    Connection,
    command_line,
    descendants,
    eventually,
    not_on_windows,
    serving,
    write_tree,
)

SLOW = "a[ab]{900}[^ab]"
"""Too many states for RE2's automaton. It takes several seconds a megabyte, and matches nothing."""
IMPATIENT = """
import sys
from sourcebook_service.cli import main
from sourcebook_service.http import server
server.SHUTDOWN_SECONDS = 0.2
sys.argv.insert(1, "serve")
sys.exit(main())
"""


@pytest.fixture(scope="module")
def bundle(make_bundle):
    chance = random.Random(0)
    lines = ["".join(chance.choices("ab", k=1000)) + "\n" for _ in range(30)]
    noise = {f"noise/{number}.txt.in": "".join(lines) for number in range(300)}
    settings = "code:\n  include: ['**']\n"
    return make_bundle(noise | {"pot.py": "spout = 1\n", "sourcebook.yaml": settings})


@contextmanager
def slow_greps(server, count):
    # On Windows, the server is the last of a line of launchers.
    family = psutil.Process(server.process.pid), *descendants(server.process)
    *_, process = (each for each in family if " serve " in command_line(each))
    idle = process.num_threads()
    with ThreadPoolExecutor(count) as pool:
        calls = [pool.submit(Connection(server.url).call, "code__grep", pattern=SLOW) for _ in range(count)]
        eventually(lambda: process.num_threads() >= idle + count)
        yield calls


@not_on_windows("Windows refuses to truncate a mapped file")
def test_a_copy_over_the_served_bundle_costs_only_the_calls_under_way(bundle, tmp_path):
    served = shutil.copytree(bundle, tmp_path / "served")
    with serving("--index", served) as server:
        with slow_greps(server, 1) as (call,):
            before = sum(psutil.Process(server.process.pid).cpu_times()[:2])
            eventually(lambda: sum(psutil.Process(server.process.pid).cpu_times()[:2]) > before + 0.1)
            # As `cp` does, but with a long time between opening each file and writing it.
            for part in served.glob("*/code/*"):
                part.write_bytes(b"")
            assert "overwritten during this call" in call.result()
        for part in served.glob("*/code/*"):
            shutil.copyfile(bundle / part.relative_to(served), part)
        eventually(lambda: server.call("code__grep", pattern="spout") == "pot.py:1: spout = 1")
        assert "Traceback" not in server.log


def test_a_quick_call_passes_slow_ones_and_a_stop_answers_them_all(bundle, tmp_path):
    # The script stands where the command's first word does.
    write_tree(tmp_path, {"serve": IMPATIENT})
    with (
        serving("--index", bundle, command=sys.executable, cwd=tmp_path, **INTERRUPTIBLE) as server,
        slow_greps(server, 6) as calls,
    ):
        assert server.call("code__grep", pattern="spout") == "pot.py:1: spout = 1"
        assert not any(call.done() for call in calls)
        ask_to_stop(server.process)
        assert {call.result() for call in calls} == {"Error: the server is stopping. Try again."}
        assert server.process.wait(60) == (130 if WINDOWS else 0)
        assert "Traceback" not in server.log
