import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer import SourcebookError, build, open_bundle
from sourcebook_indexer.builder import stages
from sourcebook_indexer.store.manifest import generations
from tests.support import SOURCEBOOK, eventually, needs_symlinks, sourcebook, write_tree

TEAPOT = {"docs/brew.md": "# Brew\n\nSteep the leaves.\n", "pot.go": "package pot\n", ".env": "KEY=1\n"}


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "teapot", TEAPOT)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_summary_says_what_went_in_and_what_did_not(project, out):
    done = sourcebook("index", project, "--out", out)
    assert done.stdout.startswith("Indexed teapot@dev")
    assert "1 document in 1 section" in done.stdout
    assert "1 source file;" in done.stdout
    assert "(.env)" in done.stdout
    assert done.stderr == ""
    info = json.loads(sourcebook("info", "--index", out, "--json").stdout)
    assert [omission["path"] for omission in info["left_out"]] == [".env"]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["docs/a b.md", "docs/a_b.md", "docs/a-b.md", "docs/+.md"], {"a b", "a_b", "a-b", "+"}),
        (["README.md", "docs/README.md"], {"README.md", "docs/README.md"}),
        (["docs/a.md", "docs/a.rst", "docs/b/c.md"], {"docs/a.md", "docs/a.rst", "b/c"}),
        (["a.md", "a.rst", "a.md.rst"], {"a.md", "a.rst", "a.md.rst"}),
    ],
)
def test_ids(make_bundle, files, ids):
    bundle = open_bundle(make_bundle(dict.fromkeys(files, "Some words.\n")))
    assert {entry.id for entry in bundle.docs.entries} == ids


@pytest.mark.parametrize(
    ("files", "cause"),
    [({}, "holds no files"), ({".env": "A=1"}, "left out"), ({"a.py": b"\0\1\2"}, "left out")],
)
def test_nothing_to_index_fails_and_keeps_the_last_bundle(project, out, tmp_path, files, cause):
    build(project, out)
    with pytest.raises(SourcebookError, match=f"nothing to index.*{cause}"):
        build(write_tree(tmp_path / "empty", files), out)
    assert open_bundle(out).label == "teapot@dev"
    assert len(generations(out)) == 1


def test_docs_exclude_drops_api_reference_and_keeps_the_source(make_bundle):
    module = 'def pour():\n    """Pour the tea."""\n'
    files = {
        "tea/__init__.py": module,
        "tea/inner.py": module,
        "sourcebook.yaml": "docs: {exclude: [inner.py]}",
    }
    bundle = open_bundle(make_bundle(files))
    assert [entry.id for entry in bundle.docs.entries] == ["reference/api/tea"]
    assert "tea/inner.py" in bundle.snapshot
    assert bundle.manifest.notes == []


def test_a_missing_folder_is_named(tmp_path, out):
    assert "nowhere" in sourcebook("index", tmp_path / "nowhere", "--out", out, status=2).stderr
    assert not out.exists()


def test_out_keeps_other_files(project, out):
    theirs = {"notes.txt": "mine", "generation-notes/a": "mine", "whoosh/b": "mine"}
    write_tree(out, theirs)
    build(project, out)
    build(project, out, version="2")
    assert all((out / name).read_text() == "mine" for name in theirs)
    assert len(generations(out)) == 1


def test_out_refuses_another_programs_manifest(project, out):
    write_tree(out, {"manifest.json": '{"name": "web app"}'})
    with pytest.raises(SourcebookError, match="not a bundle's"):
        build(project, out)
    assert [path.name for path in out.iterdir()] == ["manifest.json"]


@pytest.mark.parametrize("inside", ["build", "ignored", "docs/bundle", "docs", ".", None])
def test_a_bundle_inside_its_project_changes_nothing(project, inside, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(project / "library"))
    write_tree(project, {".gitignore": "ignored"})
    first, second = (build(project, inside and project / inside) for _ in range(2))
    assert first.bundle.snapshot.paths() == ["pot.go", "docs/brew.md"]
    assert (first.unchanged, second.unchanged) == (False, True)


