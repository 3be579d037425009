"""`serve --deps`, and commands run inside a project, on a small install of Python and npm packages."""

import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from sourcebook_indexer import SourcebookError, build
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.installed import Installed
from tests.service.mcp.teapot import message
from tests.support import SOURCEBOOK, eventually, serving, sourcebook, write_tree

SITE = ".venv/lib/python3.12/site-packages"


def distribution(name, version, files):
    info = f"{SITE}/{name}-{version}.dist-info"
    return {f"{SITE}/{path}": text for path, text in files.items()} | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\n# About {name}\n",
        f"{info}/RECORD": "".join(f"{path},,\n" for path in files),
    }


def node_package(name, version, files, inside=""):
    manifest = json.dumps({"name": name, "version": version, "types": "index.d.ts"})
    return {
        f"{inside}node_modules/{name}/{path}": text
        for path, text in (files | {"package.json": manifest}).items()
    }


def kettle(version):
    source = "from stove.rings import Burner as Burner\n\n\n"
    source += f'def boil():\n    raise OSError("ran dry in {version}")\n'
    return distribution("kettle", version, {"kettle/__init__.py": source, "kettle/py.typed": ""})


RINGS = '''class Burner:
    """Heats whatever stands on it."""

    def ignite(self):
        """Lights the flame."""
'''
GRILL = 'class Grill:\n    """Heats bread from above."""\n'
FILES = {
    "pyproject.toml": '[project]\nname = "cafe"\ndependencies = ["kettle", "hollow"]\n',
    "package.json": '{"dependencies": {"@tea/cups": "1", "absent": "1"}}',
    ".venv/pyvenv.cfg": "version = 3.12.1\n",
    **kettle("1.4"),
    **distribution("stove", "2.0", {"stove/__init__.py": "", "stove/rings.py": RINGS, "stove/top.py": GRILL}),
    **distribution("sugar", "3.0", {"sweet.py": 'def boil():\n    """Makes syrup."""\n'}),
    f"{SITE}/hollow-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: hollow\nVersion: 1.0\n",
    **node_package(
        "@tea/cups",
        "1.0.0",
        {
            "index.d.ts": 'export * from "clay";\nexport declare function boil(): void;\n',
            "README.md": "# Cups\n",
            "glazes.yaml": "blue: 1\n",
        },
    ),
    **node_package("clay", "0.1.0", {"index.d.ts": ""}),
    **node_package(
        "clay",
        "0.5.0",
        {"index.d.ts": "export interface Glaze {\n  /** How long it dries. */\n  dryTime: number;\n}\n"},
        inside="node_modules/@tea/cups/",
    ),
}


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "cafe", FILES)


def environment(project):
    return {"SOURCEBOOK_HOME": str(project.parent / "library"), "VIRTUAL_ENV": ""}


def is_settled(server):
    return "Not ready" not in server.call("docs__list_projects")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = write_tree(tmp_path_factory.mktemp("deps") / "cafe", FILES)
    with serving("--deps", project, env=environment(project)) as server:
        assert "to come are @tea/cups@1.0.0, hollow@1.0, kettle@1.4" in server.call("code__grep", pattern="a")
        eventually(lambda: is_settled(server), 120)
        yield server


def test_direct_dependencies_are_built_and_a_bad_one_costs_only_itself(server):
    listing = server.call("docs__list_projects")
    assert "@tea/cups@1.0.0 — " in listing and "kettle@1.4 — " in listing
    assert "Not readable: npm:absent" in listing and "Not readable: hollow@1.0" in listing
    assert "hollow@1.0 cannot be read" in server.call("code__ls", project="hollow")
    assert server.http.get("/healthz").status_code == 200


def test_any_other_package_is_built_when_a_call_names_it(server):
    for name in "sweet", "sugar", "python:sugar", "sugar@3.0":
        assert server.call("code__find", pattern="*.py", project=name) == "[sugar@3.0]\nsweet.py"
    assert "Did you mean one of: sugar" in server.call("code__ls", project="suger")


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ({"name": "kettle.Burner"}, "stove@2.0/stove/rings.py:1: class Burner"),
        ({"name": "kettle.Burner.ignite"}, "stove@2.0/stove/rings.py:4: def ignite"),
        ({"name": "Burner", "project": "kettle"}, "stove@2.0/stove/rings.py:1: class Burner"),
        ({"name": "dryTime", "project": "@tea/cups"}, "clay@0.5.0/index.d.ts:3: dryTime"),
    ],
)
def test_a_reexport_is_followed_into_its_package(server, arguments, place):
    label, (path, line) = place.partition("/")[0], place.split(":")[:2]
    assert f"re-exported from {label}.\n{place}" in server.call("code__symbols", **arguments)
    reply = server.call("code__read", path=path, offset=line, project=arguments.get("project"))
    assert f"L{line}: " in reply and place.rpartition(" ")[2] in reply


