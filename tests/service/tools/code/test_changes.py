"""`sourcebook changes` and `code__changes`, on two versions of a project in several languages."""

import json

import pytest

from sourcebook_indexer import build
from sourcebook_service.service import Service
from tests.support import serving, sourcebook, write_tree

CHANGELOG = "# Changelog\n\n## 2.1\n\nLater.\n\n## 2.0\n\n- `proxies` is gone.\n- Whistles.\n\n## 1.5\n\nMidway.\n\n## 1.0\n\nFirst.\n"  # noqa: E501
OLD = {
    "pyproject.toml": '[project]\nname = "tea"\n',
    "tea/__init__.py": "from tea.pots import Pot, Kettle, brew, steep\nfrom tea.cups import Cup\n",
    "tea/pots.py": """
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar
from metal import Vessel
T = TypeVar("T")
class Pot:
    def __init__(self, size, *, proxies=None, app=None): ...
    def pour_out(self): ...
    def warm(self, /, heat=1): ...
    def __repr__(self): ...
class Kettle(Pot):
    def boil(self): ...
class Shelf(Mapping):
    def keys(self): ...
class Urn(Vessel):
    def fill(self): super().fill()
    def tap(self): ...
@dataclass
class Leaf:
    age: int
def brew(leaves, milk=False): ...
def steep(): ...
def stir(): ...
def sip(): ...
def sniff(): ...
""",
    "tea/cups.py": "class Cup:\n    def rinse(self): ...\ndef saucer(): ...\n",
    "tea/old.py": "def strain(): ...\ndef forgotten(): ...\n",
    "go.mod": "module example.com/tea\n",
    "pot.go": "package tea\ntype Pot struct{ Size int }\nfunc Boil(heat int) {}\nfunc Pour(a int) {}\n",
    "lid.go": "package tea\nfunc (p *Pot) Lid() {}\nfunc (p *Pot) Spout() {}\n",
    "package.json": '{"name": "tea-js", "types": "index.d.ts"}',
    "index.d.ts": "interface Options { hot?: boolean; cold?: boolean }\n"
    "export function make(options: Options): void;\nexport function gone(): void;\n",
    "config-schema.json": json.dumps(
        {"properties": {"heat": {"default": 1}, "pots": {"items": {"properties": {"lid": {}, "size": {}}}}}}
    ),
}
NEW = OLD | {
    "tea/__init__.py": "from tea.pots import Pot, Kettle, brew\nfrom tea.cups import Cup\n",
    "tea/pots.py": """
from collections.abc import Mapping
from dataclasses import dataclass
from metal import Vessel
from tea._tools import stir
class _Base:
    def warm(self, /, heat=2): ...
class Pot(_Base):
    def __init__(self, size, *, proxy=None): ...
class Kettle(Pot):
    @deprecated("Use warm")
    def boil(self): ...
    def whistle(self): ...
class Shelf(Mapping): ...
class Urn(Vessel): ...
@dataclass
class Leaf:
    age: int
    origin: str
def brew(leaves, *, milk=False): ...
def steep(): ...
def __getattr__(name):
    if name == "sip":
        warn("Deprecated")
""",
    "tea/_tools.py": "def stir(): ...\n",
    "tea/cups.py": "class Cup:\n    @property\n    def rinse(self): ...\ndef strain(): ...\n",
    "tea/trays.py": "def saucer(): ...\n",
    "tea/old.py": None,
    "pot.go": "package tea\ntype Pot struct{ Size int }\nfunc Boil(heat float64) {}\nfunc Pour(b int) {}\n"
    "func (p *Pot) Lid() {}\n",
    "lid.go": None,
    "index.d.ts": "type Heat = { hot?: boolean }\ninterface Options extends Partial<Heat> {}\n"
    "export function make(given: Options): void;\n",
    "config-schema.json": json.dumps(
        {"properties": {"heat": {"default": 2}, "pots": {"items": {"properties": {"size": {}}}}}}
    ),
    "CHANGELOG.md": CHANGELOG,
    "docs/upgrading.md": "# Upgrading to 2.0\n\nUse `proxy`.\n",
    "docs/migrations.md": "# Database migrations\n\nNo guide.\n",
}


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    root = tmp_path_factory.mktemp("versions")
    for version, files in ("1.0", OLD), ("2.0", NEW):
        tree = write_tree(root / version, {path: text for path, text in files.items() if text})
        build(tree, root / f"tea@{version}", name="tea", version=version)
    return root / "tea@1.0", root / "tea@2.0"


@pytest.fixture(scope="module")
def server(versions):
    with serving("--index", versions[0].parent) as running:
        yield running