@needs_symlinks
def test_links_within_the_tree_lead_to_files_that_appear_once(tmp_path, out):
    root = write_tree(tmp_path / "teapot", {"README.md": "# Teapot\n", "site/pages/brew.md": "# Brew\n"})
    links = {"docs": "site/pages", "site/pages/index.md": "../../README.md", "BREW.md": "docs/brew.md"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert "docs → site/pages" in sourcebook("index", root, "--out", out).stdout
    bundle = open_bundle(out)
    assert {entry.id for entry in bundle.docs.entries} == {"README", "brew"}
    expected = {
        **dict.fromkeys(["index", "site/pages/index.md", "docs/index.md"], "README.md"),
        **dict.fromkeys(["BREW", "BREW.md", "docs/brew.md"], "site/pages/brew.md"),
        "docs": "site/pages",
        "docsy": "docsy",
    }
    assert {name: bundle.follow_links(name) for name in expected} == expected


def test_out_may_be_a_folder_that_holds_the_project(project):
    assert build(project, project.parent).bundle.snapshot.paths() == ["pot.go", "docs/brew.md"]


def test_an_edit_of_the_same_size_is_not_skipped(project, out):
    for word in ("one", "two", "six"):
        (project / "pot.go").write_text(word)
        assert build(project, out).bundle.snapshot.text("pot.go").strip() == word


def test_rebuilding_mends_damage(project, out):
    for name in ("links.json", "../manifest.json"):
        build(project, out)
        (generations(out)[0] / name).write_text("{")
        mended = build(project, out)
        assert not mended.unchanged
        mended.bundle.verify()
        assert len(generations(out)) == 1


def test_only_changed_documents_are_parsed_again(project, out):
    write_tree(project, {f"docs/{number}.md": "# Page\n" for number in range(5)})
    build(project, out)
    (project / "docs/3.md").write_text("# Changed\n")
    totals = {}
    build(project, out, progress=lambda stage, done, total: totals.update({stage: total}))
    assert totals["Reading documents"] == 1


def test_watch_rebuilds_and_survives_a_failed_build(project):
    out = project / "build"
    command = [SOURCEBOOK, "index", project, "--out", out, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stderr.readline().startswith("Watching")
            (project / "sourcebook.yaml").write_text("nmae: x\n")
            assert "nmae" in watcher.stderr.readline()
            write_tree(project, {"sourcebook.yaml": "name: kettle\n", "docs/new.md": "# New\n"})
            eventually(lambda: "docs/new.md" in open_bundle(out).snapshot, 60)
        finally:
            watcher.terminate()


PATHS = ["README.md", "docs/a.md", "docs/a.rst", "docs/b/c.md", "tea/__init__.py", "tea/pot.py", "main.go"]
TEXTS = [
    "# Oolong\n\nSteep [it](b/c.md) twice.\n\n## Sencha\n\nCooler water.\n",
    "Sencha\n======\n\n.. automodule:: tea.pot\n   :members:\n",
    '"""Oolong helpers."""\n\ndef steep(leaves):\n    """Steep sencha."""\n',
    "from tea.pot import steep\n",
    "",
]
EDITS = st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from([*TEXTS, *PATHS, None])), max_size=4)


def answers(bundle):
    documents = [bundle.docs.document(entry.id) for entry in bundle.docs.entries]
    files = {path: bundle.snapshot.text(path) for path in bundle.snapshot.paths()}
    searches = [
        (query, hit.entry, hit.anchor, hit.line, hit.snippet, hit.score)
        for query in ("oolong", "steep sencha", "watr")
        for hit in bundle.docs_index.search(query, limit=10)
    ]
    return documents, files, searches, bundle.omissions(), bundle.manifest.counts


@settings(max_examples=12)
@given(st.lists(EDITS, min_size=2, max_size=3))
def test_a_rebuild_answers_as_a_clean_build_does(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root = write_tree(Path(scratch, "tea"), {"docs/index.md": TEXTS[0], "tea/pot.py": TEXTS[2]})
        for edits in rounds:
            for path, change in edits:
                if change in TEXTS:
                    write_tree(root, {path: change})
                elif (root / path).exists() and change:
                    (root / change).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(root / path, root / change)
                else:
                    (root / path).unlink(missing_ok=True)
            rebuilt = build(root, Path(scratch, "rebuilt")).bundle
        assert answers(rebuilt) == answers(build(root, Path(scratch, "clean")).bundle)


@pytest.mark.parametrize(
    ("topics", "titles"), [(["Lid"], ["Teapot"]), (["Cup", "Lid", "Pot"], ["Cup", "Lid", "Pot"])]
)
def test_a_banner_on_every_page_is_not_their_title(make_bundle, topics, titles):
    page = '<h1 align="center">Teapot</h1>\n\n## {}\n\n**Table of contents**\n\nKeep it clean.\n'
    entries = open_bundle(make_bundle({f"{topic}.md": page.format(topic) for topic in topics})).docs.entries
    assert [(entry.title, entry.summary) for entry in entries] == [
        (title, "Keep it clean.") for title in titles
    ]


def test_a_large_first_build_answers_before_its_definitions_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "SLOW_SOURCE_BYTES", 0)
    files = {"README.md": "# Teapot\n\nWarm it.\n", "pot.go": "package pot\n\nfunc Pour() {}\n"}
    root, out = write_tree(tmp_path / "teapot", files), tmp_path / "out"

    def stop_once_published(stage, done, total):
        if (out / "manifest.json").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(root, out, progress=stop_once_published)
    assert "README" in sourcebook("search", "--index", out, "warm").stdout
    assert "pot.go:3" in sourcebook("grep", "--index", out, "Pour").stdout
    assert "still being built" in sourcebook("symbols", "--index", out, "Pour", status=2).stderr
    for folder in out, tmp_path / "uninterrupted":
        bundle = build(root, folder).bundle
        bundle.verify()
        assert [found.path for found in bundle.symbols.named("Pour")] == ["pot.go"]
        assert len(list(folder.glob("generation-*"))) == 1
        assert build(root, folder).unchanged
