import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.snapshot.files import TEXT
from sourcebook_indexer.symbols import writer
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.resolver import Resolver
from sourcebook_indexer.symbols.table import NAMES
from tests.support import write_tree

# Each takes an owner and a name. Some put the name on a line of its own, or make it no identifier.
SHAPES = {
    "py": [
        "def \\\n  {n}(): ...\n",
        "class {o}:\n    {n} = 1\n    def {n}_(self): ...\n",
        "{o}, {n} = 1, 2\n",
    ],
    "go": ["func (x *{o})\n{n}() {{}}\n", "func\n{n}() {{}}\n", "type {o} struct {{ {n} int }}\n"],
    "rs": ["fn\n{n}() {{}}\n", "impl {o} {{ fn {n}() {{}} }}\n", "wrap! {{ pub enum {o} {{ {n} }} }}\n"],
    "ts": ["interface {o} {{ 'x-{n}': 1; '{n}.y'(): 2 }}\n", "class {o} {{ #{n} = 1 }}\n", "let ${n} = 1;\n"],
    "java": ["class {o} {{ int\n{n}; void {n}() {{}} }}\n"],
    "cc": [
        "int {o}::operator[](int) {{}}\n",
        "{o}::~{o}() {{}}\n",
        "#define {n} 1\n",
        "int\n{n}()\n{{\n}}\n",
    ],
    "rb": ["class {o}\n  def {n}!; end\n  def {n}=(a); end\n  def <=>(a); end\nend\n"],
    "cs": ["namespace {o} {{ class {n} {{ int Size {{ get; }} }} }}\n"],
    "kt": ["fun {o}.{n}() {{}}\n", "fun `{n} is hot`() {{}}\n"],
    "php": ["<?php class {o} {{ public ${n}; function {n}() {{}} }} ?>\n"],
}
OWNERS, NAMES_USED = st.sampled_from(["Pot", "Urn", "Größe"]), st.sampled_from(["pour", "Pot", "self", "é"])


def sources(shapes):
    piece = st.builds(lambda shape, o, n: shape.format(o=o, n=n), st.sampled_from(shapes), OWNERS, NAMES_USED)
    return st.lists(piece, min_size=1, max_size=24).map("".join)


@settings(max_examples=15, deadline=None)
@given(st.fixed_dictionaries({f"tea.{extension}": sources(shapes) for extension, shapes in SHAPES.items()}))
def test_whatever_an_outline_lists_is_found_by_name(make_snapshot, files):
    generation = make_snapshot(files, 4096).parts[TEXT].path.parent.parent
    table = writer.write_symbols(generation, "tea", None, silent)
    lookup = Lookup(table)
    assert any(table.parsed(path).symbols for path in files)
    for path in files:
        for symbol in table.parsed(path).symbols:
            assert (path, symbol) in lookup.definitions(lookup.read(symbol.name))


def test_only_an_edited_file_is_parsed_again(tmp_path, monkeypatch):
    files = {
        "a.py": "def brew(): ...\n",
        "b.go": "package b\nfunc Pour() {}\n",
        "c.py": "from a import brew\n",
    }
    root = write_tree(tmp_path / "tea", files)
    build(root, tmp_path / "bundle")
    write_tree(root, {"a.py": "def boil(): ...\ndef brew(): ...\n"})
    parsed, parse = [], writer._parse
    monkeypatch.setattr(writer, "_parse", lambda batch: parsed.extend(dict(batch)) or parse(batch))
    again = build(root, tmp_path / "bundle").bundle
    assert parsed == ["a.py"]
    fresh = build(root, tmp_path / "fresh").bundle
    for name in (name for name in fresh.parts if name.startswith("symbols/")):
        assert again.parts[name].read() == fresh.parts[name].read()


def test_a_damaged_index_is_never_believed(make_bundle):
    bundle = open_bundle(make_bundle({"many.h": "".join(f"#define TEA_{n} 1\n" for n in range(12_000))}))
    part = bundle.parts[NAMES]
    with part.path.open("r+b") as file:
        file.seek(part.size // 2 // 12 * 12 - 600)
        file.write(bytes(1200))
    table, refused = open_bundle(bundle.folder).symbols, 0
    for number in range(0, 12_000, 100):
        try:
            assert [each.symbol.line for each in table.named(f"TEA_{number}")] == [number + 1]
        except DamagedBundle:
            refused += 1
    assert refused


def test_star_imports_take_work_in_proportion_to_their_number(make_snapshot, monkeypatch):
    def questions(count):
        files = {f"tea/m{n}.py": f"def f{n}(): ...\n" for n in range(count)}
        files["tea/__init__.py"] = "".join(f"from .m{n} import *\n" for n in range(count))
        generation = make_snapshot(files, 4096).parts[TEXT].path.parent.parent
        table, asked, once = writer.write_symbols(generation, "tea", None, silent), [], Resolver._once
        with monkeypatch.context() as patch:
            patch.setattr(Resolver, "_once", lambda *arguments: asked.append(1) or once(*arguments))
            names = {str(names[0]) for _, names in PublicApi(table).definitions()}
        assert names == {f"tea.f{n}" for n in range(count)}
        return len(asked)

    assert questions(300) == pytest.approx(10 * questions(30), rel=0.1)
