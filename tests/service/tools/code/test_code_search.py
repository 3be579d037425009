"""`code__search`, and what both searches say of words that a project lacks."""

import json
import re
import shutil
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer import open_bundle
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.code.index import FILES as SEARCH_FILES
from sourcebook_indexer.symbols.table import StillBuilding
from tests.support import serving, sourcebook

KETTLE = '''import time


class Kettle:
    """Heats water."""

    def fill(self, litres):
        level = litres
        level += self.level
        self.level = level

    def switch_off(self):
        """Cuts the power once the steam trips the thermostat."""
        while not self.steam:
            time.sleep(1)
        self.max_wattage = 0

    def descale(self):
        """The thermostat is spared."""
        self.fill(1)
        return "vinegar"
'''
POUR = """package pot

// Pour tilts the spout until the cup is brimming.
func Pour(cup Cup) {
	for !cup.Full() {
		tilt()
	}
}
"""
FILES = {
    "docs/use.md": "# Use\n\nBoil the water, and set `steep_seconds`.\n\n## Milk\n\nAdd milk to the cup.\n",
    "tea/kettle.py": KETTLE,
    "tea/party.py": "def host():\n" + "    Kettle(Kettle, Kettle)\n" * 9,
    "tea/timers.py": "def wait():\n    return ring_the_bell()\n",
    "tea/chores.py": "def chores():\n    timer = bell = ring = timer\n",
    "pot/pot.go": POUR,
    "examples/pot.go": POUR,
    "urn.lua": "local cold = 1\n" * 150 + "local samovar = 2\n" + "local cold = 1\n" * 20,
    "wide.js": "const a = [" + "1, " * 3000 + "'jasmine', " + "2, " * 3000 + "]",
    "chip.h": "".join(f"#define VALVE_{n}_SHIFT 0x{n:08x}\n" for n in range(4000)),
    "empty.py": "",
}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def server(bundle):
    with serving("--index", bundle) as server:
        yield server


def paths(reply):
    return re.findall(r"^\d+\. (\S+):\d+-\d+", reply, re.M)


def test_a_hit_is_a_definition_with_the_lines_that_matter(server):
    assert server.call("code__search", query="where does steam cut the power").splitlines() == [
        "1. tea/kettle.py:12-16 — Kettle.switch_off",
        "   12: def switch_off(self):",
        '   13: """Cuts the power once the steam trips the thermostat."""',
        "   14: while not self.steam:",
    ]


def test_a_hit_takes_in_strong_neighbours_and_names_strong_definitions_further_off(server):
    assert re.findall(r"\d+-\d+", server.call("code__search", query="thermostat")) == ["12-21"]
    reply = server.call("code__search", query="litres vinegar spared")
    assert set(re.findall(r"\d+-\d+ — .*", reply)) == {"7-10 — Kettle.fill", "18-21 — Kettle.descale"}
    assert reply.splitlines()[-1].startswith("   + ")


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ({"query": "brimming cup"}, "1. pot/pot.go:1-8 — Pour"),
        ({"query": "brimming cup", "path": "examples"}, "1. examples/pot.go:"),
        ({"query": "brimming water", "glob": "!*.go"}, "1. tea/kettle.py:"),
        ({"query": "Kettle"}, "1. tea/kettle.py:4-5 — Kettle"),
        ({"query": "Kettle.fill"}, "1. tea/kettle.py:7-10 — Kettle.fill"),
        ({"query": "VALVE_3999_SHIFT"}, "1. chip.h:3941-4000\n   3941: #define VALVE_3940"),
        ({"query": "wattage"}, "1. tea/kettle.py:12-16"),
        ({"query": "timer bell"}, "1. tea/timers.py:"),
        ({"query": "samovar"}, "1. urn.lua:115-171\n"),
        ({"query": "thermostta"}, 'No file has "thermostta"; searched for "thermostat".'),
        (
            {"query": "limescale", "also": "descale acid"},
            'Not in this version\'s source: "limescale".\n1. tea/kettle.py:18',
        ),
    ],
)
def test_the_first_hit(server, arguments, first):
    assert server.call("code__search", **arguments).startswith(first)


