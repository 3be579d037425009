import json
import re

import pytest

from sourcebook_indexer import SourcebookError, open_bundle
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.code.definitions import definitions_for_query
from sourcebook_service.tools.code.symbols import SYMBOLS, SymbolsArguments
from sourcebook_service.tools.tool import Context
from tests.support import serving, sourcebook

LONG_SIGNATURE = f"def blend({', '.join(f'leaf_{number}: int = 0' for number in range(40))})"
FILES = {
    "long.py": f"{LONG_SIGNATURE}: ...\n",
    "docs/pouring.md": "# Pouring\n\n## Tilting\n\nCall `Kettle.Pour` gently.\n\nSet `tea_strength` first.\n",
    "docs/care.md": "# Care\n\nLid and spout need drying.\n",
    "kettle.go": "package tea\n\ntype Kettle struct {\n\tLid bool\n}\n\nfunc (k *Kettle) Pour(cups int) {}\n",
    "limits.c": "int max_steep_time = 5;\n",
    "docs/CHANGELOG.md": "# Changelog\n\n## 1.1.0\n\n- Fix `Kettle.Pour`.\n\n## 1.0.0\n\n- First.\n",
    "pots/__init__.py": "from pots.kinds import Urn, urn\n",
    "pots/kinds.py": 'class Vessel:\n    def rinse(self):\n        """Swirls it."""\n'
    "class Jug(Generic[T], kinds.Vessel, metaclass=Meta): ...\nclass Urn(Jug): ...\nurn = Urn()\n"
    "class Meta:\n    def mint(self): ...\nclass Loop(Loop): ...\n",
    "Mug.java": "interface Held { void lift(); }\nclass Cup<T> { int size; }\n"
    "class Mug<T extends Tray> extends Cup<Tray> implements Held {}\nclass Tray { int load; }\n",
    "flask.hpp": "struct bottle { void cork(); int Load; };\nclass flask final : public bottle {};\n",
    "empty.c": "/* Nothing. */\n",
    "run.sh": "echo tea\n",
    "big.go": "package tea\n"
    + "".join(f"func Function{number}(argument int) {{}}\n" for number in range(900)),
} | {f"many/m{number:02}.go": "package m\nfunc New() {}\n" for number in range(45)}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def server(bundle):
    with serving("--index", bundle) as server:
        yield server


def context_for(bundle, **options):
    return Context(projects=Projects([open_bundle(bundle)]), **options)


def test_a_definition_with_the_document_that_explains_it(server):
    assert server.call("code__symbols", name="Kettle.Pour") == (
        "kettle.go:7: func (k *Kettle) Pour(cups int)\n\n"
        "Explained in:\n- pouring#tilting (line 3) — Pouring › Tilting"
    )


def test_the_owner_is_named_and_a_page_that_only_uses_the_word_is_not(server):
    assert server.call("code__symbols", name="Lid") == "kettle.go:4: Lid bool  (in Kettle)"


@pytest.mark.parametrize("arguments", [{"path": "kettle.go"}, {"path": "./kettle.go"}, {"name": "kettle.go"}])
def test_outline(server, arguments):
    assert server.call("code__symbols", **arguments) == (
        "kettle.go\nL3: type Kettle struct\nL4:   Lid bool\nL7: func (k *Kettle) Pour(cups int)"
    )


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Urn.rinse", "pots/kinds.py:2: def rinse(self)  (in Vessel)\n  Swirls it.\n\nExplained in:\n"),
        ("Mug.size", "Mug.java:2: int size  (in Cup)"),
        ("Mug#lift", "Mug.java:1: void lift()  (in Held)"),
        ("flask::cork", "flask.hpp:1: void cork()  (in bottle)"),
        ("Mug.load", "Error: no definition"),
        ("Urn.mint", "Error: no definition"),
        ("Loop.rinse", "Error: no definition"),
    ],
)
def test_inherited_members(server, name, start):
    assert server.call("code__symbols", name=name).startswith(start)


def test_a_documented_definition_leads_to_its_own_reference_entry(server):
    assert server.call("code__symbols", name="rinse").endswith(
        "Explained in:\n- reference/api/pots.kinds#pots.kinds.Vessel.rinse (line 2) — "
        "pots.kinds › pots.kinds.Vessel.rinse"
    )


def test_a_name_that_cannot_be_imported_is_not_offered_as_if_it_could(server):
    assert server.call("code__symbols", name="pots.Jug").startswith(
        "pots.Jug is neither defined nor imported under that name. The nearest is pots.kinds.Jug:\n"
    )


def test_a_signature_is_not_cut(server):
    assert server.call("code__symbols", name="long.blend") == f"long.py:1: {LONG_SIGNATURE}"


def test_a_name_in_another_case_explains_nothing(server):
    assert server.call("code__symbols", name="pots.urn") == "pots/kinds.py:6: urn = Urn()"


def test_a_path_narrows_a_name(server):
    assert server.call("code__symbols", name="New", path="many/m07.go") == "many/m07.go:2: func New()"


