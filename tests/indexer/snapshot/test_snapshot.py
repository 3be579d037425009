from pathlib import Path

import pytest

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.snapshot.files import FILES, PATHS, TEXT
from tests.support import link_folder, write_tree

PATHS_IN_ORDER = [
    ".hidden.py",
    "README.md",
    "a[1].py",
    "pot-lid.py",
    "pot.py",
    "pot/brew.c",
    "pot/brew.md",
    "pot/deep/brew.h",
    "pot/deep/thé.py",
    "pot0.py",
    "{}",
]


@pytest.fixture(scope="module")
def snapshot(make_snapshot):
    return make_snapshot({path: f"first line\nthis is {path}" for path in PATHS_IN_ORDER})


def test_format(make_snapshot):
    parts = make_snapshot({"a.md": "é\n", "z.py": "x", "e.py": ""}).parts
    assert parts[TEXT].read() == "x\né\n".encode()
    assert parts[PATHS].read() == b"e.py\nz.py\na.md\n"
    assert parts[FILES].read() == b"".join(n.to_bytes(8, "little") for n in (0, 0, 2, 0, 1, 3, 0, 0, 1))


def test_files_come_back_as_they_were(snapshot):
    assert snapshot.text("pot/deep/thé.py") == "first line\nthis is pot/deep/thé.py"
    assert (snapshot.size("pot.py"), snapshot.role("README.md")) == (25, Role.DOCUMENT)
    assert snapshot.paths(Role.DOCUMENT) == ["README.md", "pot/brew.md"]
    assert "pot" not in snapshot
    with pytest.raises(NotFound):
        snapshot.data("pot")


def test_entries(snapshot):
    assert list(snapshot.entries(""))[3:7] == ["pot-lid.py", "pot.py", "pot/", "pot0.py"]
    assert list(snapshot.entries("pot")) == ["brew.c", "brew.md", "deep/"]


def test_without_hides_tails_of_private_paths(snapshot, tmp_path):
    assert snapshot.without([Path("/srv/teapot.py"), Path("/srv/brew.c")]) is snapshot
    link_folder(tmp_path / "link", write_tree(tmp_path / "pot/deep", {"thé.py": ""}))
    view = snapshot.without([Path("/srv/pot/deep/brew.h"), tmp_path / "link/thé.py"])
    assert set(snapshot.paths()) - set(view.paths()) == {"pot/deep/brew.h", "pot/deep/thé.py"}
    assert list(view.entries("pot")) == ["brew.c", "brew.md"]
    assert list(SelectedFiles(view, "pot").paths()) == ["pot/brew.c", "pot/brew.md"]
    assert "pot/deep/brew.h" not in view


@pytest.mark.parametrize(
    ("globs", "folder", "expected"),
    [
        ("brew.*", "", "pot/brew.c pot/brew.md pot/deep/brew.h"),
        ("*.{h,md}", "", "README.md pot/brew.md pot/deep/brew.h"),
        ("*.{c,{h,x}}", "", "pot/brew.c pot/deep/brew.h"),
        ("*.[ch]", "", "pot/brew.c pot/deep/brew.h"),
        ("brew.[!c-]", "", "pot/deep/brew.h"),
        ("th?.py", "", "pot/deep/thé.py"),
        ("pot?*.py", "", "pot-lid.py pot0.py"),
        ("pot[[:digit:]].py", "", "pot0.py"),
        ("pot/*", "", "pot/brew.c pot/brew.md"),
        ("./pot.py", "", "pot.py"),
        ("/*.md", "", "README.md"),
        ("pot/**/brew.?", "", "pot/brew.c pot/deep/brew.h"),
        ("**/*.md", "", "README.md pot/brew.md"),
        ("**/deep/**", "", "pot/deep/brew.h pot/deep/thé.py"),
        ("{pot/deep/**,pot/*.c}", "", "pot/brew.c pot/deep/brew.h pot/deep/thé.py"),
        ("deep/", "", "pot/deep/brew.h pot/deep/thé.py"),
        ("deep/*.h", "", ""),
        ("deep/*.h", "pot", "pot/deep/brew.h"),
        ("pot/deep/*.h", "pot", "pot/deep/brew.h"),
        ("*.py", "pot", "pot/deep/thé.py"),
        ("*hidden*", "", ".hidden.py"),
        (r"a\[1\].py", "", "a[1].py"),
        ("a[[]1[]].py", "", "a[1].py"),
        ("a[1*", "", "a[1].py"),
        (r"\{}", "", "{}"),
        ("{}", "", ""),
        ("!deep", "pot", "pot/brew.c pot/brew.md"),
        ("*.c *.h !pot/deep", "", "pot/brew.c"),
        pytest.param("{a,b}" * 200, "", "", id="many braces"),
        pytest.param("*o" * 400 + "x", "", "", id="many stars"),
    ],
)
def test_globs(snapshot, globs, folder, expected):
    assert list(SelectedFiles(snapshot, folder, globs.split()).paths()) == expected.split()


@pytest.mark.parametrize(("glob", "message"), [("*.{py,md", "without its }"), ("[z-a]", "not a valid glob")])
def test_bad_globs(snapshot, glob, message):
    with pytest.raises(SourcebookError, match=message):
        SelectedFiles(snapshot, "", [glob])