def test_a_search_for_a_reexported_name_gives_its_definition(server):
    assert "[stove@2.0] stove/rings.py:1: class Burner" in server.call(
        "docs__search_docs", query="kettle.Burner"
    )


@pytest.mark.parametrize("tool", ["docs__search_docs", "code__search"])
def test_a_library_s_search_covers_what_it_reexports_and_no_more(server, tool):
    reply = server.call(tool, query="lights the flame", project="kettle")
    assert "re-exported from stove@2.0" in reply and "1. stove@2.0/" in reply
    assert "1. clay@0.5.0/" in server.call(tool, query="how long it dries", project="@tea/cups")
    assert "Grill" not in server.call(tool, query="bread from above", project="kettle")
    assert server.call("code__symbols", name="Grill", project="kettle").startswith("Error: no definition")


def test_the_first_revision_on_stdio_and_no_tools_for_configuration(project):
    lines = [message("initialize", protocolVersion="2024-11-05"), message("tools/list", 2)]
    output = subprocess.check_output(
        [SOURCEBOOK, "serve", "--stdio", "--deps"],
        input="\n".join(map(json.dumps, lines)),
        text=True,
        cwd=project,
        env=environment(project),
    )
    opened, listed = (json.loads(line)["result"] for line in output.splitlines())
    assert opened["protocolVersion"] == "2024-11-05"
    tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in listed["tools"]}
    assert "project" in tools["code__grep"]
    assert not [name for name in tools if "config" in name]


def test_two_servers_build_a_package_once_and_follow_an_upgrade(project):
    (project / "package.json").unlink()
    library = project.parent / "library"
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serving("--deps", project, env=environment(project))) for _ in range(2)
        ]
        seen = set()
        for server in servers:
            assert "ran dry in 1.4" in server.call("code__grep", pattern="ran dry", project="kettle")
            seen |= set(library.glob("kettle@1.4/generation-*"))
        assert len(seen) == 1
        shutil.rmtree(project / SITE / "kettle-1.4.dist-info")
        write_tree(project, kettle("1.5"))
        assert "ran dry in 1.5" in servers[0].call("code__grep", pattern="ran dry", project="kettle")
        eventually(lambda: "kettle@1.5 — " in servers[1].call("docs__list_projects"), 60)
        assert "kettle@1.4" not in servers[1].call("docs__list_projects")
        shutil.rmtree(library / "kettle@1.5")
        assert "ran dry in 1.5" in servers[0].call("code__grep", pattern="ran dry", project="kettle")


def test_in_a_terminal_a_bare_name_is_the_installed_version(project, tmp_path):
    newer = write_tree(tmp_path / "newer", {"kettle.py": "raise OSError('ran dry in 9')"})
    inside = {"cwd": project / ".venv", "env": environment(project)}
    sourcebook("index", newer, "--name", "kettle", "--version", "9", **inside)
    for choice in ["-p", "kettle"], ["--index", "kettle"], []:
        assert "ran dry in 1.4" in sourcebook("grep", "ran dry", *choice, **inside).stdout
    done = sourcebook("symbols", "kettle.Burner", **inside)
    assert done.stdout.startswith("stove@2.0/stove/rings.py:1: ") and "re-exported from" in done.stderr
    assert "ran dry in 9" in sourcebook("grep", "ran dry", "-p", "kettle@9", **inside).stdout
    assert "ran dry in 9" in sourcebook("grep", "ran dry", "-p", "kettle", **inside | {"cwd": newer}).stdout


def test_in_a_terminal_a_search_builds_the_installed_version_of_the_only_project(project, tmp_path):
    inside = {"cwd": project, "env": environment(project)}
    for name in "kettle", "stove":
        other = write_tree(tmp_path / name, {"README.md": "# About\n"})
        sourcebook("index", other, "--name", name, "--version", "9", **inside)
    done = sourcebook("search", "about", **inside, status=2)
    assert "kettle@1.4, stove@2.0" in done.stderr and "no bundle" not in done.stderr
    sourcebook("remove", "stove", **inside)
    done = sourcebook("search", "about", **inside)
    assert "About kettle" in done.stdout and "Not ready" not in done.stderr


def test_a_project_s_own_bundle_comes_before_an_installed_copy_of_it(tmp_path):
    own = {"pyproject.toml": '[project]\nname = "Kettle"\nversion = "2"\n', "docs/lid.md": "# Lid\n"}
    project = write_tree(tmp_path / "kettle", FILES | own)
    inside = {"cwd": project, "env": environment(project)}
    sourcebook("index", ".", **inside)
    for choice in [], ["-p", "kettle"], ["--index", "kettle"]:
        assert "lid#lid" in sourcebook("search", "lid", *choice, **inside).stdout
    assert "ran dry in 1.4" in sourcebook("grep", "ran dry", "-p", "kettle@1.4", **inside).stdout


