"""Names that some platform forbids or confuses, and links however they were checked out."""

import os
import re
import subprocess
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook_indexer import SourcebookError, build
from sourcebook_indexer.base.filenames import DiskLayout, folded, unescaped
from sourcebook_indexer.base.platform import long_path
from sourcebook_indexer.project.model import Reason, Role
from sourcebook_indexer.project.remotes import parse_remote
from sourcebook_indexer.store.home import folders_named
from tests.indexer.sources.test_releases import pack
from tests.support import link_folder, not_on_windows, serving, sourcebook, write_tree

COMPOSED, DECOMPOSED = (normalize(form, "thé") for form in ("NFC", "NFD"))
AWKWARD = [
    *("Tea.md", "tea.md", "Pot/a.md", "pot/a.md", f"{COMPOSED}.md", f"{DECOMPOSED}.md"),
    *("aux.md", "NUL/com1.py", 'a<b>:"|?*.md', "c:d.md", "dot./space /a.md", "dot/space/a.md"),
    *("teapots-and-kettles.md", "TEAPOT~1.md", "/".join(["steep" * 10] * 7) + ".md"),
]
FILES = {path: f"# Page {number}\n" for number, path in enumerate(AWKWARD)}


def texts(bundle):
    return {path: bundle.snapshot.text(path) for path in bundle.snapshot.paths()}


def commit_without_a_checkout(folder, files, links=()):
    """The disk need not be able to hold the names."""
    lines = ["commit refs/heads/main", "committer Tea <tea@example.com> 1 +0000", "data 0"]
    for path, text in files.items():
        mode = 120000 if path in links else 100644
        lines += [f"M {mode} inline {path}", f"data {len(text.encode())}", text]
    script = "\n".join([*lines, "reset refs/tags/v1.0", "from refs/heads/main", ""])
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=folder, check=True)
    importing = [
        "git",
        "-c",
        "core.ignorecase=false",
        "-c",
        "core.protectNTFS=false",
        "fast-import",
        "--quiet",
    ]
    subprocess.run(importing, cwd=folder, input=script.encode(), check=True)


@given(
    st.lists(st.lists(st.sampled_from([*"aA.: ?/é\udc80", "e\u0301", "nul", "~1"]), max_size=5).map("".join))
)
def test_every_path_gets_a_place_of_its_own_that_any_disk_takes(paths):
    paths = {path for path in paths if {"", ".", ".."}.isdisjoint(path.split("/"))}
    layout = DiskLayout()
    places = {path: layout.place(path) for path in sorted(paths)}
    assert len({folded(place) for place in places.values()}) == len(paths)
    for path, place in places.items():
        assert unescaped(place) == path.replace("\udc80", "\x01")
        for name in place.split("/"):
            assert name.encode() and set(name).isdisjoint(":?") and name[-1] not in ". "
            assert name.partition(".")[0].rstrip(" ") != "nul"


@pytest.mark.parametrize("suffix", [".zip", ".tgz"])
def test_an_archive_keeps_every_name(tmp_path, suffix):
    unfit = {"茶" * 90 + ".md": "# Long", "bell\a.md": "# Bell", ".GIT/config": ""}
    bundle = build(pack(tmp_path / f"tea{suffix}", FILES | unfit), tmp_path / "out").bundle
    assert texts(bundle) == FILES
    assert [left.reason for left in bundle.omissions()] == [Reason.BAD_NAME, Reason.LONG_NAME]


