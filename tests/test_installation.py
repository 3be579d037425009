"""Installed away from the checkout, with only its declared dependencies, Sourcebook works."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, SOURCEBOOK, serving, write_tree

UV = shutil.which("uv", path=Path(sys.executable).parent)
PACKAGED = ["pyproject.toml", "README.md", "LICENSE", "indexer", "service"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(scratch):
    run(UV, "build", "--wheel", "--out-dir", scratch, REPOSITORY)
    return next(scratch.glob("*.whl"))


def git_url(scratch):
    scratch.mkdir()
    for name in PACKAGED:
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, scratch / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *command, cwd=scratch)
    return f"git+{scratch.as_uri()}"


@pytest.mark.skipif(not UV, reason="uv is not installed beside this Python")
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_indexes_searches_and_serves(tmp_path, package):
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    lock = REPOSITORY / "requirements.lock"
    run(UV, "pip", "install", "--python", tmp_path / "env", "--constraint", lock, package(tmp_path / "made"))
    command = str(tmp_path / "env" / Path(SOURCEBOOK).relative_to(sys.prefix))
    write_tree(tmp_path / "tea", {"docs/brew.md": "# Brew\n\nSteep it.\n", "pot.go": "func Pour() {}\n"})

    run(command, "index", "tea", "--out", "build", cwd=tmp_path)
    assert run(command, "search", "steep", cwd=tmp_path).startswith("1. brew")
    with serving(command=command, cwd=tmp_path) as server:
        assert server.call("code__symbols", name="Pour").startswith("pot.go:1:")
        assert "rateLimit" in server.call("config__get_config", query="keys | sort")
        assert "Steep it." in server.http.get("/help/docs/brew").text
        assert "Warning" not in server.log
    semantic = [command, "index", "tea", "--out", "build", "--semantic"]
    assert "[semantic]" in subprocess.run(semantic, cwd=tmp_path, capture_output=True, text=True).stderr
