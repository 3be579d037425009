import os
import shutil
import subprocess

import pytest

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.grep import signing
from sourcebook_indexer.project.model import ProjectFile, Role
from sourcebook_indexer.snapshot import writer as snapshot_writer
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.sources.openers import open_source
from sourcebook_indexer.store.parts import open_unsealed
from tests.support import write_tree


@pytest.fixture(scope="module", autouse=True)
def _no_personal_git_settings():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", os.devnull)
        yield


@pytest.fixture(scope="session")
def git():
    if not shutil.which("git"):
        pytest.skip("git is not installed")

    def run(folder, *arguments):
        identity = ["-c", "user.name=Tea", "-c", "user.email=tea@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()

    return run


@pytest.fixture(scope="session")
def commit(git):
    """Writes files and commits them, ignored or not, in a repository that it makes if need be."""

    def write(folder, files):
        write_tree(folder, files)
        git(folder, "init", "--quiet", "--initial-branch=main")
        git(folder, "add", "--force", "--", *files)
        git(folder, "commit", "--quiet", "--message=Change")
        return git(folder, "rev-parse", "HEAD")

    return write


@pytest.fixture(scope="session")
def describe():
    def run(source, **options):
        with open_source(str(source), **options) as project:
            return project

    return run


@pytest.fixture(scope="session")
def fates(describe):
    """Each path's role, or the reason why it is left out."""

    def run(source, **options):
        project = describe(source, **options)
        return {file.path: file.role for file in project.files} | {
            o.path: o.reason for o in project.omissions
        }

    return run


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "teapot", {})


@pytest.fixture(scope="session")
def make_snapshot(tmp_path_factory):
    """Of `{path: text}`. Small blocks give many borders, and signatures that rule out all they can."""

    def make(files, block_bytes=2):
        folder = tmp_path_factory.mktemp("snapshot")
        listed = [
            ProjectFile(path, Role.DOCUMENT if path.endswith(".md") else Role.SOURCE, "", len(text), 0)
            for path, text in files.items()
        ]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(signing, "MAX_BLOCK_BYTES", block_bytes)
            patch.setattr(snapshot_writer, "BATCH_BYTES", 2000)
            snapshot_writer.write_snapshot(folder, listed, lambda file: files[file.path].encode(), silent)
            signing.write_signatures(folder, silent)
        return Snapshot(open_unsealed(folder))

    return make