def test_a_distribution_that_only_holds_an_import_name_stands_for_the_one_behind_it(project):
    needs = {"pyproject.toml": '[project]\nname = "cafe"\ndependencies = ["sweet", "hollow"]\n'}
    write_tree(project, needs | distribution("sweet", "0.0.2", {"README.rst": "Install sugar."}))
    installed = Installed(project, str(project / ".venv"))
    assert [each.label for each in installed.find("sweet")] == ["sugar@3.0"]
    assert [each.label for each in installed.find("sweet@0.0.2")] == ["sweet@0.0.2"]
    assert {each.name for each in installed.direct().packages} == {"@tea/cups", "hollow", "sugar"}


def test_an_empty_answer_gives_no_advice_that_a_release_cannot_take(server):
    reply = server.call("code__grep", pattern="absent text", project="@tea/cups")
    assert '"glazes.yaml" (data or configuration)' in reply
    assert "left out" not in server.call("code__grep", pattern="absent text", project="kettle")


CLAY = node_package("clay", "0.1.0", {"index.d.ts": "export declare function fire(): void;\n"})
CRATE = "vendor/clay/Cargo.toml"


@pytest.mark.parametrize(
    ("ecosystem", "location", "since_listed", "while_read"),
    [
        ("npm", "node_modules/clay", node_package("clay", "0.2.0", {"index.d.ts": "export {};\n"}), {}),
        ("npm", "node_modules/clay", {}, {"node_modules/clay/late.js": "export {};\n"}),
        ("npm", "node_modules/clay", {}, {"node_modules/clay/index.d.ts": "export {};\n"}),
        ("cargo", "vendor/clay", {CRATE: '[package]\nname = "clay"\nversion = "0.2.0"\n'}, {}),
        ("python", f"{SITE}/clay-0.1.0.dist-info", {}, {f"{SITE}/clay.py": "def glaze(): ...\n"}),
    ],
)
def test_no_release_is_published_that_an_installer_changed(
    tmp_path, ecosystem, location, since_listed, while_read
):
    crate = {CRATE: '[package]\nname = "clay"\nversion = "0.1.0"\n', "vendor/clay/src/lib.rs": "fn a() {}\n"}
    wheel = distribution("clay", "0.1.0", {"clay.py": "def fire(): ...\n"})
    project = write_tree(tmp_path / "cafe", CLAY | crate | wheel | since_listed)
    listed = Package(ecosystem, "clay", "0.1.0", project / location)
    with pytest.raises(SourcebookError, match="an installer changed clay"):
        build(listed, tmp_path / "out", progress=lambda *_: write_tree(project, while_read))
    assert not (tmp_path / "out" / "manifest.json").exists()


def test_a_vendored_go_module_is_read_again_for_each_project(tmp_path):
    for name in "cup", "pot":
        files = {
            "go.mod": f"module {name}\nrequire tea.example/tea v1.0.0\n",
            "vendor/modules.txt": "# tea.example/tea v1.0.0\n",
            f"vendor/tea.example/tea/{name}/a.go": f"package {name}\n",
        }
        project = write_tree(tmp_path / name, files)
        done = sourcebook("find", "*.go", "-p", "tea.example/tea", cwd=project, env=environment(project))
        assert done.stdout == f"{name}/a.go\n"


@pytest.mark.parametrize(
    ("path", "start"),
    [
        (f"{SITE}/stove/top.py", "[stove@2.0]\nstove/top.py"),
        ("node_modules/@tea/cups/node_modules/clay/index.d.ts", "[clay@0.5.0]\nindex.d.ts"),
    ],
)
def test_a_path_from_a_traceback_opens(server, path, start):
    assert server.call("code__read", path=path).startswith(start)


def test_a_crate_answers_to_the_name_that_the_project_gives_it(tmp_path):
    files = {
        "Cargo.toml": '[package]\nname = "cafe"\n[dependencies]\nleaf = { package = "green-tea" }\n',
        "vendor/green-tea/Cargo.toml": '[package]\nname = "green-tea"\nversion = "1.0.0"\n',
        "vendor/green-tea/src/lib.rs": "pub struct Blend;\n",
    }
    project = write_tree(tmp_path / "cafe", files)
    done = sourcebook("symbols", "leaf::Blend", cwd=project, env=environment(project))
    assert done.stdout.startswith("src/lib.rs:1: pub struct Blend")


def test_outside_a_project_no_ecosystem_is_imported(tmp_path):
    (tmp_path / ".git").mkdir()
    env = environment(tmp_path) | {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = sourcebook("ls", cwd=tmp_path, env=env, status=2).stderr
    assert "sources.manifests" in imported
    assert "sources.ecosystem" not in imported and "library.dependencies" not in imported
