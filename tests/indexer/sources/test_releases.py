"""Archives, versions fetched from a registry, and guides."""

import io
import json
import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from sourcebook_indexer import build
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Reason
from sourcebook_indexer.sources import archive
from sourcebook_indexer.sources.installed import Installed
from tests.support import WINE, write_tree

WHEEL = {
    "tea/pot.py": "def brew(): ...",
    "tea_pot-1.2.dist-info/METADATA": "Metadata-Version: 2.1\nName: Tea_Pot\nVersion: 1.2\n",
    "tea_pot-1.2.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tea_pot-1.2.dist-info/RECORD": "tea/pot.py,,\n",
}


def pack(file, files):
    """A `Path` for a file's text makes a link."""
    if file.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(file, "w") as zipped:
            for name, text in files.items():
                zipped.writestr(name, text)
        return file
    with tarfile.open(file, "w:gz") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(text, Path):
                entry.type, entry.linkname, text = tarfile.SYMTYPE, str(text), ""
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return file


@pytest.fixture(autouse=True)
def _own_library(root, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("SOURCEBOOK_HOME", str(tmp_path / "library"))


@pytest.mark.parametrize(
    ("name", "files", "identity", "path"),
    [
        ("tea_pot-1.2-py3-none-any.whl", WHEEL, "python:tea-pot tea-pot@1.2", "tea/pot.py"),
        (
            "tea_pot-1.2.tar.gz",
            {"tea_pot-1.2/PKG-INFO": "Name: tea-pot\nVersion: 1.2", "tea_pot-1.2/docs/a.md": "# A"},
            "sdist:tea-pot tea-pot@1.2",
            "docs/a.md",
        ),
        (
            "shop-tea-1.2.0.tgz",
            {"package/package.json": '{"name": "@shop/tea", "version": "1.2.0"}', "package/dist/a.js": ""},
            "npm:@shop/tea @shop/tea@1.2.0",
            "dist/a.js",
        ),
        (
            "tea-1.2.0.crate",
            {
                "tea-1.2.0/Cargo.toml": 'package = {name = "tea", version = "1.2.0"}',
                "tea-1.2.0/src/lib.rs": "",
            },
            "cargo:tea tea@1.2.0",
            "src/lib.rs",
        ),
        ("tea-1.2.zip", {"a.md": "# A", "src\\b.c": "", "__MACOSX/._a.md": ""}, "{file} tea@1.2", "src/b.c"),
        ("tea-1.2.zip", {"docs/a.md": "# A"}, "{file} tea@1.2", "docs/a.md"),
    ],
)
def test_an_archive_is_the_release_that_it_holds(root, describe, name, files, identity, path):
    project = describe(pack(root / name, files))
    assert f"{project.origin} {project.name}@{project.version}" == identity.format(
        file=(root / name).as_posix()
    )
    assert path in [file.path for file in project.files]


def test_an_archive_is_rebuilt_only_when_its_contents_change(root):
    builds = [build(pack(root / "tea.zip", {"a.md": text})) for text in ("# A", "# A", "# B")]
    assert [built.unchanged for built in builds] == [False, True, False]


@pytest.mark.parametrize("suffix", [".zip", ".tgz"])
@pytest.mark.parametrize("name", ["../a.md", "a/../../b.md", "{root}/a.md", "..\\a.md", "C:/a.md"])
def test_an_entry_that_leads_outside_is_refused(root, describe, suffix, name):
    file = pack(root / f"tea{suffix}", {"ok.md": "# A", name.format(root=root): "# B"})
    with pytest.raises(SourcebookError, match="leads out of its folder"):
        describe(file)


def test_nothing_is_read_or_written_through_a_link(root, fates):
    outside = write_tree(root / "outside", {"secret.md": "# Secret"})
    files = {"a.md": "# A", "way": outside, "way/b.md": "# B", "c.md": outside / "secret.md"}
    assert fates(pack(root / "tea.tgz", files))["c.md"] == Reason.SPECIAL
    assert os.listdir(outside) == ["secret.md"]


@pytest.mark.parametrize("suffix", [".zip", ".tgz"])
def test_a_huge_or_damaged_archive_is_refused(root, describe, monkeypatch, suffix):
    file = pack(root / f"tea{suffix}", {"a.md": os.urandom(5000).hex(), "b.md": ""})
    for limit, value in (("MAX_BYTES", 9999), ("MAX_ENTRIES", 1)):
        with monkeypatch.context() as patch, pytest.raises(SourcebookError, match="unpacks to over"):
            patch.setattr(archive, limit, value)
            describe(file)
    for size in (3000, 40, 0):
        file.write_bytes(file.read_bytes()[:size])
        with pytest.raises(SourcebookError, match="cannot unpack"):
            describe(file)


def test_an_archive_of_a_bundle_is_added_as_it_is(root, tmp_path, make_bundle):
    folder = make_bundle({"a.md": "# Assam"}, version="1.0")
    file = shutil.make_archive(root / "shared", "gztar", folder.parent, folder.name)
    added = build(file)
    assert added.bundle.folder == tmp_path / "library" / "teapot@1.0"
    assert (added.bundle.folder / "manifest.json").read_bytes() == (folder / "manifest.json").read_bytes()
    assert (added.unchanged, build(file).unchanged) == (False, True)
    text = next(folder.glob("generation-*/code/text"))
    text.write_bytes(text.read_bytes().upper())
    with pytest.raises(SourcebookError, match=r"cannot add.*damaged"):
        build(shutil.make_archive(root / "damaged", "zip", folder))


@pytest.mark.parametrize("manager", ["pip", "uv"])
def test_a_python_version_is_fetched_as_a_wheel_and_never_built(root, describe, monkeypatch, manager):
    if not (program := shutil.which(manager, path=Path(sys.executable).parent) or shutil.which(manager)):
        pytest.skip(f"needs {manager}")
    pack(root / "tea_pot-1.2-py3-none-any.whl", WHEEL)
    pack(root / "tea_pot-1.3.tar.gz", {"tea_pot-1.3/setup.py": f"open({str(root / 'ran')!r}, 'w')"})
    monkeypatch.setenv("PATH", f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}")
    if manager == "uv":
        write_tree(
            root, {"uv.toml": f"no-index = true\nno-cache = true\nfind-links = [{json.dumps(str(root))}]"}
        )
    else:
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        monkeypatch.setenv("PIP_FIND_LINKS", str(root))
    project = describe("python:tea-pot@1.2")
    assert (project.name, project.version, [file.path for file in project.files]) == (
        "tea-pot",
        "1.2",
        ["tea/pot.py"],
    )
    with pytest.raises(SourcebookError, match=rf"{manager} says.*download its sdist"):
        describe("python:tea-pot@1.3")
    assert not (root / "ran").exists()


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.skipif(WINE, reason="Node opens no connection under Wine")
def test_an_npm_version_is_fetched_with_the_users_settings_and_runs_no_script(
    root, site, describe, monkeypatch
):
    scripts = dict.fromkeys(["prepare", "prepack", "install"], f"touch {root / 'ran'}")
    manifest = {"name": "@shop/tea", "version": "1.2.0", "scripts": scripts}
    packed = pack(root / "a.tgz", {"package/package.json": json.dumps(manifest), "package/a.js": ""})
    versions = {"1.2.0": manifest | {"dist": {"tarball": f"{site.url}/a.tgz"}}}
    site.pages, site.otherwise = {"/a.tgz": packed.read_bytes()}, json.dumps({"versions": versions})
    types = {"name": "@types/shop__tea", "version": "1.2.7", "dist": {"tarball": f"{site.url}/b.tgz"}}
    packed = pack(root / "b.tgz", {"tea/package.json": json.dumps(types), "tea/index.d.ts": ""})
    site.pages |= {
        "/b.tgz": packed.read_bytes(),
        "/@types%2fshop__tea": json.dumps({"versions": {"1.2.7": types}}),
    }
    write_tree(
        root, {"package.json": "{}", ".npmrc": f"@shop:registry={site.url}\n@types:registry={site.url}"}
    )
    monkeypatch.setenv("npm_config_cache", str(root / "cache"))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    project = describe("npm:@shop/tea@1.2.0")
    assert (project.name, project.version, len(project.files)) == ("@shop/tea", "1.2.0", 4)
    assert "@types/shop__tea@1.2.7" in project.notes[0]
    assert not (root / "ran").exists()


@pytest.mark.parametrize("source", ["npm:tea@.", "npm:tea@file:../a", "npm:tea@acme/tea", "python:--pre@1"])
def test_a_version_cannot_be_an_option_or_another_source(describe, monkeypatch, source):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SourcebookError, match="not a name and a version"):
        describe(source)