@pytest.mark.parametrize(("arguments", "total"), [({"name": "New"}, 45), ({"path": "big.go"}, 900)])
def test_following_the_notices_yields_everything_once(server, arguments, total):
    rows, offset, replies = [], 1, 0
    while offset:
        reply = server.call("code__symbols", **arguments, offset=offset)
        assert len(reply.encode()) <= 16_000
        rows += [row for row in reply.split("\n") if ": func " in row]
        notice = re.search(r"Use offset=(\d+) to continue\.\]$", reply)
        offset, replies = notice and int(notice[1]), replies + 1
    assert replies > 1
    assert len(rows) == len(set(rows)) == total


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({}, "give a name"),
        ({"name": "Ketle"}, "Did you mean one of: Kettle?"),
        ({"name": "kettle"}, "Did you mean one of: Kettle?"),
        ({"name": "maxSteepTime"}, "Did you mean one of: max_steep_time?"),
        ({"name": "Teapot.Pour"}, "Did you mean one of: Kettle.Pour?"),
        ({"name": "Tray.Load"}, "Did you mean one of: Tray.load?"),
        ({"name": "Kettle.Pours"}, "Did you mean one of: Kettle.Pour?"),
        ({"name": "Kettle.Ld"}, "Did you mean one of: Kettle.Lid?"),
        ({"name": "tea_strength"}, 'The document "pouring" mentions it.'),
        ({"name": "zzzz"}, "code__grep finds any text"),
        ({"name": "Pour.*"}, "is not a name"),
        ({"name": "Pour", "path": "many"}, 'no definition of "Pour" in "many"'),
        ({"name": "Pour", "offset": 9}, "no more definitions: there are 1"),
        ({"name": "x" * 300}, "the limit is 256"),
        ({"name": "many/m7.go"}, "Did you mean"),
        ({"path": "many"}, "is a folder"),
        ({"path": "run.sh"}, "has no outline"),
        ({"path": "empty.c"}, "defines nothing"),
    ],
)
def test_errors_give_the_next_move(server, arguments, advice):
    reply = server.call("code__symbols", **arguments)
    assert reply.startswith("Error:")
    assert advice in reply


def test_a_docs_search_says_where_an_unmentioned_identifier_is_defined(server):
    assert "limits.c:1: int max_steep_time = 5" in server.call("docs__search_docs", query="max_steep_time")


@pytest.mark.parametrize(
    ("query", "lines"), [("Kettle.Pour", [7]), ("`Kettle`", [3]), ("Kettle", []), ("pour the Kettle.Lid", [])]
)
def test_only_queries_that_look_like_code_are_looked_up(bundle, query, lines):
    context = context_for(bundle)
    assert [each.line for each in definitions_for_query(context, context.projects.pick(), query)] == lines


def test_files_that_hang_or_crash_a_grammar_are_named_and_spoil_nothing_else(make_bundle):
    files = {
        "Slow.java": "class Brew { int x = " + "a<" * 100_000,
        "nested.py": "class Steep: ...\n" + "".join(f"{' ' * depth}if 'x':\n" for depth in range(600)),
        "good.py": 'class Brew:\n    """Makes tea."""\n',
    }
    with serving("--index", folder := make_bundle(files)) as server:
        assert '"Slow.java", "nested.py" could not be parsed' in open_bundle(folder).manifest.notes[0]
        assert server.call("code__symbols", name="Brew").endswith(
            'good.Brew\n[There may be more; "Slow.java" could not be parsed.]'
        )
        for arguments in {"name": "Steep"}, {"path": "nested.py"}:
            assert re.match(
                'Error: .*"nested.py" could not be parsed', server.call("code__symbols", **arguments)
            )
        assert server.call("code__symbols", path="good.py") == "good.py\nL1: class Brew"


def test_a_bundle_whose_table_is_not_ready_says_so(bundle):
    context = context_for(bundle)
    opened = context.projects.pick()
    opened.parts = {name: part for name, part in opened.parts.items() if not name.startswith("symbols/")}
    with pytest.raises(SourcebookError, match="still being built"):
        SYMBOLS.run(context, SymbolsArguments(name="New"))
    assert definitions_for_query(context, opened, "Kettle.Pour") == []


def test_a_bundle_without_source_says_so(make_bundle):
    with pytest.raises(SourcebookError, match="no source code"):
        SYMBOLS.run(context_for(make_bundle({"README.md": "# Tea\n"})), SymbolsArguments(name="Kettle"))


def test_command(bundle):
    found = sourcebook("symbols", "New", "many", "-n", 1, "--offset", 2, "--index", bundle)
    assert found.stdout == "many/m01.go:2: func New()\n"
    assert "--offset 3" in found.stderr
    assert sourcebook("symbols", "big.go", "--index", bundle).stdout.count("\n") == 900
    assert "`sourcebook grep`" in sourcebook("symbols", "zzzz", "--index", bundle, status=1).stderr
    (definition,) = json.loads(sourcebook("symbols", "Lid", "--json", "--index", bundle).stdout)[
        "definitions"
    ]
    assert (definition["path"], definition["kind"], definition["scope"]) == ("kettle.go", "field", ["Kettle"])


def test_scattered_star_imports_are_not_offered_as_the_origin_of_a_bare_name(make_bundle):
    bundle = make_bundle(
        {"tea/__init__.py": "from leaves import *\n", "cup/__init__.py": "from clay import *\n"}
    )
    assert "re-exported" not in sourcebook("symbols", "--index", bundle, "Urn", status=1).stderr
    assert "re-exported from leaves" in sourcebook("symbols", "--index", bundle, "tea.Urn", status=1).stderr


@pytest.fixture(scope="module")
def crowded(make_bundle):
    """Each half of the one defined name is all over the files before it."""
    chatter = "// normal steps realize some, and analyse more\n" * 400
    files = {f"a{number}.go": f"package tea\n{chatter}" for number in range(40)}
    return make_bundle(files | {"z.go": "package tea\nfunc normalizeSteps() {}\n"})


@pytest.mark.parametrize(
    "typed", ["normaqlizeSteps", "normalzieSteps", "normalize_steps", "normalizeAllSteps"]
)
def test_a_slip_finds_its_name_though_its_parts_are_common(crowded, typed):
    with pytest.raises(SourcebookError, match="Did you mean one of: normalizeSteps"):
        SYMBOLS.run(context_for(crowded), SymbolsArguments(name=typed))
