import json

import pytest

from sourcebook_indexer import build
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.sources.installed import Installed
from sourcebook_indexer.sources.manifests import project_around
from sourcebook_indexer.sources.namesakes import release_folder
from tests.support import link_folder, sourcebook, write_tree


def node(folder, name, version, files=(), **fields):
    manifest = json.dumps({"name": name, "version": version, **fields})
    return {f"{folder}/package.json": manifest} | {f"{folder}/{file}": "export {}" for file in files}


def wheel(name, version, *files):
    info = f".venv/lib/python3.11/site-packages/{name}-{version}.dist-info"
    return {
        ".venv/pyvenv.cfg": "version = 3.11.0",
        f"{info}/METADATA": f"Name: {name}\nVersion: {version}\n",
        f"{info}/RECORD": "".join(f"{file},,\n" for file in files),
    } | {f"{info.rpartition('/')[0]}/{file}": "x = 1" for file in files}


def crate(folder, name, version, more=""):
    manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n{more}'
    return {f"{folder}/Cargo.toml": manifest, f"{folder}/src/lib.rs": "pub fn brew() {}"}


def labels(packages):
    return [package.label for package in packages]


@pytest.fixture(autouse=True)
def _own_machine(root, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "GOWORK"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "SOURCEBOOK_HOME", "GOMODCACHE", "CARGO_HOME", "POETRY_CACHE_DIR", "WORKON_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))


NPM = (
    {
        "package.json": json.dumps(
            {
                "dependencies": {"tea": "*", "@shop/pot": "*", "old-tea": "npm:tea@1", "absent": "*"},
                "devDependencies": {"@types/tea": "*", "@types/node": "*", "not-in-production": "*"},
                "optionalDependencies": {"fsevents": "*"},
            }
        ),
        "node_modules/tea/.gitignore": "dist",
        "node_modules/broken/package.json": "{",
    }
    | node("node_modules/tea", "tea", "2.0.0", ["dist/index.js"])
    | node("node_modules/old-tea", "tea", "1.0.0")
    | node("node_modules/@types/tea", "@types/tea", "2.3.4", ["index.d.ts", "README.md"])
    | node("node_modules/@types/node", "@types/node", "20.0.0", ["fs.d.ts"])
    | node("node_modules/@shop/pot", "@shop/pot", "3.0.0", ["dist/index.d.ts"])
    | node("node_modules/@shop/pot/node_modules/tea", "tea", "1.5.0")
)


def test_npm_lists_what_the_project_asks_for_with_types_folded_in(root):
    installed = Installed(write_tree(root, NPM))
    packages, problems = installed.direct()
    assert labels(packages) == ["@shop/pot@3.0.0", "@types/node@20.0.0", "tea@1.0.0", "tea@2.0.0"]
    assert list(problems) == ["npm:absent"]
    assert labels(installed.find("tea")) == ["tea@2.0.0"]
    assert labels(installed.find("npm:tea@1.5.0")) == ["tea@1.5.0"]
    assert installed.provider("npm", "node:fs").name == "@types/node"
    nested = installed.provider("npm", "tea/leaves", packages[0])
    assert (nested.version, nested.types) == ("1.5.0", None)


def test_an_npm_package_holds_its_build_and_its_types_under_its_own_version(root, describe):
    write_tree(root, NPM)
    project = describe("npm:tea")
    assert (project.name, project.version, project.origin) == ("tea", "2.0.0", "npm:tea")
    paths = ["@types/tea/index.d.ts", "@types/tea/package.json", "dist/index.js", "package.json"]
    assert [file.path for file in project.files] == paths
    assert describe("npm:@shop/pot").name == "@shop/pot"
    assert describe("npm:@types/tea").name == "@types/tea"


def test_a_pnpm_workspace_is_read_through_its_links(root):
    store = "node_modules/.pnpm"
    write_tree(
        root,
        {"package.json": "{}", "pnpm-workspace.yaml": "packages: ['apps/**', '!apps/old']"}
        | node("apps/a/web", "web", "1.0.0", dependencies={"pot": "*", "ui": "workspace:*"})
        | node("apps/ui", "ui", "0.1.0")
        | node("apps/old", "old", "0.1.0", dependencies={"absent": "*"})
        | node(f"{store}/pot@3.0.0/node_modules/pot", "pot", "3.0.0")
        | node(f"{store}/lid@4.0.0/node_modules/lid", "lid", "4.0.0"),
    )
    link_folder(root / "apps/a/web/node_modules/pot", root / store / "pot@3.0.0/node_modules/pot")
    link_folder(root / "apps/a/web/node_modules/ui", root / "apps/ui")
    link_folder(root / store / "pot@3.0.0/node_modules/lid", root / store / "lid@4.0.0/node_modules/lid")
    top = Installed(root)
    assert top.direct() == (top.find("pot"), {})
    assert top.provider("npm", "lid", top.find("pot")[0]).label == "lid@4.0.0"
    assert sorted(labels(top.packages())) == ["lid@4.0.0", "pot@3.0.0", "ui@0.1.0"]
    pot, ui = Installed(root / "apps/a/web").direct().packages
    assert (pot.checkout, ui.checkout) == (None, root / "apps/ui")


def test_yarns_plug_and_play_is_explained(root, describe):
    write_tree(root, {"package.json": "{}", ".pnp.cjs": ""})
    with pytest.raises(SourcebookError, match="nodeLinker: node-modules"):
        describe("npm:tea")


GO_MOD = """module tea.example/shop // ours\r
require "github.com/Acme/pot" v1.2.0\r
require (
    github.com/Acme/pot/v2 v2.0.1
    tea.example/lid v0.3.0 // indirect; for pot
    tea.example/cup v1.0.0
    tea.example/spoon v1.0.0
    // tea.example/gone v1.0.0
)
exclude ()
replace tea.example/cup => ../cup
replace (
    tea.example/spoon v1.0.0 => fork.example/spoon v1.0.1
)
"""


def test_go_modules_come_from_the_cache_as_replaced(root, tmp_path):
    folders = ["github.com/!acme/pot@v1.2.0", "github.com/!acme/pot@v1.3.0", "tea.example/lid@v0.3.0"]
    write_tree(
        tmp_path / "gomodcache", {f"{each}/a.go": "" for each in [*folders, "fork.example/spoon@v1.0.1"]}
    )
    write_tree(tmp_path, {"cup/go.mod": "module tea.example/cup"})
    installed = Installed(write_tree(root, {"go.mod": GO_MOD}))
    packages, problems = installed.direct()
    assert labels(packages) == [
        "github.com/Acme/pot@v1.2.0",
        "tea.example/cup@v1.0.0",
        "tea.example/spoon@v1.0.1+fork.example-spoon",
    ]
    assert (packages[1].checkout, list(problems)) == (tmp_path / "cup", ["go:github.com/Acme/pot/v2"])
    assert labels(installed.find("lid")) == ["tea.example/lid@v0.3.0"]
    assert not installed.changed()
    write_tree(tmp_path / "gomodcache", {"github.com/!acme/pot/v2@v2.0.1/a.go": ""})
    assert installed.changed()
    assert Installed(root).provider("go", "github.com/Acme/pot/v2/glaze").version == "v2.0.1"


def test_a_vendored_module_holds_no_other(root, describe):
    listing = "# github.com/Acme/pot v1.2.0\n## explicit\n# github.com/Acme/pot/v2 v2.0.1\n"
    files = {f"vendor/github.com/Acme/pot/{path}": "package a" for path in ("a.go", "glaze/b.go", "v2/c.go")}
    write_tree(root, {"go.mod": GO_MOD, "vendor/modules.txt": listing} | files)
    assert [file.path for file in describe("go:github.com/Acme/pot").files] == ["a.go", "glaze/b.go"]


def test_a_go_workspace_takes_the_highest_version(root, tmp_path):
    write_tree(tmp_path / "gomodcache", {f"x.example/pot@v1.{minor}.0/a.go": "" for minor in (9, 10)})
    files = {
        "go.work": "use (\n./a\n./b\n)",
        "a/go.mod": "module x.example/a\nrequire x.example/pot v1.10.0\nrequire x.example/b v0.0.0",
        "b/go.mod": "module x.example/b\nrequire x.example/pot v1.9.0",
    }
    write_tree(root, files)
    for folder in (root, root / "b"):
        assert labels(Installed(folder).direct().packages) == ["x.example/pot@v1.10.0"]


def test_crates_are_those_of_the_lock(root, tmp_path):
    registry = 'source = "registry+https://crates.example"'
    entries = [
        ("shop", "0.1.0", 'dependencies = ["tea_pot 2.0.0", "md-5", "lid", "cup", "winapi"]'),
        ("tea_pot", "1.0.0", registry),
        ("tea_pot", "2.0.0", registry),
        ("md-5", "0.9.0", f'{registry}\ndependencies = ["tea_pot 1.0.0"]'),
        ("winapi", "0.3.0", registry),
        ("lid", "0.2.0", 'source = "git+https://git.example/lid#0123456789abcdef"'),
        ("cup", "0.5.0", ""),
    ]
    needs = """[dependencies]
        pot.workspace = true
        md-5 = "0.9"
        lid.git = "https://git.example/lid"
        cup.path = "../../../cup"
        [target.'cfg(windows)'.dependencies]
        winapi = "0.3" """
    write_tree(
        root,
        {
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\ndependencies.pot.package = "tea_pot"',
            "Cargo.lock": "".join(
                f'[[package]]\nname = "{n}"\nversion = "{v}"\n{m}\n' for n, v, m in entries
            ),
        }
        | crate("crates/shop", "shop", "0.1.0", needs)
        | crate("vendor/tea_pot", "tea_pot", "2.0.0")
        | crate("vendor/tea_pot-1.0.0", "tea_pot", "1.0.0"),
    )
    md5 = '[lib]\nname = "md5"\n[dependencies.tea_pot]\nversion = "1"'
    write_tree(
        tmp_path,
        crate("cargo_home/registry/src/index-1/md-5-0.9.0", "md-5", "0.9.0", md5)
        | crate("cargo_home/git/checkouts/lid-1/0123456/crates/lid", "lid", "0.2.0")
        | crate("cup", "cup", "0.5.0"),
    )
    installed = Installed(root)
    packages, problems = installed.direct()
    assert (labels(packages), problems) == (
        ["cup@0.5.0", "lid@0.2.0+0123456", "md-5@0.9.0", "tea_pot@2.0.0"],
        {},
    )
    assert labels(installed.find("tea-pot")) == ["tea_pot@2.0.0"]
    assert installed.provider("cargo", "tea_pot::Lid", packages[2]).version == "1.0.0"
    member = Installed(root / "crates/shop")
    assert [member.provider("cargo", name).label for name in ("pot", "md5")] == [
        "tea_pot@2.0.0",
        "md-5@0.9.0",
    ]


def test_cargo_may_be_configured_with_a_systems_folder_of_crates(root, tmp_path, describe):
    write_tree(tmp_path, crate("debian/pot-1.0.0", "pot", "1.0.0"))
    write_tree(
        root, crate(".", "shop", "0.1.0") | {".cargo/config.toml": 'source.deb.directory = "../debian"'}
    )
    assert [file.path for file in describe("cargo:pot").files] == ["Cargo.toml", "src/lib.rs"]


def test_a_python_import_finds_its_distribution_in_a_shared_namespace(root):
    files = wheel("tea_keys", "1.0", "tea/vault/keys/__init__.py") | wheel(
        "PyYAML", "6.0", "yaml/__init__.py"
    )
    installed = Installed(write_tree(root, files | wheel("tea_core", "2.0", "tea/core/__init__.py")))
    assert installed.provider("python", "tea.vault.keys.Client").name == "tea-keys"
    assert installed.provider("python", "tea.core").name == "tea-core"
    assert labels(installed.find("yaml")) == ["pyyaml@6.0"]
    write_tree(
        root / ".venv/lib/python3.11/site-packages",
        {"tea/vault/keys/__init__.py": 'class Client:\n "Opens."'},
    )
    assert build("python:tea-keys").bundle.docs.document("reference/api/tea.vault.keys")


def test_a_python_install_from_a_branch_is_not_the_release(root):
    sources = {
        "cup": {"vcs_info": {"requested_revision": "main"}},
        "lid": {"url": "https://tea.example/lid/archive/main.zip", "archive_info": {}},
        "mug": {"url": "https://tea.example/mug-1.0-py3-none-any.whl", "archive_info": {}},
        "pot": {"vcs_info": {"requested_revision": "v1.0"}},
    }
    for name, source in sources.items():
        info = f".venv/lib/python3.11/site-packages/{name}-1.0.dist-info/direct_url.json"
        write_tree(root, wheel(name, "1.0") | {info: json.dumps(source)})
    before = labels(Installed(root).packages())
    assert [label[:11] for label in before] == ["cup@1.0+dev", "lid@1.0+dev", "mug@1.0", "pot@1.0"]
    write_tree(root, wheel("cup", "1.0", "newer.py"))
    assert Installed(root).packages()[0].label != before[0]


RECORDS = {
    "npm": lambda address: {
        "node_modules/.package-lock.json": json.dumps(
            {"packages": {"node_modules/@shop/tea": {"version": "1.0.0", "resolved": address}}}
        )
    },
    "yarn 1": lambda address: {
        "node_modules/.yarn-integrity": json.dumps({"lockfileEntries": {"@shop/tea@*": address}})
    },
    "yarn": lambda address: {
        "node_modules/.yarn-state.yml": f'"tea@{address}":\n  locations:\n    - "node_modules/@shop/tea"'
    },
    "patch": lambda name: {f"patches/{name}.patch": name},
}


@pytest.mark.parametrize(
    ("record", "release", "forks"),
    [
        ("npm", "https://r.example/tea-1.0.0.tgz", ["git+ssh://r.example/tea#1", "file:tea-1.0.0.tgz"]),
        ("yarn 1", "https://r.example/tea-1.0.0.tgz#1", ["git+file:///tea#1", "https://r.example/tar.gz/2"]),
        (
            "yarn",
            "virtual:1#npm:1.0.0",
            ["https://r.example/t.git#commit=1", "patch:t@npm%3A1.0.0#./a.patch"],
        ),
        ("patch", "@shop+tea++cup+1.0.0", ["@shop+tea+1.0.0", "cup++@shop+tea+0.9.0+001+why"]),
        ("patch", "tea+1.0.0", ["@shop%2Ftea@1.0.0", "@shop__tea@1.0.0"]),
    ],
)
def test_each_npm_fork_or_patch_has_a_version_of_its_own(root, record, release, forks):
    write_tree(root, node("node_modules/@shop/tea", "@shop/tea", "1.0.0") | {"package.json": "{}"})
    found = [Installed(write_tree(root, RECORDS[record](each))).packages()[0] for each in [release, *forks]]
    assert [package.version[:10] for package in found] == ["1.0.0", "1.0.0+dev.", "1.0.0+dev."]
    assert found[1] != found[2]


def test_a_conda_environment_is_found_by_name_and_knows_its_distributions(root, tmp_path):
    prefix = tmp_path / "envs" / "shop"
    records = {
        "python-3.12.1-0": {},
        "ffmpeg-7.0-0": {"files": ["bin/ffmpeg"]},
        "pytea-2.0-0": {"depends": ["pytea-base >=2"]},
        "pytea-base-2.0-0": {"files": ["lib/python3.12/site-packages/tea-2.0.dist-info/METADATA"]},
    }
    write_tree(prefix, {f"conda-meta/{name}.json": json.dumps(record) for name, record in records.items()})
    packages = {f"{name}-2.0.dist-info/METADATA": "" for name in ("tea", "cup", "indirect")}
    write_tree(prefix / "lib/python3.12/site-packages", packages)
    write_tree(tmp_path, {"home/.conda/environments.txt": f"{prefix}\n"})
    listed = "name: shop\ndependencies: [python=3.12, ffmpeg, 'conda-forge::pytea>=2', {pip: [cup==2.0]}]"
    packages, problems = Installed(write_tree(root, {"environment.yml": listed})).direct()
    assert (labels(packages), problems) == (["cup@2.0", "tea@2.0"], {})


def test_pipenvs_environment_is_found_outside_the_project(root, tmp_path):
    write_tree(tmp_path / "workon_home", wheel("tea", "1.0") | {".venv/.project": str(root)})
    assert labels(Installed(root).find("tea")) == ["tea@1.0"]


@pytest.mark.parametrize(
    "change",
    [
        wheel("cup", "1.0"),
        {"node_modules/.package-lock.json": "{}"},
        {"requirements.txt": "tea\ncup"},
        {"go.mod": "module shop"},
        {"Cargo.toml": ""},
    ],
)
def test_an_install_is_noticed_and_other_work_is_not(root, change):
    installed = Installed(write_tree(root, NPM | wheel("tea", "1.0") | {"requirements.txt": "tea"}))
    installed.direct()
    write_tree(root, {"src/main.py": ""})
    assert not installed.changed()
    write_tree(root, change)
    assert installed.changed()


def test_a_project_is_sought_no_higher_than_its_repository(root):
    write_tree(root, {"go.mod": "", "a/b/c.go": "", "other/.git/HEAD": ""})
    assert (project_around(root / "a/b"), project_around(root / "other")) == (root, None)


def test_a_mixed_folder_gets_one_line_a_package_and_its_own_environment(root, tmp_path):
    python = wheel("tea", "2.0.0", "tea.py") | {"requirements.txt": "tea", "Cargo.toml": "[broken"}
    npm = node(".", "shop", "1.0.0", dependencies={"tea": "*"}) | node(
        "node_modules/tea", "tea", "2.0.0", ["a.js"]
    )
    other = write_tree(tmp_path / "other", python | npm)
    write_tree(root, wheel("tea", "0.1", "tea.py"))
    done = sourcebook("index", other, "--deps", status=2, env={"VIRTUAL_ENV": str(root / ".venv")})
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["tea@2.0.0", "python:tea@2.0.0"]
    assert "cannot read the dependencies in" in done.stderr
    for package in Installed(other).direct().packages:
        built = build(package)
        assert built.unchanged
        assert (built.bundle.manifest.origin, built.bundle.folder) == (
            package.source,
            release_folder(package),
        )


@pytest.mark.parametrize(
    "source", ["pypi:httpx", "gem:rails@7", "crates.io:serde", "maven:a.b:c@1:2", "NPM:tea"]
)
def test_an_unknown_prefix_lists_the_known_ones_and_runs_no_git(source, describe, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(
        SourcebookError, match="prefixes are python:DIST, npm:NAME, go:MODULE, cargo:CRATE, site"
    ):
        describe(source)


@pytest.mark.parametrize("source", ["git@forge:tea", "git@tea.example:acme/tea.git", "tea.example:acme/tea"])
def test_an_scp_address_is_still_a_repository(source, describe, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SourcebookError, match="needs git"):
        describe(source)