def test_a_long_line_is_cut_around_the_match(server):
    reply = server.call("code__search", query="jasmine")
    assert "'jasmine'" in reply
    assert len(reply) < 300


def test_no_match_says_what_to_try(server):
    assert "code__grep" in server.call("code__search", query="zxqv")
    assert "fewer filters" in server.call("code__search", query="samovar", path="tea")


@pytest.mark.parametrize(
    ("tool", "query", "also", "remarks"),
    [
        ("docs__search_docs", "add CORS milk", "", ['Not in this version\'s documents or source: "CORS".']),
        ("docs__search_docs", "boil with steam", "", ['Only in the source: "steam". Try code__search.']),
        ("docs__search_docs", "please boil water", "steep_seconds simmer watr", []),
        (
            "docs__search_docs",
            "boil",
            "Kettle.boilFast",
            ['Not in this version\'s documents or source: "boilFast".'],
        ),
        (
            "docs__search_docs",
            "boil",
            "--max-wattage",
            ['Only in the source: "max_wattage" (tea/kettle.py). Try code__search.'],
        ),
        (
            "code__search",
            "power",
            "max_wattage min_wattage",
            ['Not in this version\'s source: "min_wattage".'],
        ),
    ],
)
def test_words_that_the_project_lacks(server, tool, query, also, remarks):
    before, found, _ = f"\n{server.call(tool, query=query, also=also)}".partition("\n1. ")
    assert found
    assert before.splitlines()[1:] == remarks


def test_a_damaged_index_of_the_source_is_not_taken_to_have_every_word(bundle, tmp_path):
    (file,) = shutil.copytree(bundle, tmp_path / "copy").rglob("code_0.trm")
    file.write_bytes(bytes(file.stat().st_size))
    assert "damaged" in sourcebook("search", "zeppelin", "--index", tmp_path / "copy", status=2).stderr


def test_the_command(bundle):
    arguments = "code", "limescale", "--also", "vinegar", "-n", "1", "--index", bundle
    assert paths(sourcebook(*arguments).stdout) == ["tea/kettle.py"]
    (hit,) = json.loads(sourcebook(*arguments, "--json").stdout)["hits"]
    assert (hit["path"], hit["first_line"], hit["name"]) == ("tea/kettle.py", 18, "Kettle.descale")


def test_a_hidden_file_is_neither_found_nor_given_away(bundle, tmp_path):
    opened = open_bundle(bundle)
    view = opened.snapshot.without([tmp_path / "urn.lua"])
    assert opened.code.search("samovar", view=view).hits == []
    found = opened.code.search("samovra")
    assert found.query.corrections
    assert not opened.code.search("samovra", view=view).query.corrections
    assert [opened.code.has(found.query.words[0], each) for each in (opened.snapshot, view)] == [True, False]


def test_a_bundle_without_the_index_says_that_it_is_being_built(bundle):
    whole = open_bundle(bundle)
    parts = {name: part for name, part in whole.parts.items() if name != SEARCH_FILES}
    with pytest.raises(StillBuilding):
        Bundle(whole.folder, whole.manifest, parts).code.search("kettle")


ROWS = [
    "",
    "",
    "# w",
    "def f():",
    "    w = 1",
    "class C:",
    "    def m(self): pass",
    "x = 1; y = 2",
    "@d",
    "(",
    "w\n" * 70,
]


@settings(max_examples=8)
@given(st.lists(st.lists(st.sampled_from(ROWS), max_size=30), min_size=12, max_size=12))
def test_the_chunks_of_a_file_are_its_lines_in_order(make_bundle, files):
    texts = {f"m{n:02}.py": "\n".join(["w", *rows]) for n, rows in enumerate(files)}
    code = open_bundle(make_bundle(texts)).code
    for text, (first, stop) in zip(texts.values(), pairwise(code.starts), strict=True):
        lines, seen = text.split("\n"), []
        for number in range(first, stop):
            chunk, shown = code.chunk(number), code.text(number).strip()
            assert not shown or shown == "\n".join(lines[chunk.first_line - 1 : chunk.last_line]).strip()
            seen += shown.split()
        assert seen == text.split()
