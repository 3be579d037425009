"""Nothing is missing in silence, nothing private goes in, and nothing is lost."""

import json
import os
import shutil
import subprocess

import pytest

from sourcebook_indexer import open_bundle
from tests.processes import kill, not_under_wine
from tests.support import (
    REPOSITORY,
    SOURCEBOOK,
    WINDOWS,
    eventually,
    link_folder,
    not_on_windows,
    sourcebook,
    write_tree,
)

CELLS = [
    {"cell_type": "code", "outputs": [{"text": ["DB=plumcake\n", "x" * 5_000_000]}], "source": ["!env"]},
    {"cell_type": "markdown", "source": ['Say "outputs": [] and descale.']},
]
NOTEBOOK = json.dumps({"cells": CELLS, "metadata": {"widgets": {"state": "plumcake"}}}, indent=1)
TRACKED = {
    "README.md": "# Teapot\n\nneedle\n",
    "sourcebook.YAML": "name: kettle",
    "app/__init__.py": "",
    "app/secrets.py": "needle",
    "app/vendor/views.py": "needle",
    "src/app/api/tests/route.ts": "needle",
    "src/nul.js": 'needle = "\0"',
    "book/src/SUMMARY.md": "- [Unit](tests/unit.md)",
    "book/src/tests/unit.md": "needle",
    "__e2e__/fixtures/tabs.md": "needle",
    ".github/ISSUE_TEMPLATE/bug.md": "needle",
    ".claude/notes.md": "needle",
    "src/.env": "needle",
    "deploy/values.yaml": "needle",
    "plot.ipynb": NOTEBOOK,
    "big.py": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "far/away/a.py": "needle",
    "stray.md": "# Größe\n\n".encode() + b"\xa9 Tea",
    "tea.md": "# お茶\n\nお茶を入れる\n".encode("shift_jis"),
}
UNTRACKED = dict.fromkeys(
    ["env.sh", "app/local_settings.py", "passwords.md", "app/password_reset.py"], "needle"
)


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """The build's summary, and a way to run commands on its bundle."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    root = write_tree(tmp_path_factory.mktemp("gaps") / "teapot", TRACKED)
    for command in ("init -q", "add .", "commit -qm Start", "sparse-checkout set --no-cone /* !/far/"):
        subprocess.run(
            ["git", "-c", "user.name=Tea", "-c", "user.email=tea@example.com", *command.split()],
            cwd=root,
            check=True,
        )
    bundle = root.with_name("bundle")
    summary = sourcebook("index", write_tree(root, UNTRACKED), "--out", bundle).stdout
    return summary, lambda *arguments, status=0: sourcebook(*arguments, "--index", bundle, status=status)


def test_ordinary_files_go_in_and_private_ones_stay_out(indexed):
    _, run = indexed
    assert set(run("grep", "-l", "needle|plumcake").stdout.split()) == {
        *("README.md", "app/secrets.py", "app/password_reset.py", "app/vendor/views.py", "src/nul.js"),
        *("src/app/api/tests/route.ts", "book/src/tests/unit.md"),
        *(".github/ISSUE_TEMPLATE/bug.md", ".claude/notes.md"),
    }
    hits = run("search", "needle").stdout
    assert "book/src/tests/unit" in hits
    assert not any(name in hits for name in ("tabs", "ISSUE_TEMPLATE", ".claude"))


def test_a_notebook_keeps_its_lines_without_its_outputs(indexed):
    _, run = indexed
    line = NOTEBOOK[: NOTEBOOK.index("descale")].count("\n") + 1
    assert run("grep", "descale").stdout.startswith(f"plot.ipynb:{line}: ")
    assert 'Say "outputs": [] and descale.' in run("get", "plot").stdout


def test_the_summary_names_each_gap_and_doubt(indexed):
    summary, run = indexed
    for words in (
        "Indexed kettle@dev",
        "1 file that git does not track went in",
        "3  untracked, and named like credentials",
        "Git LFS pointer  (big.py)",
        "outside the sparse checkout  (far/)",
        "read as cp1252, not as UTF-8  (stray.md)",
        "read as cp932, not as UTF-8  (tea.md)",
    ):
        assert words in summary
    assert "お茶を入れる" in run("get", "tea").stdout


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("grep absent", '"__e2e__/" (test; use --tests)'),
        ("ls deploy", '"deploy/values.yaml" (data or configuration; name it under code.include'),
        ("find local_*.py app", "`git add` it"),
        ("ls far/away", "git sparse-checkout disable"),
        ("grep absent app", '"app/local_settings.py" (untracked'),
        ("grep absent app -g *.go", None),
        ("grep absent src", None),
        ("symbols absent", "use --tests"),
        ("find .env src", "src/.env"),
    ],
)
def test_an_empty_answer_names_what_was_left_out_and_could_hold_it(indexed, command, advice):
    error = indexed[1](*command.split(), status=1).stderr
    assert advice in error if advice else "left out" not in error


def test_an_empty_answer_names_the_bundle_that_hides_the_library(tmp_path, make_bundle):
    shutil.copytree(bundle := make_bundle({"a.md": "tea", "a.py": ""}), tmp_path / "build")
    shutil.copytree(bundle, tmp_path / "library/teapot@dev")
    for command in ("search", "grep"):
        done = sourcebook(command, "absent", status=1, cwd=tmp_path, env={"SOURCEBOOK_HOME": "library"})
        assert "Looked in teapot@dev, the bundle in ./build" in done.stderr


@not_under_wine("Wine makes no junction that Python can delete")
def test_removing_a_link_leaves_its_target(tmp_path, make_bundle):
    bundle = make_bundle({"a.md": "tea"})
    link_folder(tmp_path / "teapot@dev", bundle)
    link_folder(tmp_path / "gone@1", gone := write_tree(tmp_path / "nowhere", {}))
    gone.rmdir()
    for name in "teapot@dev", "gone@1":
        sourcebook("remove", name, env={"SOURCEBOOK_HOME": str(tmp_path)})
    assert not os.listdir(tmp_path)
    open_bundle(bundle).verify()


@not_on_windows("the Makefile is for Linux and macOS")
def test_make_clean_keeps_to_the_clone(tmp_path):
    write_tree(tmp_path, {"clone/.venv/a": "", "clone/build/a": "", "mine/a": ""})
    shutil.copy(REPOSITORY / "Makefile", tmp_path / "clone")
    environment = os.environ | {"VENV": str(tmp_path / "mine")}
    subprocess.run(["make", "--silent", "clean"], cwd=tmp_path / "clone", env=environment, check=True)
    assert (os.listdir(tmp_path / "clone"), os.listdir(tmp_path / "mine")) == (["Makefile"], ["a"])


def test_watching_outlives_a_new_folder_and_an_odd_name(tmp_path):
    site, out = write_tree(tmp_path / "site", {"a.md": "tea"}), tmp_path / "out"

    def wait_for(name):
        eventually(lambda: (out / "manifest.json").exists() and name in open_bundle(out).snapshot, 60)

    with subprocess.Popen(
        [SOURCEBOOK, "index", site, "--out", out, "--watch"], stderr=subprocess.PIPE
    ) as watcher:
        try:
            assert b"Watching" in watcher.stderr.readline()
            for name, replaces in [("b.md", False), ("c.md", True), ("d.md", False)]:
                if replaces:
                    shutil.rmtree(site)
                write_tree(site, {name: "tea", "café.md" if WINDOWS else os.fsdecode(b"caf\xe9.md"): name})
                wait_for(name)
        finally:
            kill(watcher)
        assert b"Traceback" not in watcher.stderr.read()