@pytest.mark.parametrize("ignores_case", ["false", "true"])
def test_a_fetched_tag_keeps_every_name_with_its_link(root, tmp_path, git, monkeypatch, ignores_case):
    for name, value in {"COUNT": "1", "KEY_0": "core.ignorecase", "VALUE_0": ignores_case}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    commit_without_a_checkout(root, FILES)
    git(root, "remote", "add", "origin", "https://github.com/acme/teapot")
    bundle = build(root, tmp_path / "out", ref="v1.0").bundle
    assert (bundle.label, bundle.manifest.commit) == ("teapot@v1.0", git(root, "rev-parse", "v1.0"))
    assert texts(bundle) == FILES
    assert all(bundle.links.source(path, 1).endswith("#L1") for path in FILES)
    assert bundle.links.source("c:d.md") == "https://github.com/acme/teapot/blob/v1.0/c%3Ad.md"


def test_a_folder_may_hold_long_paths_and_the_names_of_devices(root, fates):
    files = {"aux.md": "# A", AWKWARD[-1]: "# B"}
    write_tree(type(root)(long_path(root)), files)
    assert fates(root) == dict.fromkeys(files, Role.DOCUMENT)


def test_links_and_includes_tell_twins_apart_and_forgive_the_unicode_form(tmp_path):
    targets = ["Tea", "tea", "Tea.md", f"{COMPOSED}s.md", f"{COMPOSED}s#{COMPOSED}", "aux.md"]
    files = {
        "index.md": " ".join(f"[a]({target})" for target in targets),
        "Tea.md": "# Upper",
        "tea.md": "# Lower",
        f"{DECOMPOSED}s.md": f"# Teas\n\n## {DECOMPOSED}",
        "aux.md": "# Device",
        "book.adoc": f"= Book\n\ninclude::parts/{COMPOSED}.yaml[]\n\ninclude::parts\\Why?.yaml[]\n",
        f"parts/{DECOMPOSED}.yaml": "oolong",
        "parts/why?.yaml": "sencha",
    }
    docs = build(pack(tmp_path / "tea.tgz", files), tmp_path / "out").bundle.docs
    links = [(link.id, link.anchor) for link in docs.parsed("index").links]
    teas = f"{DECOMPOSED}s"
    assert links == [("Tea", ""), ("tea", ""), ("Tea", ""), (teas, ""), (teas, DECOMPOSED), ("aux", "")]
    assert docs.document("book").text.split()[2:] == ["oolong", "sencha"]


def test_a_check_finds_the_same_dead_links_on_every_platform(root):
    links = f"[a]({COMPOSED}.py) [b](src%5Cin/a.py)"
    write_tree(root, {"README.md": links, f"{DECOMPOSED}.py": "", "src/in/a.py": ""})
    assert re.findall(r"dead link (\S+)", sourcebook("check", root, status=1).stdout) == ["src%5Cin/a.py"]


def test_a_path_opens_with_either_slash_and_in_either_form(make_bundle):
    bundle = make_bundle({f"src/{DECOMPOSED}/pot.py": "brew = 1", f"docs/guide/{DECOMPOSED}.md": "# Steep"})
    with serving("--index", bundle) as server:
        for tool, arguments, expected in [
            ("code__read", {"path": f".\\src\\{COMPOSED}\\pot.py"}, "brew = 1"),
            ("code__read", {"path": f"teapot@dev\\src\\{COMPOSED}\\pot.py:1"}, "brew = 1"),
            ("code__read", {"path": "C:\\tea\\pot.py"}, "is outside the snapshot"),
            ("code__ls", {"path": f"src\\{COMPOSED}\\"}, "pot.py"),
            ("code__find", {"pattern": "src\\**\\*.py"}, "/pot.py"),
            ("code__grep", {"pattern": "brew", "path": ".\\src"}, "pot.py:1"),
            ("code__symbols", {"path": f"src\\{COMPOSED}\\pot.py"}, "brew"),
            ("docs__get_doc", {"id": f"guide\\{COMPOSED}"}, "# Steep"),
            ("docs__get_doc", {"id": f".\\docs\\guide\\{COMPOSED}.md"}, "# Steep"),
        ]:
            assert expected in server.call(tool, **arguments), arguments


