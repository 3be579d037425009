"""`name@version` holds that release and nothing else."""

import io
import json
from contextlib import redirect_stdout

import pytest

from sourcebook_indexer.base.errors import NotFound
from sourcebook_indexer.project.tags import find_release, release_tags
from sourcebook_indexer.sources.git import check_out_release
from sourcebook_service.cli.index import index_command
from tests.support import sourcebook, write_tree


def npm(name, version, **more):
    return json.dumps({"name": name, "version": version, **more})


def cargo(name, version):
    return f'[package]\nname = "{name}"\nversion = "{version}"\n'


SHOP = {
    "package.json": npm("shop", "1.0.0", private=True),
    "packages/core/package.json": npm("@shop/core", "2.0.0"),
    "packages/utils/package.json": npm("@shop/utils", "0.3.1"),
}
CRATES = {"Cargo.toml": cargo("teapot", "14.1.0"), "crates/ignore/Cargo.toml": cargo("ignore", "0.4.23")}
WORKSPACE = {
    "package.json": npm("teapot", "1.0.0", private=True),
    "packages/teapot/package.json": npm("@acme/teapot", "0.41.7"),
}
GEM = {
    "package.json": npm("teapot", "0.3.3"),
    "teapot.gemspec": "spec.version = Teapot::VERSION",
    "lib/teapot/version.rb": 'module Teapot\n  VERSION = "0.10.1".freeze\nend',
}


@pytest.fixture(autouse=True)
def _own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(tmp_path / "library"))
    monkeypatch.chdir(tmp_path)


def indexed(*arguments):
    """The label that `sourcebook index` prints."""
    with redirect_stdout(io.StringIO()) as printed:
        index_command.invoke("index", list(map(str, arguments)))
    return printed.getvalue().removeprefix("Indexed ").split()[0]


def test_work_after_a_release_never_takes_its_name(root, commit, git):
    released = commit(root, {"VERSION": "1.0", "a.py": "released"})
    git(root, "tag", "1.0")
    assert indexed(write_tree(root, {"notes.log": "left out, so no edit"})) == "teapot@1.0"
    assert indexed(write_tree(root, {"new.py": ""})) == "teapot@1.0+dev"
    assert f"commit {released[:12]}, edited" in sourcebook("info", "teapot").stdout
    later = commit(root, {"a.py": "unreleased", "new.py": ""})
    assert indexed(root) == "teapot@1.0+dev"
    assert [line.split(", ")[2:] for line in sourcebook("list").stdout.splitlines()] == [
        [f"commit {later[:12]}"],
        [f"commit {released[:12]}"],
    ]
    assert "L1: released" in sourcebook("read", "a.py", "-p", "teapot@1.0").stdout
    assert "L1: unreleased" in sourcebook("read", "a.py").stdout
    assert indexed(root, "--version", "1.1") == "teapot@1.1"


def test_without_a_declared_version_work_is_dev_and_the_newest(root, commit, git):
    commit(root, {"a.py": "1"})
    git(root, "tag", "v1.0")
    assert indexed(write_tree(root, {"a.py": "2"})) == "teapot@v1.0+dev"
    commit(root, {"a.py": "3"})
    assert indexed(root) == "teapot@dev"
    assert indexed(root, "--ref", "1.0") == "teapot@v1.0"
    assert "L1: 3" in sourcebook("read", "a.py").stdout


@pytest.mark.parametrize(
    ("files", "tags", "folder", "label"),
    [
        ({}, "v1.2.0 v1.2.0-rc.1 v1", "", "teapot@v1.2.0"),
        ({}, "teapot-1.40.0", "", "teapot@1.40.0"),
        ({}, "rel_2_0_36", "", "teapot@2.0.36"),
        ({}, "llvmorg-17.0.1", "", "teapot@17.0.1"),
        ({"VERSION": "1.0"}, "nightly before-refactor before-1.0 fix-2.3", "", "teapot@1.0+dev"),
        ({"sourcebook.yaml": "version: 1.10"}, "", "", "teapot@1.10+dev"),
        ({"sourcebook.yaml": "version: 1.10"}, "v1.10.0", "", "teapot@1.10"),
        ({"sourcebook.yaml": "version: 1.10"}, "v1.11", "", "teapot@v1.11"),
        (SHOP, "@shop/core@2.0.0 @shop/utils@0.3.1", "packages/utils", "utils@0.3.1"),
        (SHOP, "@shop/utils@2.0.0 v3.0.0", "packages/core", "core@2.0.0+dev"),
        (SHOP, "v2.0.0", "packages/core", "core@v2.0.0"),
        (CRATES, "ignore-0.4.23", "", "teapot@14.1.0+dev"),
        (CRATES, "ignore-14.1.0", "", "teapot@14.1.0+dev"),
        (WORKSPACE, "", "", "teapot@0.41.7+dev"),
        (WORKSPACE, "@acme/teapot@0.41.7 @acme/lid@5.0.0", "", "teapot@0.41.7"),
        (GEM, "", "", "teapot@0.10.1+dev"),
        ({"DESCRIPTION": "Package: teapot\nVersion: 1.1-4\n"}, "", "", "teapot@1.1-4+dev"),
        (
            {"pyproject.toml": '[project]\nname = "teapot"', "package.json": SHOP["package.json"]},
            "",
            "",
            "teapot@dev",
        ),
    ],
)
def test_a_package_takes_its_own_version(root, commit, git, files, tags, folder, label):
    commit(root, files | {"a.py": ""})
    for tag in tags.split():
        git(root, "tag", tag)
    assert indexed(root / folder) == label


