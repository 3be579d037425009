import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from sourcebook_indexer import SourcebookError, build
from sourcebook_indexer.library.loader import Loader
from sourcebook_indexer.store.manifest import LOCK, generations
from sourcebook_indexer.store.naming import newest_first
from tests.support import (
    VENV_PYTHON,
    WINE,
    create_venv,
    eventually,
    link_folder,
    needs_git,
    serving,
    sourcebook,
    write_tree,
)


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(tmp_path / "library"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "library"


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "teapot", {"README.md": "# Teapot\n\nSteep the leaves.\n"})


def labels(loader):
    return [bundle.label for bundle in loader.projects.bundles]


@pytest.mark.parametrize(
    ("ecosystem", "oldest_first"),
    [
        ("", "dev 0.1 v1.9.0 1.10 1.10+dev 1.10.post1 2.0.0rc1 2.0.0"),
        ("", "3fa9c17 2.0.0-beta.2 2.0.0-beta.10 2.0.0 2.1-SNAPSHOT 2.1 3.0.0-1 3.0.0"),
        ("", "go1.9 go1.19 oauth2-v2.2 oauth2-v2.10 v9 v266"),
        ("", "1.1.1v 1.1.1w 3.0_odd~1 2024-02-01 2024-11-01"),
        ("python", "2.0.0.dev1 2.0.0rc1 2.0.0rc1+dev 2.0.0 2.0.0+dev 2.0.0-1 1!0.1"),
        ("npm", "2.0.0-1 2.0.0-alpha 2.0.0-next.3 2.0.0-next.10 2.0.0 2.0.0+dev 2.0.1"),
        ("go", "v0.0.0-20240101000000-abcdef123456 v0.9.0 v0.10.0 v2.0.0+incompatible"),
        ("maven", "2.0-M1 2.0-RC1 2.0-SNAPSHOT 2.0.Final 2.0-sp1"),
        ("gem", "7.1.0.beta1 7.1.0 7.1.0.1"),
        ("cran", "1.2 1.2-3 1.2-10 1.3"),
    ],
)
def test_versions_are_ordered_by_their_ecosystems_rules_before_build_time(ecosystem, oldest_first):
    manifests = [
        SimpleNamespace(version=version, ecosystem=ecosystem, commit="", built_at=-number)
        for number, version in enumerate(oldest_first.split())
    ]
    assert newest_first(manifests) == manifests[::-1]


def test_a_name_stands_for_its_newest_version(project):
    for version in ("main", "dev"):
        build(project, version=version)
    assert Loader().projects.pick().label == "teapot@dev"
    for version in ("1.10", "v1.9"):
        build(project, version=version)
    assert labels(Loader(["teapot"])) == ["teapot@1.10"]
    assert Loader().projects.pick("Teapot@1.9").label == "teapot@v1.9"
    with pytest.raises(SourcebookError, match=r"Did you mean.*teapot@1\.10"):
        Loader(["teapot@1.11"])


@pytest.mark.parametrize(
    ("name", "version"), [("../up", "1"), ("a", "../../up"), ("/abs", "."), ("@a/b", "c/1")]
)
def test_no_name_leads_outside_the_library(project, library, name, version):
    try:
        built = build(project, name=name, version=version)
    except SourcebookError:
        assert not library.exists()
        return
    assert built.bundle.folder.resolve().parent == library
    assert labels(Loader([f"{name}@{version}"])) == [f"{name}@{version}"]


def test_another_origin_cannot_replace_a_bundle(project, tmp_path):
    build(project)
    other = write_tree(tmp_path / "elsewhere/teapot", {"README.md": "# Impostor\n"})
    with pytest.raises(SourcebookError, match="sourcebook remove teapot@dev"):
        build(other)
    assert Loader().projects.pick().docs.document("README").title == "Teapot"


def test_list_and_remove(project, library):
    assert "sourcebook index" in sourcebook("list", status=1).stderr
    for version in ("1", "2"):
        build(project, version=version)
    listed = json.loads(sourcebook("list", "--json").stdout)["projects"]
    assert [entry["version"] for entry in listed] == ["2", "1"]
    assert "teapot@1, teapot@2" in sourcebook("remove", "teapot", status=2).stderr
    sourcebook("remove", "../teapot", status=1)
    (library / "teapot@1/manifest.json").write_text("damaged")
    sourcebook("remove", "teapot@1")
    assert [path.name for path in library.iterdir()] == ["teapot@2"]
    assert project.exists()


def test_what_a_killed_first_build_left_can_be_removed(project, library):
    build(project)
    (library / "teapot@dev/manifest.json").unlink()
    (library / "teapot@dev" / LOCK).touch()  # On Windows only a killed build leaves it.
    sourcebook("remove", "teapot")
    assert list(library.iterdir()) == []


def test_removing_a_link_spares_the_bundle_that_it_leads_to(project, library):
    bundle = build(project, "elsewhere").bundle
    link_folder(library / "teapot@dev", bundle.folder.absolute())
    # Wine gives the link no junction's tag, which Python needs to delete it.
    sourcebook("remove", "teapot", status=None if WINE else 0)
    assert labels(Loader(["elsewhere"])) == ["teapot@dev"]


def test_the_variable_lists_folders_as_path_does(project, tmp_path):
    folders = [str(build(project, tmp_path / name, name=name).bundle.folder) for name in ("cup", "pot")]
    listed = sourcebook("list", env={"SOURCEBOOK_INDEX": os.pathsep.join(folders)}).stdout
    assert "cup@dev" in listed and "pot@dev" in listed