def test_links_that_were_checked_out_as_plain_files_are_still_links(root, git, describe):
    links = {"docs": "site/pages", "README.md": "docs/index.md", "out.md": "../out.md", "part.adoc": "p.txt"}
    files = {"site/pages/index.md": "# Tea", "book.adoc": "= B\n\ninclude::part.adoc[]", "p.txt": "oolong"}
    commit_without_a_checkout(root, files | links, links)
    git(root, "config", "core.symlinks", "false")
    git(root, "checkout", "--quiet", "--force", "main")
    project = describe(root)
    assert (project.version, project.docs_root) == ("v1.0", "site/pages/")
    assert project.site.symlinks == {"part.adoc": "p.txt"}
    assert {left.path: left.target or left.reason for left in project.omissions if left.path != ".git/"} == {
        "README.md": "site/pages/index.md",
        "docs": "site/pages",
        "out.md": Reason.LINK_OUTSIDE,
        "part.adoc": "p.txt",
    }


def test_a_junction_is_a_link(root, tmp_path, fates):
    write_tree(tmp_path, {"outside/a.md": "# A", "teapot/pages/b.md": "# B"})
    link_folder(root / "out", tmp_path / "outside")
    link_folder(root / "in", root / "pages")
    assert fates(root) == {"out": Reason.LINK_OUTSIDE, "in": Reason.LINK_INSIDE, "pages/b.md": Role.DOCUMENT}


def test_a_tracked_file_is_named_as_git_names_it_where_the_disk_folds_names(root, commit, git, describe):
    commit(root, {f"Guide/{COMPOSED}.md": "# Tea"})
    os.rename(root / "Guide" / f"{COMPOSED}.md", root / "Guide" / f"{DECOMPOSED}.md")
    os.rename(root / "Guide", root / "guide")
    git(root, "config", "core.ignorecase", "true")
    assert [(file.path, file.untracked) for file in describe(root).files] == [(f"Guide/{COMPOSED}.md", False)]


def test_the_library_keeps_apart_what_a_disk_would_not(root, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(library := tmp_path / "library"))
    write_tree(root, {"a.md": "# A"})
    long_name = "t" * (240 - len(str(library)))
    labels = ["Tea@1", "tea@1", "tea@1.", "aux.js@1", f"{COMPOSED}@1", f"{DECOMPOSED}@1", f"{long_name}@1"]
    for label in labels * 2:
        name, version = label.split("@")
        assert [build(root, name=name, version=version).bundle.folder] == folders_named(label)
    assert len({folded(name.rstrip(".")) for name in os.listdir(library)}) == len(labels)
    assert "Tea@1" in os.listdir(library) and not any(name.startswith("aux") for name in os.listdir(library))
    sourcebook("remove", "Tea@1")
    assert build(root, name="tea", version="1").unchanged


@not_on_windows("no release wrote a library on Windows")
def test_a_folder_that_a_release_named_is_rebuilt_in_place(root, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(tmp_path))
    folder = build(write_tree(root, {"a.md": "# A"}), tmp_path / "aux.js@1.", name="aux.js", version="1.")
    assert build(root, name="aux.js", version="1.").bundle.folder == folder.bundle.folder


@pytest.mark.parametrize(
    "path",
    [
        "C:\\tea",
        "C:/tea.git",
        "c://tea/pot",
        "C:\\me@tea.example:pot",
        "\\\\tea\\me@pot.example:a",
        ".\\a@bc:d",
    ],
)
def test_a_windows_path_is_no_address(path):
    assert parse_remote(path) is None


def test_a_file_url_has_the_origin_of_its_folder():
    assert parse_remote("file:///C:/My%20Tea/pot.git").origin == "C:/My Tea/pot"


def test_a_missing_windows_folder_is_named_whole(describe):
    with pytest.raises(SourcebookError, match=r'"C:\\Users\\me@shop\\tea" does not exist'):
        describe("C:\\Users\\me@shop\\tea")
