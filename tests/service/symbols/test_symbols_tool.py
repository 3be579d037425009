import json
import re
import subprocess
import sys

import pytest

from sourcebook_indexer import SourcebookError, open_bundle
from sourcebook_indexer.code.symbols import lookup
from sourcebook_indexer.code.symbols.effort import Exhausted
from sourcebook_indexer.code.symbols.lookup import find_definitions
from sourcebook_indexer.code.symbols.model import Name
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools import definitions
from sourcebook_service.tools.definitions import definitions_for_query, take
from sourcebook_service.tools.symbols import SYMBOLS, SymbolsArguments
from sourcebook_service.tools.tool import Context, NeedsThread
from tests.support import serving, sourcebook

FILES = {
    "docs/pouring.md": "# Pouring\n\n## Tilting\n\nCall `Kettle.Pour` gently.\n\nSet `tea_strength` first.\n",
    "docs/care.md": "# Care\n\nLid and spout need drying.\n",
    "kettle.go": "package tea\n\ntype Kettle struct {\n\tLid bool\n}\n\nfunc (k *Kettle) Pour(cups int) {}\n",
    "limits.c": "int max_steep_time = 5;\n",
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


def test_only_long_work_leaves_the_event_loop(bundle):
    context = context_for(bundle, on_event_loop=True)
    assert SYMBOLS.run(context, SymbolsArguments(name="Kettle.Lid")).definitions
    with pytest.raises(NeedsThread):
        SYMBOLS.run(context, SymbolsArguments(path="big.go"))


def test_running_out_of_time_is_not_reported_as_absence(bundle, monkeypatch):
    monkeypatch.setattr(definitions, "TIME_LIMIT_SECONDS", -1)
    monkeypatch.setattr(definitions, "EVENT_LOOP_COST", 0)
    with pytest.raises(SourcebookError, match="time ran out"):
        SYMBOLS.run(context_for(bundle), SymbolsArguments(name="New"))


def test_what_was_found_in_time_is_shown(bundle):
    spent = []

    def spend(cost):
        spent.append(cost)
        if len(spent) > 20:
            raise Exhausted

    found = []
    assert not take(find_definitions(open_bundle(bundle).snapshot, Name((), "New"), spend=spend), 45, found)
    assert 0 < len(found) < 45


def test_a_large_look_up_stops_once_it_has_an_answer_and_can_be_continued(bundle, monkeypatch):
    monkeypatch.setattr(lookup, "ROUND_SCAN_BYTES", 200)
    pages = [SYMBOLS.run(context_for(bundle), SymbolsArguments(name="New"))]
    assert "less likely files were not looked at" in pages[0].notice.summary
    while notice := pages[-1].notice:
        pages.append(SYMBOLS.run(context_for(bundle), SymbolsArguments(name="New", **notice.resume)))
    paths = [definition.path for page in pages for definition in page.definitions]
    assert paths == [path for path in FILES if path.startswith("many/")]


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


def test_a_search_with_nothing_to_parse_does_not_import_the_parser(bundle):
    script = (
        "import sys; from sourcebook_service.cli import sourcebook;"
        f"sourcebook(['search', 'tea_strength', '--index', {str(bundle)!r}], standalone_mode=False);"
        "print('tree_sitter' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "pouring" in output
    assert output.endswith("False\n")