def test_a_tag_that_is_no_release_is_not_linked(root, commit, git, describe):
    commit(root, {"a.py": ""})
    git(root, "remote", "add", "origin", "https://github.com/acme/kettle")
    git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(root, "tag", "before-refactor")
    assert f"/blob/{git(root, 'rev-parse', 'HEAD')}/" in describe(root).links.source("a.py")


def test_an_edit_inside_a_submodule_counts(root, commit, git):
    commit(root / "lid", {"b.py": "1"})
    git(root, "init", "--quiet")
    git(root, "add", "--no-warn-embedded-repo", "lid")
    commit(root, {".gitmodules": '[submodule "lid"]\n\tpath = lid\n', "VERSION": "1.0"})
    git(root, "tag", "1.0")
    assert indexed(root) == "teapot@1.0"
    assert indexed(write_tree(root, {"lid/b.py": "2"})) == "teapot@1.0+dev"


def test_a_ref_finds_the_packages_own_tag(root, commit, git, tmp_path):
    commits = {}
    for tag in ("lid-2.0.36", "rel_2_0_36", "teapot-1.40.0"):
        commits[tag] = commit(root, {"a.py": tag})
        git(root, "tag", tag)
    assert [indexed(root.as_uri(), "--ref", ref) for ref in ("2.0.36", "1.40.0")] == [
        "teapot@2.0.36",
        "teapot@1.40.0",
    ]
    for version in ("2.0.36", "1.40.0"):
        (tmp_path / version).mkdir()
    assert check_out_release(root.as_uri(), ["lid"], "2.0.36", tmp_path / "2.0.36") == commits["lid-2.0.36"]
    with pytest.raises(NotFound, match="no tag for version"):
        check_out_release(root.as_uri(), ["lid"], "1.40.0", tmp_path / "1.40.0")


@pytest.mark.parametrize(
    ("tag", "package", "version"),
    [
        ("v266", "", "v266"),
        ("r128", "", "128"),
        ("n6.1", "", "6.1"),
        ("release/1.2", "", "1.2"),
        ("REL_16_1", "", "16.1"),
        ("v3_3_0_rc1", "", "v3.3.0-rc1"),
        ("2024-02-01", "", "2024-02-01"),
        ("go1.19", "go", "1.19"),
        ("curl-8_5_0", "curl", "8.5.0"),
        ("OpenSSL_1_1_1w", "openssl", "1.1.1w"),
        ("oauth2-v2.4", "oauth2", "2.4"),
        ("log4j-2.1", "log4j", "2.1"),
        ("libssh2_1.11.0", "libssh2", "1.11.0"),
        ("gson-parent-2.10.1", "gson", "2.10.1"),
        ("swift-5.9-RELEASE", "swift", "5.9"),
        ("sdk/metric/v1.21.0", "sdk-metric", "v1.21.0"),
        ("langchain-core==0.3.1", "langchain-core", "0.3.1"),
    ],
)
def test_tags_are_read_as_projects_write_them(tag, package, version):
    assert release_tags([tag, "latest", "fix-123", "3fa9c17", "nightly-2024-01-01"]) == [
        (tag, package, version)
    ]


@pytest.mark.parametrize(
    ("tag", "version"),
    [("v1.2.0-beta.1", "1.2.0b1"), ("2024.02.02", "2024.2.2"), ("v5.0", "5.0.0"), ("@shop/tea@3.1", "3.1")],
)
def test_a_registry_may_respell_a_tags_version(tag, version):
    assert find_release(["v1.2.0", tag, "v5.0.1", "@shop/lid@3.1"], ["tea"], version) == tag