def test_each_change_is_reported_once_and_nothing_else(versions):
    reply = sourcebook("changes", *versions).stdout
    groups = {rows[0]: set(rows[1:]) for rows in map(str.splitlines, reply.split("\n\n"))}
    assert list(groups)[1:5] == ["Breaking:", "Deprecated:", "Changed:", "Added:"]
    assert groups["Breaking:"] == {
        "tea.Pot.__init__: -proxies -app +proxy",
        "tea.Pot.pour_out: removed",
        "tea.Cup.rinse: now a property",
        "tea.brew: milk (now by name only)",
        "tea.steep: moved to tea.pots.steep",
        "tea.pots.sniff: removed",
        "tea.pots.Urn.tap: removed",
        "tea.pots.Leaf.__init__: +origin (required)",
        "tea.cups.saucer: moved to tea.trays.saucer",
        "tea.old: removed",
        "tea.old.strain: moved to tea.cups.strain",
        "example.com/tea.Boil: now `func Boil(heat float64)`",
        "example.com/tea.Pot.Spout: removed",
        "tea-js.gone: removed",
        "tea-js.Options.cold: removed",
        "pots.*.lid: setting removed",
    }
    assert groups["Deprecated:"] == {"tea.Kettle.boil: deprecated", "tea.pots.sip: deprecated"}
    assert groups["Changed:"] == {
        "tea.Pot.warm: heat=2 (was 1)",
        "tea.pots.Urn.fill: now left to metal.Vessel",
        "heat: setting default 2 (was 1)",
    }
    assert groups["Added:"] == {
        "tea.Kettle.whistle: added",
        "tea.pots.Leaf.origin: added",
        "tea.trays: added",
        "tea-js.Heat: added",
    }


def test_it_ends_with_the_releases_between_and_the_guide(server):
    reply = server.call("code__changes")
    assert reply.index("Added:") < reply.index("Whistles.") < reply.index("Midway.")
    assert reply.endswith("Migration guide: upgrading — Upgrading to 2.0")
    assert "Later." not in reply and "First." not in reply and "migrations" not in reply


def test_a_name_narrows_the_changes_and_the_changelog(server):
    reply = server.call("code__changes", project="tea", since="1.0", name="proxies")
    assert "1 breaking about proxies" in reply and "`proxies` is gone" in reply and "Whistles" not in reply
    assert "tea.Pot.pour_out: removed" in server.call("code__changes", name="Kettle.pour_out")
    assert "Set since to one of: 1.0" in server.call("code__changes", since="0.9")


def test_used_in_keeps_what_the_code_may_meet(versions, tmp_path):
    code = """import tea
from tea.pots import sniff
tea.Pot(1)
tea.Kettle(
    2, proxies={"a": (1, 2)})
kettle.pour_out()  # steep
other.steep("brew")
"""
    write_tree(
        tmp_path,
        {"app.py": code, "other.py": "def sniff(): ...\n", ".venv/pyvenv.cfg": "", ".venv/a.py": code},
    )
    found = json.loads(sourcebook("changes", *versions, "--used-in", ".", "--json", cwd=tmp_path).stdout)
    assert {(each["name"], each["kind"], *each["used_at"]) for each in found["changes"]} == {
        ("tea.pots.sniff", "removed", "app.py:2"),
        ("tea.Pot.__init__", "changed", "app.py:4"),
        ("tea.Pot.pour_out", "removed", "app.py:6"),
    }
    assert [each.get("removed_parameters") for each in found["changes"]].count(["proxies", "app"]) == 1


def test_a_look_up_names_the_version_that_has_it(server):
    assert "It is defined in tea@1.0" in server.call("code__symbols", name="forgotten")
    assert "It is defined in tea@2.0" in server.call(
        "code__symbols", name="Kettle.whistle", project="tea@1.0"
    )
    assert "It is defined in" not in server.call("code__symbols", name="never")


def test_the_help_page_shows_them(server):
    assert "/help/changes?project=tea@2.0" in server.http.get("/help?project=tea@1.0").text
    page = server.http.get("/help/changes?project=tea@2.0&since=1.0").text
    assert "<code>tea.Pot.__init__</code></a> -proxies -app +proxy" in page
    assert "/help/docs/upgrading" in page
    assert "&lt;b&gt;" in server.http.get("/help/changes?name=<b>").text
    assert "tea@1.0 is the oldest" in server.http.get("/help/changes?project=tea@1.0").text.lower()


def test_the_tool_is_listed_only_with_two_versions(versions):
    def listed(*bundles):
        return [each.definition for each in Service(bundles).toolbox.listings(on_mcp=True)]

    assert "code__changes" not in [each["name"] for each in listed(versions[0])]
    assert "code__changes" in [each["name"] for each in listed(*versions)]
    assert len(json.dumps(listed(*versions), separators=(",", ":")).encode()) < 9000


def test_two_folders_are_compared_without_touching_the_library(tmp_path):
    old, new = (write_tree(tmp_path / each / "tea", {"pot.py": f"def {each}(): ...\n"}) for each in "ab")
    done = sourcebook("changes", old, new, env={"SOURCEBOOK_HOME": str(tmp_path / "home")})
    assert "pot.a: removed" in done.stdout and "pot.b: added" in done.stdout
    assert not list(tmp_path.glob("home/*@*"))
