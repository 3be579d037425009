import os
import subprocess

import pytest

from tests.support import SOURCEBOOK


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with open("/dev/full", "w") as full:
        environment = os.environ | {"PYTHONUNBUFFERED": ""}
        done = subprocess.run([SOURCEBOOK, "now"], stdout=full, stderr=subprocess.PIPE, env=environment)
    assert (done.returncode, done.stderr) == (2, b"Error: [Errno 28] No space left on device\n")
