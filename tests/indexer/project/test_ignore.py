import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Reason, Role
from tests.support import not_on_windows, write_tree

FOLDERS = ["", "a/", "b/", "a/b/", "a/b/a/", "b/a.c/"]
NAMES = ["a.c", "ab.c", "b.h", "C.c", "1.c", "é.c", "a b.c", "[a].c", "#a.c", "!a.c", "-.c"]
FILES = [folder + name for folder in FOLDERS for name in NAMES if folder + name != "b/a.c"]
WORDS = r"""
    a b * ** *** *.c a* **.c ?.c ??.c a.c é.c {a,b}.c #a.c \[a].c \#a.c \!a.c
    [ab] [!a]* [^a].c [a-b].? [b-a].h [[:digit:]].c [[:upper:]-].c []a].c [a a[!x]b
"""
SEGMENTS = [*WORDS.split(), "a b.c", "a\\ b.c", "a\\"]
RULE = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(st.sampled_from(SEGMENTS), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", "  ", "\\ ", "\r"]),
).map("".join)
RULES = st.lists(RULE, max_size=4).map(lambda rules: "".join(f"{rule}\n" for rule in rules))


@pytest.fixture(scope="module")
def tree(tmp_path_factory, git):
    folder = write_tree(tmp_path_factory.mktemp("tree"), dict.fromkeys(FILES, ""))
    git(folder, "init", "--quiet")
    return folder


@settings(max_examples=80)
@given(top=RULES, nested=RULES, private=RULES)
@example(top="*.c\n!a.c\n", nested="/ab.c\n!1.c\n", private="b.h\n")
@example(top="*\n!*/\n!*.h\n", nested="", private="")
@example(top="*.c\n!a/\n", nested="", private="")
@example(top="a/\n!a/b.h\n", nested="!a.c\n", private="")
@example(top="\ufeffa/**\n!a/b/\n", nested="", private="!*\n")
def test_the_choice_is_the_same_as_gits(tree, git, describe, top, nested, private):
    write_tree(tree, {".gitignore": top, "a/.gitignore": nested, ".git/info/exclude": private})
    kept_by_git = set(git(tree, "ls-files", "-z", "--others", "--exclude-standard").split("\0"))
    assert {file.path for file in describe(tree).files} == kept_by_git.intersection(FILES)


def test_rules_hold_without_a_repository(root, fates):
    write_tree(root, {".gitignore": "*.py\n!keep.py\nout/\n", "a.py": "", "keep.py": "", "out/a.c": ""})
    found = fates(root)
    assert [found[path] for path in ("a.py", "keep.py", "out/")] == [
        Reason.IGNORED,
        Role.SOURCE,
        Reason.IGNORED,
    ]


def test_an_enormous_ignore_file_is_refused(root, describe):
    with pytest.raises(SourcebookError, match="gitignore is over 128 KiB"):
        describe(write_tree(root, {".gitignore": "*.py\n" * 30_000}))


def test_tracked_files_stay_even_in_an_ignored_folder(root, commit, fates):
    commit(root, {".gitignore": "out/\n*.c\n", "a.c": "", "out/deep/kept.py": ""})
    found = fates(write_tree(root, {"out/deep/new.py": "", "b.c": ""}))
    assert found["a.c"] == found["out/deep/kept.py"] == Role.SOURCE
    assert found["b.c"] == found["out/deep/new.py"] == Reason.IGNORED


def test_a_folder_inherits_the_rules_of_the_repository_around_it(root, commit, fates):
    commit(root, {".gitignore": "/libs/pot/local.py\n", "libs/.gitignore": "*.c\n", "libs/pot/kept.c": ""})
    write_tree(root, {"libs/pot/local.py": "", "libs/pot/a.c": ""})
    assert fates(root / "libs/pot") == {
        "kept.c": Role.SOURCE,
        "local.py": Reason.IGNORED,
        "a.c": Reason.IGNORED,
    }


def test_an_ignored_folder_that_is_asked_for_stands_on_its_own(root, commit, git, describe):
    commit(root, {".gitignore": "*\n"})
    git(root, "tag", "v9")
    project = describe(write_tree(root / "downloads/pot", {"a.py": ""}))
    assert ([file.path for file in project.files], project.version) == (["a.py"], "dev")


def test_a_submodule_has_its_own_rules(root, commit, git, fates):
    commit(root / "sub", {".gitignore": "*.h\n", "a.h": "", "a.c": ""})
    write_tree(root, {"sub/b.h": "", "sub/b.c": ""})
    head = commit(root, {".gitignore": "*.c\n"})
    for name in ("sub", "absent"):
        (root / name).mkdir(exist_ok=True)
        git(root, "update-index", "--add", "--cacheinfo", f"160000,{head},{name}")
    found = fates(root)
    assert found["sub/a.h"] == found["sub/a.c"] == found["sub/b.c"] == Role.SOURCE
    assert (found["sub/b.h"], found["absent/"]) == (Reason.IGNORED, Reason.SUBMODULE)


def test_a_linked_work_tree_shares_its_repositorys_exclude_file(root, commit, git, fates):
    commit(root, {"a.py": ""})
    write_tree(root, {".git/info/exclude": "local.py\n"})
    git(root, "worktree", "add", "--quiet", "../second")
    assert fates(write_tree(root.parent / "second", {"local.py": ""}))["local.py"] == Reason.IGNORED


def test_without_git_a_repository_still_indexes_and_says_what_is_missing(root, commit, describe, monkeypatch):
    commit(root, {".gitignore": "local.py\n", "src/a.py": ""})
    write_tree(root, {"src/local.py": ""})
    monkeypatch.setenv("PATH", "")
    project = describe(root / "src")
    assert [file.path for file in project.files] == ["a.py"]
    assert "git is missing" in project.notes[0]


@not_on_windows("its trap is a shell script")
def test_a_trees_git_configuration_runs_no_program(root, commit, git, describe):
    commit(root, {".gitattributes": "a.py filter=a=b\nb.py filter=c\n", "a.py": "1", "b.py": "1"})
    marker = root.parent / "ran"
    hook = ".git/hooks/post-index-change"
    program = write_tree(root, {hook: f"#!/bin/sh\ntouch {marker}\n"}) / hook
    program.chmod(0o755)
    git(root, "remote", "add", "origin", "https://github.com/acme/teapot")
    git(root, "config", "filter.a=b.required", "true")
    for key in ("core.fsmonitor", "filter.a=b.clean", "filter.c.process", "core.pager", "diff.external"):
        git(root, "config", key, program)
    write_tree(root, {"a.py": "2", "b.py": "2", ".gitignore": "a.py\n"})
    assert describe(root).links.modified == ["a.py", "b.py"]
    assert not marker.exists()
