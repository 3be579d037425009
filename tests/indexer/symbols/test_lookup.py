from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer import open_bundle
from sourcebook_indexer.languages.extraction import parsed
from sourcebook_indexer.languages.model import Name
from sourcebook_indexer.languages.registry import BY_EXTENSION
from sourcebook_indexer.symbols import lookup
from sourcebook_indexer.symbols.leads import stretches_containing
from sourcebook_indexer.symbols.lookup import find_definitions

FILES = {
    "requests/api.py": "def get(url): pass\n",
    "requests/session.py": "class Session:\n    get = None\nclass Client:\n    def get(self): pass\n",
    "requests/client.py": "def get(): pass\n",
    "examples/demo.py": "def get(): pass\n",
    "net/http/client.go": "package http\n\nfunc (c *Client) Do() {}\n",
    "net/rpc/client.go": "package rpc\n\nfunc (c *Client) Do() {}\n",
    "brew.go": "package teapot\n\nfunc Brew() {}\n",
    "a/pour.c": "#define pour() 0\n",
    "include/tea/pour.h": "int pour(void);\n",
    "src/deep/pour.c": "int pour(void)\n{\n}\n",
    "windows.py": "\ufeffdef first():\r\n    pass\r\n\f\r\ndef second():\r\n    pass".encode(),
    "wide.py": "x = 1\ndef utf16(): pass\n".encode("utf-16"),
    "typed.py": f"@t.overload  # {'Why. ' * 30}\ndef sip(a: int): ...\ndef sip(a): pass\n",
    "flags.h": "#define HOT 1 /* Above\n * boiling. */\n",
    "crate/mock.rs": "mod sync {\n    pub(crate) struct Lock;\n}\nimpl A for B {\n    type Lock = u8;\n}\n",
    "crate/sync/lock.rs": "pub struct Lock;\n",
    "a/Cell.java": "class Cell {}\n",
    "b/Cell.java": "public class Cell {}\n",
    "js/a.js": "function wrap(to) {\n  to.strain = () => 1;\n}\n",
    "js/index.cjs": "function strain() {}\n",
    "js/index.d.ts": "export declare class Sieve {}\n",
    "js/src/index.ts": "export class Sieve {}\nexport function strain() {}\n",
    "js/main.js": "exports.serve = require('serve');\nconst serve2 = require('serve');\n",
    "a/mould.hpp": "template <> struct mould<int> {};\n",
    "b/mould.hpp": "template <class T> struct mould {};\n",
    "urn.hpp": "class urn {\n  PRIVATE_UNLESS_TESTED:\n    union value { int a; };\n    int fill() {}\n};\n",
    "long.js": "var filler = 1;" * 5000 + "function needle() {}\n",
} | {f"many/m{number}.go": "package m\n" + "// filler\n" * 900 + "func New() {}\n" for number in range(12)}
FILES |= {
    f"lots/m{number}.go": "package m\n" + "// filler\n" * 900 + "func (a A) New() {}\n"
    for number in range(12)
}


@pytest.fixture(scope="module")
def snapshot(make_bundle):
    return open_bundle(make_bundle(FILES)).snapshot


