"""The reference of each language: what is in it, under which names, and how a comment is cut up."""

import pytest

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.apidocs.docstrings import markdown_rows, passages
from sourcebook_indexer.search.docs_index import DocsIndex
from sourcebook_indexer.symbols import conventions
from tests.support import create_venv, write_tree

DIALECT = '''\
"""Speaks to the samovar.

Ordering
--------

Say please.

Refills
^^^^^^^

Also known as an upsert.

Examples
--------

Two cups.
"""
def order(kind, *, cups: int = 1):
    """Asks for tea.

    :param cups: How many to
        bring along.
    :return: The porcelain.
    """
'''
FILES = {
    "samovar/__init__.py": "",
    "samovar/dialect.py": DIALECT,
    "js/package.json": '{"name": "whisk", "exports": {".": {"types": "./dist/index.d.ts", '
    '"require": "./dist/index.cjs"}, "./foam": "./dist/foam.d.ts"}}',
    "js/dist/index.d.ts": "export { Beater as Whisk } from './beater.js';\n",
    "js/dist/index.cjs": "/** Stirs matcha. */\nclass Beater {}\nexports.Whisk = Beater;\n",
    "js/dist/beater.d.ts": "interface Strokes {\n  /** Zigzags each second. */\n  tempo?: number;\n}\n"
    "/** Stirs matcha. */\nexport declare class Beater {\n  beat(how: Strokes): void;\n  private rest;\n}\n"
    "/** Never passed on. */\nexport declare function scrape(): void;\nexport {};\n",
    "js/dist/foam.d.ts": "export declare enum Foam {\n  /** Like cream. */\n  Thick,\n}\n",
    "go/go.mod": "module example.com/shop/pot\n",
    "go/pot.go": "package pot\n\n// Pot holds leaves.\ntype Pot struct {\n\tLid bool // Keeps warmth in.\n"
    "\tage int\n}\n",
    "go/pour_linux.go": "package pot\n\n// Pour tilts the spout.\nfunc (p *Pot) Pour() {}\n",
    "go/pour_windows.go": "package pot\n\n// Pour tilts the spout.\nfunc (p *Pot) Pour() {}\n",
    "go/internal/clay/clay.go": "package clay\n\n// Fire bakes.\nfunc Fire() {}\n",
    "go/shop/main.go": "package main\n\n// Sell trades.\nfunc Sell() {}\n",
    "rs/Cargo.toml": '[package]\nname = "tea-urn"\n',
    "rs/src/lib.rs": "mod tank;\npub mod taps;\npub use tank::Tank as Urn;\n",
    "rs/src/tank.rs": "/// Stores water.\npub struct Tank;\n/// Out of reach.\npub struct Coil;\n",
    "rs/src/taps.rs": "use crate::tank::Tank;\nimpl Tank {\n    /// Lets it gush.\n    pub fn open() {}\n"
    "    fn seal() {}\n}\n",
    "java/main/org/tea/Mug.java": "package org.tea;\n/** A <b>stout</b> cup. */\npublic class Mug {\n"
    "  /**\n   * Warms it.\n   * @param degrees how scalding\n   */\n  public void warm(int degrees) {}\n"
    "  void chip() {}\n}\n",
    "include/sieve.h": "/** @brief Removes dregs. */\nint sieve_shake(void);\n#define SIEVE_H\n",
    "src/sieve.c": "/** Only here. */\nint sieve_rinse(void)\n{\n}\n",
    "examples/demo.go": "package demo\n\n// Show shows.\nfunc Show() {}\n",
    "docs/warming.md": "# Warming a mug\n\nTo warm a mug, fill it with hot water first.\n",
}


@pytest.fixture(scope="module")
def docs(make_bundle):
    return open_bundle(make_bundle(FILES)).docs


