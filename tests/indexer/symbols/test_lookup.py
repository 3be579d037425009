from pathlib import Path

import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.names import Name
from sourcebook_indexer.symbols.resolver import External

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
}
REEXPORTS = {
    "tea/__init__.py": "from ._impl import Pot as Kettle\nfrom .steep import steep\nfrom .cups import *\n"
    "from porcelain.glaze import Saucer\nfrom .v1 import Cosy as _Old\n",
    "tea/_impl.py": "from .base import Vessel as Base\nclass Pot(Base):\n    def pour(self): ...\n",
    "tea/base.py": "class Vessel:\n    def rinse(self): ...\n",
    "tea/other.py": "class Base:\n    def rinse(self): ...\n",
    "tea/steep.py": "def steep(): ...\n",
    "tea/cups.py": "class Cup: ...\n",
    "tea/circle.py": "from .circle import *\nfrom .circle import a\nb = c\nc = b\nclass D(D.E, D): ...\n",
    "tea/v1/__init__.py": "from .old import Cosy, Cup\n",
    "tea/v1/old.py": "class Cosy: ...\nclass Cup: ...\n",
    "web/package.json": '{"name": "@cafe/web", "main": "dist/index.cjs", "types": "dist/index.d.ts"}',
    "web/src/index.ts": "export * as z from './shapes.js';\nexport { whisk as froth } from './whisk';\n"
    "export * from 'steam';\n",
    "web/src/shapes.ts": "export function object() {}\n",
    "web/src/whisk.ts": "export function whisk() {}\n",
    "web/src/other.ts": "export function object() {}\n",
    "web/types/whisk.d.ts": "export declare function whisk(): void;\n",
    "urn/Cargo.toml": '[package]\nname = "tea-urn"\n',
    "urn/src/lib.rs": "mod tank;\nmod taps;\npub use tank::{Heat::*, Tank as Urn};\n",
    "urn/src/tank.rs": "pub struct Tank;\npub enum Heat {\n    Boiling,\n}\n",
    "urn/src/taps.rs": "use crate::tank::Tank;\nimpl Tank {\n    pub fn open() {}\n}\n",
    "go/pot.go": "package pot\n\ntype Pot struct {\n\t*Lid\n}\n",
    "go/lid.go": "package pot\n\ntype Lid struct{}\n",
    "go/lift.go": "package pot\n\nfunc (l *Lid) Lift() {}\n",
}


@pytest.fixture(scope="module")
def table(make_bundle):
    return open_bundle(make_bundle(FILES)).symbols


@pytest.fixture(scope="module")
def reexports(make_bundle):
    return open_bundle(make_bundle(REEXPORTS)).symbols


def places(table, typed):
    lookup = Lookup(table, "teapot")
    return [f"{each.path}:{each.symbol.line}" for each in lookup.definitions(lookup.read(typed))]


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
        ("pour", "src/deep/pour.c:1 include/tea/pour.h:1 a/pour.c:1"),
        ("first", "windows.py:1"),
        ("second", "windows.py:4"),
        ("utf16", "wide.py:2"),
        ("sip", "typed.py:3 typed.py:2"),
        ("HOT", "flags.h:1"),
        ("client.get", "requests/client.py:1 requests/session.py:4"),
        ("Lock", "crate/sync/lock.rs:1 crate/mock.rs:2 crate/mock.rs:5"),
        ("sync::Lock", "crate/sync/lock.rs:1 crate/mock.rs:2"),
        ("Cell", "b/Cell.java:1 a/Cell.java:1"),
        ("strain", "js/src/index.ts:2 js/a.js:2"),
        ("Sieve", "js/src/index.ts:1"),
        ("serve", "js/main.js:1"),
        ("serve2", ""),
        ("mould", "b/mould.hpp:1 a/mould.hpp:1"),
        ("urn::value", "urn.hpp:3"),
        ("urn::fill", "urn.hpp:4"),
        ("needle", "long.js:1"),
    ],
)
def test_best_first(table, name, expected):
    assert places(table, name) == expected.split()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tea.Kettle", "tea/_impl.py:2"),
        ("Kettle", "tea/_impl.py:2"),
        ("Kettle.pour", "tea/_impl.py:3"),
        ("tea.Kettle.rinse", "tea/base.py:2"),
        ("Pot.rinse", "tea/base.py:2"),
        ("tea.steep", "tea/steep.py:1"),
        ("tea.Cup", "tea/cups.py:1"),
        ("tea.v1.Cup", "tea/v1/old.py:2"),
        ("tea.circle.a", ""),
        ("D.missing", ""),
        ("z.object", "web/src/shapes.ts:1"),
        ("@cafe/web.froth", "web/src/whisk.ts:1"),
        ("whisk", "web/src/whisk.ts:1"),
        ("tea_urn::Urn::open", "urn/src/taps.rs:3"),
        ("tea_urn::Boiling", "urn/src/tank.rs:3"),
        ("Pot.Lift", "go/lift.go:3"),
    ],
)
def test_renames_reexports_and_bases_are_followed(reexports, name, expected):
    assert places(reexports, name) == expected.split()


@pytest.mark.parametrize(
    ("typed", "meant"), [("tea.Cosy", "tea.v1.Cosy"), ("tea.Vessel", "tea.base.Vessel"), ("tea.Cup", "")]
)
def test_a_name_that_cannot_be_imported_is_corrected(reexports, typed, meant):
    lookup, name = Lookup(reexports), Name.read(typed)
    assert lookup.correction(name, next(lookup.definitions(name))) == meant


@pytest.mark.parametrize(
    ("typed", "externals"),
    [
        ("Saucer", [External("porcelain.glaze", "Saucer")]),
        ("tea.Saucer.rim", [External("porcelain.glaze", "Saucer.rim")]),
        ("@cafe/web.hiss", [External("steam", "hiss")]),
        ("tea.Cup", []),
    ],
)
def test_names_that_leave_the_project(reexports, typed, externals):
    assert Lookup(reexports).externals(Name.read(typed)) == externals


def test_a_hidden_file_defines_nothing(reexports):
    view = reexports.within(reexports.snapshot.without([Path("/tea/_impl.py")]))
    assert places(view, "tea.Kettle") == places(view, "pour") == []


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