def places(snapshot, name):
    return [
        f"{each.path}:{each.line}" for each in find_definitions(snapshot, Name.read(name), project="teapot")
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "get",
            "requests/api.py:1 requests/client.py:1 requests/session.py:4 requests/session.py:2 "
            "examples/demo.py:1",
        ),
        ("requests.get", "requests/api.py:1 requests/client.py:1"),
        ("requests.api.get", "requests/api.py:1"),
        ("Client.get", "requests/session.py:4"),
        ("requests.Client.get()", "requests/session.py:4"),
        ("Client::Do", "net/http/client.go:3 net/rpc/client.go:3"),
        ("http.Client.Do", "net/http/client.go:3"),
        ("net/rpc.(*Client).Do", "net/rpc/client.go:3"),
        ("Client.http.Do", ""),
        ("teapot.Brew", "brew.go:3"),
        ("brew", ""),
        ("pour", "src/deep/pour.c:1 a/pour.c:1 include/tea/pour.h:1"),
        ("first", "windows.py:1"),
        ("second", "windows.py:4"),
        ("utf16", "wide.py:2"),
        ("sip", "typed.py:3 typed.py:2"),
        ("HOT", "flags.h:1"),
        ("client.get", "requests/client.py:1 requests/session.py:4"),
        ("Lock", "crate/sync/lock.rs:1 crate/mock.rs:2 crate/mock.rs:5"),
        ("sync::Lock", "crate/sync/lock.rs:1 crate/mock.rs:2"),
        ("Cell", "b/Cell.java:1 a/Cell.java:1"),
        ("strain", "js/src/index.ts:2 js/index.cjs:1 js/a.js:2"),
        ("Sieve", "js/src/index.ts:1 js/index.d.ts:1"),
        ("serve", "js/main.js:1"),
        ("serve2", ""),
        ("mould", "b/mould.hpp:1 a/mould.hpp:1"),
        ("urn::value", "urn.hpp:3"),
        ("urn::fill", "urn.hpp:4"),
        ("needle", "long.js:1"),
    ],
)
def test_best_first(snapshot, name, expected):
    assert places(snapshot, name) == expected.split()


@pytest.mark.parametrize("many_files", [0, 500])
def test_rounds_lose_and_repeat_nothing(snapshot, monkeypatch, many_files):
    at_once = places(snapshot, "New")
    monkeypatch.setattr(lookup, "MANY_FILES", many_files)
    monkeypatch.setattr(lookup, "ROUND_LEADS", 2)
    assert places(snapshot, "New") == at_once
    monkeypatch.setattr(lookup, "ROUND_SCAN_BYTES", 20_000)
    assert len(at_once) == 24
    assert sorted(places(snapshot, "New")) == sorted(at_once)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("`Foo<T>::bar`", "Foo.bar"),
        ("Foo#bar", "Foo.bar"),
        ("Foo.prototype.bar", "Foo.bar"),
        ("crate::io::read", "io.read"),
        ("struct page", "page"),
        ("println!", "println"),
        ("page->flags", "page.flags"),
        ("@fixture", "fixture"),
        ("two words", "None"),
        ("get.*", "None"),
        ("3.14.2", "None"),
        ("", "None"),
    ],
)
def test_names_as_people_write_them(typed, read):
    assert str(Name.read(typed)) == read


WORDS = (
    "class def fn func function struct enum type const var impl namespace typedef export interface "
    'A b self.c exports.d this.e #define __init__ constructor A::b é ( ) { } [ ] < > : ; , = => * . @ ` " /*'
)
TOKENS = [*WORDS.split(), "\n", "\n    "]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(TOKENS), max_size=40).map(" ".join))
def test_broken_source_gives_only_definitions_on_their_own_lines(source):
    lines = source.split("\n")
    for language in set(BY_EXTENSION.values()):
        for definition in parsed(language, source.encode()).definitions:
            assert definition.name.partition("\n")[0] in lines[definition.line - 1]
            assert definition.name and "\n" not in definition.signature


def test_deep_nesting_does_not_overflow_the_stack():
    source = "namespace a {" * 3000 + "int deepest;" + "}" * 3000
    assert parsed(BY_EXTENSION["cc"], source.encode()).definitions[0].name == "a"


def test_a_long_python_comment_keeps_the_lines_after_it():
    source = "class A:\n    a = 1\n" + "    # def old(): pass\n" * 20_000 + "    b = 2\n"
    found = parsed(BY_EXTENSION["py"], source.encode()).definitions
    assert [(each.qualified_name, each.line) for each in found] == [("A", 1), ("A.a", 2), ("A.b", 20_003)]


def test_stretches_cover_the_literal_and_stay_in_their_files(make_snapshot):
    snapshot = make_snapshot({"a.py": "x\n", "b.py": "", "c.py": "samovar\n", "d.py": "other\n" * 9}, 10)
    assert stretches_containing(snapshot, "samovar").tolist() == [[0, 0, 2], [2, 2, 10]]
    assert stretches_containing(snapshot.without([Path("/a.py")]), "samovar")[:, 0].tolist() == [2]
    assert stretches_containing(snapshot, "absent").tolist() == []