def test_the_public_api_is_listed_once_under_the_names_that_users_write(docs):
    documents = (docs.document(entry.id) for entry in docs.entries if entry.kind == "api")
    assert {each.path: [section.heading for section in each.sections[1:]] for each in documents} == {
        "samovar/dialect.py": ["Ordering", "Refills", "samovar.dialect.order", "samovar.dialect.order(cups)"],
        "js/dist/beater.d.ts": ["Strokes", "Strokes.tempo", "whisk.Whisk", "whisk.Whisk.beat"],
        "js/dist/foam.d.ts": ["whisk/foam.Foam", "whisk/foam.Foam.Thick"],
        "go/pot.go": ["pot.Pot", "pot.Pot.Lid"],
        "go/pour_linux.go": ["pot.Pot.Pour"],
        "rs/src/tank.rs": ["tea_urn::Urn"],
        "rs/src/taps.rs": ["tea_urn::Urn::open"],
        "java/main/org/tea/Mug.java": [
            "org.tea.Mug",
            "org.tea.Mug.warm",
            "org.tea.Mug.warm(degrees)",
        ],
        "include/sieve.h": ["sieve_shake"],
    }


@pytest.mark.parametrize(
    ("query", "id", "anchor", "line"),
    [
        ("upsert", "reference/api/samovar.dialect", "refills", 8),
        ("bring along", "reference/api/samovar.dialect", "samovar.dialect.order.params.cups", 21),
        ("porcelain", "reference/api/samovar.dialect", "samovar.dialect.order", 18),
        ("zigzags", "reference/api/js/beater", "Strokes.tempo", 2),
        ("warmth", "reference/api/go/pot", "Pot.Lid", 5),
        ("gush", "reference/api/rs/taps", "Urn.open", 3),
        ("scalding", "reference/api/org.tea.Mug", "Mug.warm.params.degrees", 6),
        ("how to warm a mug", "warming", "warming-a-mug", 1),
    ],
)
def test_each_part_is_found_by_itself(docs, query, id, anchor, line):
    hit = DocsIndex(docs).search(query, limit=1)[0]
    assert (hit.entry.id, hit.anchor, hit.line) == (id, anchor, line)


@pytest.mark.parametrize(
    "comment",
    [
        ":param int cups: How many\n    to bring.\n:rtype: int",
        "Args:\n    cups (int, optional): How many\n        to bring.\n    saucers: No parameter.",
        "Parameters\n----------\ncups : int\n    How many\n    to bring.\n\nReturns\n-------\nint",
        "**Parameters:**\n\n* **cups** - How many\nto bring.\n\nThen drink.",
        "@param {{a: number}} [cups=[1, 2]] - How many\nto bring.\n@returns nothing",
        "@param cups How many\n  to bring.\n@throws Spill",
        "\\param[in] cups How many\nto bring.\n\\return nothing",
        "@param int|null $cups How many\nto bring.",
        "@param [Integer] cups How many\n  to bring.",
        '<param name="cups">How many\nto bring.</param>\n<returns>Nothing.</returns>',
        "# Arguments\n\n* `cups` - How many\n  to bring.\n\n```\ncups: 2\n```",
        "@cups: How many\n\tto bring.\n\nThen drink.",
    ],
)
def test_parameters_in_each_style(comment):
    rows = list(markdown_rows(f"Asks for tea.\n\n{comment}", 1))
    cut = list(passages(rows, {"cups"}))
    assert [(each.parameter, each.description) for each in cut if each.parameter] == [
        ("cups", "How many\nto bring.")
    ]
    assert [row for each in cut for row in each.rows] == rows


def test_an_installed_namespace_package_keeps_its_whole_name(tmp_path):
    files = {
        "cloud/vault/secrets/__init__.py": "from ._client import SecretClient\n",
        "cloud/vault/secrets/_client.py": "class SecretClient: ...\n",
        "vault-1.0.dist-info/METADATA": "Name: vault\nVersion: 1.0\n",
    }
    files["vault-1.0.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    write_tree(create_venv(tmp_path / "venv"), files)
    docs = build("python:vault", tmp_path / "bundle", python=str(tmp_path / "venv")).bundle.docs
    sections = docs.document("reference/api/cloud.vault.secrets._client").sections
    assert sections[1].anchor == "cloud.vault.secrets.SecretClient"


def test_a_whole_systems_headers_get_no_reference(make_bundle, monkeypatch):
    monkeypatch.setattr(conventions, "MAX_HEADER_DEFINITIONS", 1)
    files = {path: FILES[path] for path in ("include/sieve.h", "go/pot.go")}
    bundle = open_bundle(make_bundle(files))
    assert [entry.path for entry in bundle.docs.entries] == ["go/pot.go"]
    assert "too many definitions for an API reference" in bundle.manifest.notes[0]
