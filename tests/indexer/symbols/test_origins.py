"""Where a name comes from. In each file, `«name»` is a place, and its line ends in the answer."""

import re

import pytest

from sourcebook_indexer.bundle import open_as_stored
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.names import Located
from sourcebook_indexer.symbols.origins import Local, origin_at
from sourcebook_indexer.symbols.resolver import External

FILES = {
    "go.mod": "module tea\n",
    "errors/errors.go": "package errors\n\nfunc New() {}\n\nvar cup, err int\n",
    "list/list.go": "package list\n\nfunc New() {}\n\ntype List struct {\n\tSize int\n}\n",
    "pot/pot.go": """\
package pot

import (
    "tea/errors"
    "tea/list"
    "other.example/log"
)

func New(cup int, l *list.List) {
    list.New(); errors.«New»() ⇒ errors/errors.go:3
    errors.New(); list.«New»() ⇒ list/list.go:3
    «New»(1, nil) ⇒ pot/pot.go:9
    log.«New»() ⇒ other.example/log
    «errors».New() ⇒ tea/errors
    print(«cup») ⇒ line 9
    print(l.«Size») ⇒ list/list.go:6
    list, err := 1, 2
    print(«list») ⇒ line 17
    print(«err») ⇒ line 17
    print(fetch().«Size») ⇒ any of list/list.go
}
""",
    "heat.py": "class Pot:\n    size = 1\n\n\ndef cup(): ...\ndef leaf(): ...\ndef len(): ...\n",
    "brew.py": """\
from heat import Pot, cup


def brew(water) -> «Pot»: ⇒ heat.py:1
    for leaf in water:
        print(«leaf») ⇒ line 5
    print(«len»(water)) ⇒ any of
    Pot(
        cup=1,
    )
    «cup»() ⇒ heat.py:5
    size, cup2 = 1, 2
    return «size» ⇒ line 12
""",
    "pour.js": """\
export function cup() {}
export function pour(cups) {
  cups.map((cup) => «cup».size); ⇒ line 3
}
export function fill() {
  «cup»(); ⇒ pour.js:1
}
""",
    "count.c": "int total;\nint cup;\n",
    "stir.c": """\
int stir(void) {
  struct mug *cup = 0;
  «total» = 1; ⇒ any of count.c
  return «cup»->size; ⇒ line 2
}
""",
}
PLACES = [
    (path, number, found.start(), found[1], found[2])
    for path, text in FILES.items()
    for number, line in enumerate(text.split("\n"), 1)
    if (found := re.search("«(.*)».* ⇒ (.*)", line))
]


@pytest.fixture(scope="module")
def lookup(make_bundle):
    folder = make_bundle({path: re.sub("[«»]| ⇒.*", "", text) for path, text in FILES.items()})
    return Lookup(open_as_stored(folder).symbols)


@pytest.mark.parametrize(("path", "line", "column", "word", "expected"), PLACES)
def test_origin(lookup, path, line, column, word, expected):
    match origin_at(lookup, path, line, column, word):
        case Located(home, symbol), _:
            assert f"{home}:{symbol.line}" == expected
        case Local(declared), _:
            assert f"line {declared}" == expected
        case External(module), _:
            assert module == expected
        case None, namesakes:
            assert " ".join(["any of", *(each.path for each in namesakes)]) == expected
        case module, _:
            assert module.name == expected
