"""What a file imports, what its module is called, and where an import leads."""

import json

import pytest

from sourcebook_indexer.languages.language import Tree
from sourcebook_indexer.languages.registry import language_of, parse

TREE = {
    "py/src/tea/__init__.py": "",
    "py/src/tea/pots/clay.py": "",
    "py/src/tea/pots/clay.pyi": "",
    "go/go.mod": "module example.org/tea/v2\n",
    "go/tea.go": "package tea",
    "go/pots/clay.go": "package pots",
    "go/pots/clay_test.go": "package pots",
    "rs/Cargo.toml": '[package]\nname = "tea-house"\n',
    "rs/src/lib.rs": "mod inline {}",
    "rs/src/pots/mod.rs": "",
    "rs/src/pots/clay.rs": "",
    "js/package.json": json.dumps(
        {"name": "@tea/house", "exports": {".": {"import": "./dist/index.js"}, "./cups/*": "./src/cups/*.js"}}
    ),
    "js/src/index.ts": "",
    "js/src/pots/index.tsx": "",
    "js/src/cups/mug.ts": "",
    "Clay.java": "package tea.pots;",
    "include/tea/pot.h": "",
    "c/pot.h": "",
    "c/main.c": "",
}


def modules_of(path):
    tree = Tree(TREE, TREE.__getitem__, lambda path: parse(path, TREE[path].encode()))
    return language_of(path).modules(tree)


@pytest.mark.parametrize(
    ("path", "source", "imports"),
    [
        ("a.py", "import a.b, c as d\nfrom ..e import f as f\ng = a.b", "a.b||a.b c||d +..e|f|f +|a.b|g"),
        ("__init__.py", "from .a import b, _c\nfrom .d import *", "+.a|b|b .a|_c|_c +.d|*|"),
        ("__init__.py", "from .a import b, c\n__all__ = ['c']", ".a|b|b +.a|c|c"),
        ("a.go", 'package a\nimport (\n"b/c/v2"\nd "e"\n. "f"\n)', "b/c/v2||c e||d f|*|"),
        ("a.ts", 'import a, {b as c} from "m"; import * as d from "n"', "m|default|a m|b|c n||d"),
        ("a.ts", 'export {a as b}; export * from "m"; export * as c from "n"', "+|a|b +m|*| +n||c"),
        ("a.ts", "export default function a() {}", "+|a|default"),
        ("a.ts", "export = a", "+|a|default"),
        ("a.js", 'const {a: b} = require("m"); module.exports = {b, c: d}', "m|a|b +|b|b +|d|c"),
        ("a.js", 'exports.a = b; module.exports = require("m")', "+|b|a +m|*| +m||default"),
        ("a.js", '__exportStar(require("m"), exports)', "+m|*|"),
        ("a.rs", "pub use a::{b as c, d::*, self, e::f};", "+a|b|c +a::d|*| +a||a +a::e|f|f"),
        (
            "a.rs",
            "use super::a; mod m { use super::b; use self::c::d; }",
            "super|a|a self|b|b self::m::c|d|d",
        ),
        ("a.java", "import a.B; import c.*;", "a|B|B c|*|"),
        ("a.kt", "import a.B as C\nimport d.*\n", "a|B|C d|*|"),
        ("a.cs", "using A.B; using C = D.E;", "A.B|*| D|E|C"),
        ("a.php", "<?php use A\\B as C; use D\\{E, F\\G};", "A|B|C D|E|E D.F|G|G"),
        ("a.rb", "require 'a/b'", "a/b|*|"),
        ("a.c", '#include <a/b.h>\n# include "c.h"\n', "a/b.h|*| c.h|*|"),
    ],
)
def test_imports(path, source, imports):
    found = parse(path, source.encode()).imports
    assert (
        " ".join(f"{'+' * each.exported}{each.module}|{each.name}|{each.local}" for each in found) == imports
    )


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("py/src/tea/pots/clay.py", "tea.pots.clay"),
        ("go/pots/clay.go", "example.org/tea/v2/pots"),
        ("rs/src/pots/mod.rs", "tea_house::pots"),
        ("js/src/index.ts", "@tea/house"),
        ("js/src/cups/mug.ts", "@tea/house/cups/mug"),
        ("Clay.java", "tea.pots"),
    ],
)
def test_module_name(path, name):
    assert modules_of(path).name(path) == name


@pytest.mark.parametrize(
    ("importer", "module", "files"),
    [
        ("py/src/tea/__init__.py", ".pots.clay", "py/src/tea/pots/clay.py py/src/tea/pots/clay.pyi"),
        ("py/src/tea/pots/clay.py", "..", "py/src/tea/__init__.py"),
        ("go/tea.go", "example.org/tea/v2/pots", "go/pots/clay.go"),
        ("go/tea.go", "other.org/pots", ""),
        ("rs/src/lib.rs", "pots::clay", "rs/src/pots/clay.rs"),
        ("rs/src/pots/clay.rs", "super", "rs/src/pots/mod.rs"),
        ("rs/src/pots/clay.rs", "crate::inline", "rs/src/lib.rs"),
        ("rs/src/lib.rs", "std::io", ""),
        ("js/src/index.ts", "./pots", "js/src/pots/index.tsx"),
        ("js/src/cups/mug.ts", "../index.js", "js/src/index.ts"),
        ("js/src/cups/mug.ts", "@tea/house", "js/src/index.ts"),
        ("Clay.java", "tea.pots.Clay", "Clay.java"),
        ("c/main.c", "pot.h", "c/pot.h"),
        ("c/main.c", "tea/pot.h", "include/tea/pot.h"),
    ],
)
def test_where_an_import_leads(importer, module, files):
    assert modules_of(importer).resolve(importer, module) == files.split()


def test_entries():
    assert modules_of("a.js").entries() == ["js/src/index.ts", "js/src/cups/mug.ts"]
    assert modules_of("a.rs").entries() == ["rs/src/lib.rs"]
