import pytest

from sourcebook_indexer import build
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.sources.openers import open_source


@pytest.fixture(scope="module")
def upstream(tmp_path_factory, commit, git):
    folder = tmp_path_factory.mktemp("upstream") / "kettle"
    commit(folder, {"a.py": "first"})
    git(folder, "tag", "--annotate", "--message=Release", "v1.0")
    git(folder, "tag", "v1.0-also")
    commit(folder, {"a.py": "second", "VERSION": "1.1"})
    git(folder, "branch", "release/next")
    commit(folder, {"a.py": "third"})
    git(folder, "tag", "2.0")
    return folder


@pytest.mark.parametrize(
    ("ref", "version", "text"),
    [
        (None, "2.0", b"third"),
        ("v1.0", "v1.0", b"first"),
        ("1.0", "v1.0", b"first"),
        ("release/next", "1.1+dev", b"second"),
        (40, "1.1+dev", b"second"),
        (8, "1.1+dev", b"second"),
    ],
)
def test_a_ref_is_fetched_and_cleared_away(upstream, git, ref, version, text):
    if isinstance(ref, int):
        ref = git(upstream, "rev-parse", "release/next")[:ref]
    with open_source(upstream.as_uri(), ref=ref) as project:
        assert (project.name, project.version, project.origin) == ("kettle", version, upstream.as_posix())
        assert [read_file(file) for file in project.files if file.path == "a.py"] == [text]
    assert not project.root.exists()


def test_no_history_is_fetched(upstream, git):
    with open_source(upstream.as_uri()) as project:
        assert git(project.root, "rev-list", "--count", "HEAD") == "1"


def test_a_folder_takes_a_ref_too(upstream, describe):
    assert describe(upstream, ref="v1.0").version == "v1.0"


def test_a_folder_at_a_ref_keeps_its_remotes_name_and_links(root, commit, git, describe):
    pushed = commit(root, {"a.py": "1"})
    git(root, "remote", "add", "origin", "git@github.com:acme/kettle.git")
    git(root, "update-ref", "refs/remotes/origin/main", pushed)
    unpushed = commit(root, {"a.py": "2"})
    older, newer = (describe(root, ref=ref) for ref in (pushed, unpushed))
    assert (older.name, older.origin) == ("kettle", describe(root).origin)
    assert older.links.source("a.py", 1) == f"https://github.com/acme/kettle/blob/{pushed}/a.py#L1"
    assert newer.links.source("a.py", 1) == "https://github.com/acme/kettle/blob/HEAD/a.py"


def test_a_ref_needs_a_repository(root, describe):
    with pytest.raises(SourcebookError, match="--ref needs a git URL or the top folder"):
        describe(root, ref="v1")


def test_a_fetched_tree_is_rebuilt_only_when_the_commit_has_changed(root, commit, tmp_path):
    for text in ("one", "two"):
        commit(root, {"a.py": text})
        assert build(root.as_uri(), tmp_path / "out").bundle.snapshot.text("a.py").strip() == text
    assert build(root.as_uri(), tmp_path / "out").unchanged


@pytest.fixture
def mirrored(upstream, monkeypatch):
    """A forge's URL, with credentials, that the user's git settings send to a folder."""
    prefix = "https://me:sesame@github.com/acme/"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{upstream.parent.as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", prefix)
    return prefix


def test_links_lead_to_the_fetched_commit(upstream, mirrored, git, describe):
    project = describe(f"{mirrored}kettle", ref="release/next")
    commit = git(upstream, "rev-parse", "release/next")
    assert project.origin == "github.com/acme/kettle"
    assert project.links.source("a.py", 1) == f"https://github.com/acme/kettle/blob/{commit}/a.py#L1"


@pytest.mark.parametrize(
    ("repository", "ref", "message"),
    [
        ("missing", None, "cannot fetch https://github.com/acme/missing"),
        ("kettle", "v1.9", 'no tag or branch "v1.9". Did you mean one of: v1.0'),
        ("kettle", "abcdef12", "abcdef12"),
        ("kettle", "a" * 40, "cannot fetch"),
    ],
)
def test_a_failure_is_explained_without_the_credentials(mirrored, describe, repository, ref, message):
    with pytest.raises(SourcebookError) as refusal:
        describe(mirrored + repository, ref=ref)
    assert message in str(refusal.value)
    assert "sesame" not in str(refusal.value)


def test_no_url_or_ref_runs_a_program(upstream, describe, tmp_path):
    marker = tmp_path / "ran"
    for url, ref in [
        (f"ext::touch {marker}", None),
        (f"--upload-pack=touch {marker}", None),
        (upstream.as_uri(), f"--upload-pack=touch {marker}"),
    ]:
        with pytest.raises(SourcebookError):
            describe(url, ref=ref)
    assert not marker.exists()