@pytest.fixture
def install(root, tmp_path, commit, git, monkeypatch):
    """Installs tea, whose repository at https://github.com/acme/tea is served from a folder."""
    repository = tmp_path / "forge" / "tea"
    others = {
        "packages/cup/package.json": "{}",
        "packages/cup/README.md": "# Cup",
        "build.js": "",
        "a.js": "1",
    }
    commit(
        repository,
        {"docs/brew.md": '# Brew\nFor three minutes.\n\n--8<-- "time.js"', "time.js": "180"} | others,
    )
    git(repository, "tag", "tea@1.0.0")
    commit(repository, {"docs/brew.md": "# Brew\nUnreleased."})
    git(repository, "tag", "cup@2.0.0")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{repository.parent.as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/acme/")

    def write(version, address="git+ssh://git@github.com/acme/tea.git"):
        manifest = {"name": "tea", "version": version, "repository": {"url": address.format(repository)}}
        write_tree(root / "node_modules/tea", {"package.json": json.dumps(manifest), "a.js": "1"})

    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    return write


def test_guides_come_from_the_versions_tag_and_stay_with_the_dependency(root, install):
    install("1.0.0")
    bundle = build("npm:tea", guides=True).bundle
    assert (bundle.label, bundle.manifest.origin) == ("tea@1.0.0", "npm:tea")
    assert sorted(bundle.snapshot.paths()) == ["a.js", "docs/brew.md", "package.json", "time.js"]
    assert bundle.links.source("a.js") == "https://github.com/acme/tea/blob/tea%401.0.0/a.js"
    assert bundle.links.source("package.json") == ""
    (package,) = Installed(root).find("tea")
    assert build(package).unchanged
    write_tree(package.location, {"patched.js": ""})
    rebuilt = build(package).bundle
    assert "patched.js" in rebuilt.snapshot
    assert "three minutes" in rebuilt.snapshot.text("docs/brew.md")
    assert rebuilt.snapshot.text("time.js") == "180"
    assert rebuilt.manifest.docs_root == "docs/"
    install("2.0.0")
    assert "docs/brew.md" not in build("npm:tea", rebuilt.folder, guides=True).bundle.snapshot


@pytest.mark.parametrize(
    ("version", "address", "note"),
    [
        ("2.0.0", "github:acme/tea", "has no tag for version 2.0.0"),
        ("1.0.0", "file://{}", "names no repository"),
        ("1.0.0", "{}", "names no repository"),
        ("1.0.0", "ext::false", "names no repository"),
    ],
)
def test_without_that_tag_over_https_no_guides_are_added(install, describe, version, address, note):
    install(version, address)
    project = describe("npm:tea", guides=True)
    assert [file.path for file in project.files] == ["a.js", "package.json"]
    assert note in project.notes[-1]