def test_info_checks_the_bundle_that_was_named(project, library):
    for version in ("1", "2"):
        build(project, version=version)
    build(project, "build", name="kettle")
    for name, label in {"teapot": "teapot@2", "kettle": "kettle@dev", "./build": "kettle@dev"}.items():
        assert sourcebook("info", name).stdout.startswith(label)
    assert "Did you mean one of: teapot@" in sourcebook("info", "teapo", status=2).stderr
    (library / "teapot@2/manifest.json").write_text("{")
    assert str(library / "teapot@2/manifest.json") in sourcebook("info", "teapot", status=2).stderr


def test_the_default_is_build_and_then_the_library(project, tmp_path):
    build(project, version="library")
    write_tree(tmp_path / "build", {"manifest.json": "{}"})
    assert labels(Loader()) == ["teapot@library"]
    shutil.rmtree("build")
    build(project, "build", version="local")
    assert labels(Loader()) == ["teapot@local"]
    assert "teapot@library" in sourcebook("info", env={"SOURCEBOOK_INDEX": "teapot@library"}).stdout


def test_two_bundles_cannot_share_a_label(project):
    build(project, "one")
    build(project, "two")
    with pytest.raises(SourcebookError, match="both hold teapot@dev"):
        Loader(["one", "two"])


def test_a_damaged_rebuild_leaves_the_last_good_bundle_in_use(project, tmp_path):
    build(project, "out", version="good")
    reports = []
    loader = Loader(["out"], reports.append)
    build(project, "out", version="next")
    part = generations(tmp_path / "out")[0] / "links.json"
    sound = part.read_bytes()
    part.write_bytes(sound[::-1])
    loader.refresh()
    assert labels(loader) == ["teapot@good"]
    assert "links.json" in reports[0]
    part.write_bytes(sound)
    eventually(lambda: loader.refresh() or labels(loader) == ["teapot@next"])
    assert len(reports) == 1


def test_a_command_that_names_its_project_opens_no_other(project):
    build(project)
    broken = build(project, name="cups").bundle.folder
    (generations(broken)[0] / "code/text").unlink()
    assert sourcebook("ls", "-p", "teapot").stderr == "[teapot@dev]\n"
    assert "is missing" in sourcebook("ls", "-p", "cups", status=2).stderr
    assert sourcebook("ls", "-p", "cups", "--index", broken, status=2).stderr.startswith(
        "Error: the bundle is"
    )
    assert "Skipping a bundle" in sourcebook("search", "steep").stderr


def test_a_bundle_rebuilt_before_its_first_use_answers_from_the_new_build(project):
    build(project)
    projects = Loader(on_use=True).projects
    rebuilt = build(write_tree(project, {"pot.py": "lid = 1\n"})).bundle
    bundle = projects.pick("teapot")
    assert (bundle.snapshot.text("pot.py"), bundle.manifest) == ("lid = 1\n", rebuilt.manifest)


def test_a_server_notices_bundles_come_and_go(project):
    with serving() as server:
        assert server.http.get("/healthz").status_code == 503
        build(project)
        eventually(lambda: "teapot@dev" in server.call("docs__list_projects"))
        assert server.http.get("/healthz").status_code == 200
        build(project, name="kettle")
        eventually(lambda: "kettle@dev" in server.call("docs__list_projects"))
        assert "kettle@dev, teapot@dev" in server.call("code__ls")
        sourcebook("remove", "teapot")
        eventually(lambda: "teapot" not in server.call("docs__list_projects"))


@needs_git
def test_a_distribution_two_tags_and_a_folder_are_served_after_their_sources_are_gone(project, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, "-C", "kettle", *arguments], check=True, capture_output=True)

    write_tree(tmp_path / "kettle", {})
    git("init")
    for tag, advice in (("v1.9", "vinegar"), ("v1.10", "citric acid")):
        write_tree(tmp_path / "kettle", {"docs/care.md": f"# Care\n\nDescale with {advice}, then steep.\n"})
        git("add", ".")
        git("commit", "-m", tag)
        git("tag", tag)
    write_tree(
        create_venv(tmp_path / "env"),
        {
            "click/__init__.py": 'raise SystemExit\n\n\ndef echo(text):\n    """Steep and print."""\n',
            "click-0.3.dist-info/METADATA": "Metadata-Version: 2.1\nName: click\nVersion: 0.3\n\nOld.\n",
            "click-0.3.dist-info/RECORD": "click/__init__.py,,\nclick-0.3.dist-info/METADATA,,\n",
        },
    )
    sourcebook("index", "python:click", "--python", f"env/{VENV_PYTHON}")
    for tag in ("v1.10", "v1.9"):
        sourcebook("index", (tmp_path / "kettle").as_uri(), "--ref", tag)
    sourcebook("index", project)
    for source in ("env", "kettle", project):
        shutil.rmtree(source)

    with serving() as server:
        across = server.call("docs__search_docs", query="steep")
        assert all(label in across for label in ("click@0.3", "kettle@v1.10", "teapot@dev"))
        assert "vinegar" not in across
        older = server.call("docs__search_docs", query="descale", project="kettle@v1.9")
        assert "kettle@v1.9" in older
        assert "vinegar" in older
        assert "click/__init__.py:4:" in server.call("code__symbols", name="echo", project="click")
        read = server.call("code__read", path="click/__init__.py", offset=4, project="click")
        assert read.startswith("[click@0.3]\n")
        assert "L4: def echo(text):" in read
