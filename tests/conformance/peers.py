"""Where the other implementations are installed."""

import subprocess
from pathlib import Path

from tests.support import REPOSITORY

HERE = Path(__file__).parent
FOLDER = REPOSITORY / ".bench" / "conformance"
NODE_BIN = FOLDER / "node_modules" / ".bin"
OLD_PYTHON = FOLDER / "python" / "bin" / "python"
OLD_SDK = "mcp==1.30.0"


def output_of(*command):
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
