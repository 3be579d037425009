import subprocess
import sys

import pytest

# In a process of its own, since a test runner's threads rule out forking.
KILLS_A_WORKER = """
import os
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.parallel import BATCH_BYTES, map_on_cores

os.sched_getaffinity = lambda pid: {0, 1}
try:
    list(map_on_cores(lambda item: os.kill(os.getpid(), 9), range(4), lambda item: BATCH_BYTES))
except SourcebookError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="builds fork only on Linux")
def test_a_killed_worker_is_explained():
    said = subprocess.check_output([sys.executable, "-c", KILLS_A_WORKER], text=True, timeout=60)
    assert said.startswith("a worker process was killed")
