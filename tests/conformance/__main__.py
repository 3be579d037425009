"""Installs real MCP clients, servers and the official suite, then runs the tests that use them."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conformance.peers import FOLDER, HERE, NODE_BIN, OLD_PYTHON, OLD_SDK

CURRENT_SDK_TESTS = HERE.parent / "service" / "mcp" / "test_sdk_client.py"

npm, uv = shutil.which("npm"), shutil.which("uv", path=os.path.dirname(sys.executable))
if not npm or not uv:
    sys.exit("The conformance tests need npm on PATH, of any version. Run them with `make conformance`.")

FOLDER.mkdir(parents=True, exist_ok=True)
for name in ("package.json", "client.mjs"):
    shutil.copy(HERE / name, FOLDER)
subprocess.run([npm, "install", "--no-audit", "--no-fund", "--loglevel", "error"], cwd=FOLDER, check=True)
if not OLD_PYTHON.exists():
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, OLD_PYTHON.parent.parent], check=True)
subprocess.run([uv, "pip", "install", "--quiet", "--python", OLD_PYTHON, OLD_SDK], check=True)

# The `node` package brings a Node that is new enough for the suite.
os.environ["PATH"] = f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"
sys.exit(pytest.main([str(HERE), str(CURRENT_SDK_TESTS), *sys.argv[1:]]))
