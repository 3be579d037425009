"""The docs tools over MCP, and their commands."""

import json
import os
import re
import subprocess

import pytest

from sourcebook_indexer import build
from tests.support import SOURCEBOOK, needs_symlinks, not_on_windows, serving, sourcebook, write_tree

GUIDE = """---
title: Brewing
summary: How to brew.
category: Guides
tags: tea, Basics
---
# Brewing

Start here.

## Steep {#own-id}

Steep the oolong.

### Timer

Use a timer.

## Usage

First usage.

## Usage

Second usage.
"""
LONG = "# Long\n\n" + "".join(f"## Part {n}\n\n" + f"Thé line of part {n}.\n" * 40 + "\n" for n in range(60))
HUGE = "# Huge\n\n" + "é→x " * 12_000 + "\nend\n"
NOTEBOOK = {
    "nbformat": 4,
    "metadata": {},
    "cells": [
        {"cell_type": "markdown", "source": f"# {name}\n\nAbout {name}."} for name in ("Alpha", "Matcha")
    ],
}
FILES = {
    "sourcebook.yaml": "docs:\n  url: https://tea.example/\n",
    "docs/brewing.md": GUIDE,
    "docs/long.md": LONG,
    "docs/huge.md": HUGE,
    "docs/languages/c#.md": "# Sharp\n\n## Linking\n\nLink it.\n",
    "docs/labels.rst": "Labels\n======\n\n.. _old-name:\n\nNew name\n--------\n\nRenamed.\n",
    "docs/spread.ipynb": json.dumps(NOTEBOOK, indent=1),
    "docs/packed.ipynb": json.dumps(NOTEBOOK),
    "docs/escape.md": "# Escape\n\nThe sencha \x1b[31m is red.\n",
    **{
        f"docs/many/{n}.md": f"# Pot {n}\n\n" + "A common pot of thé.\n" * 20 + "Last, a lid.\n"
        for n in range(120)
    },
    "src/boiler.go": "package main\n\nfunc HeatQuickly() {}\n\nfunc simmer() {}\n\nfunc PotRinser() {}\n",
}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def server(bundle):
    with serving("--index", bundle) as server:
        yield server


def follow(server, tool, **arguments):
    """Every reply, without its notice, that following the notices gives."""
    resume = {}
    while True:
        reply = server.call(tool, **arguments | resume)
        assert len(reply.encode()) <= 16_000
        notice = re.search(r"\n\[Showing .* Use (.*) to continue\.\]\Z", reply)
        yield reply[: notice.start()] if notice else reply
        if not notice:
            return
        resume = dict(pair.split("=") for pair in notice[1].split())


def body(reply):
    return reply.partition("\n\n")[2].partition("\n\nOutline:\n")[0]


def test_a_hit(server):
    assert server.call("docs__search_docs", query="olong") == (
        'No document has "olong"; searched for "oolong".\n'
        "1. brewing#own-id (line 11) — Brewing › Steep\n"
        "   https://tea.example/brewing#own-id\n"
        "   Steep the oolong."
    )


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"category": "guides"}, ["brewing"]),
        ({"tag": "basics"}, ["brewing"]),
        ({"path": "languages"}, ["languages/c#"]),
        ({"path": "./docs/languages/"}, ["languages/c#"]),
        ({"path": "docs/*.rst"}, ["labels"]),
        ({"path": "*.{rst,txt}"}, ["labels"]),
        ({"path": "Lang*"}, ["languages/c#"]),
        ({"path": "**/c?"}, ["languages/c#"]),
    ],
)
def test_filters(server, filters, found):
    reply = server.call("docs__search_docs", query="usage sharp renamed", **filters)
    assert re.findall(r"^\d+\. (\S+)#[\w-]+ ", reply, re.MULTILINE) == found


def test_many_hits_fit_by_losing_lines_of_their_snippets(server):
    reply = server.call("docs__search_docs", query="lid", max_results=99)
    assert len(reply.encode()) <= 8000
    assert len(re.findall(r"^\d+\. many/", reply, re.MULTILINE)) == 25
    assert reply.count("Last, a lid.") == 25
    assert "[Snippets are shortened" in reply


@pytest.mark.parametrize(("name", "line"), [("HeatQuickly", 3), ("simmer", 5), ("PotRinser", 7)])
def test_an_identifier_that_no_document_mentions(server, name, line):
    assert server.call("docs__search_docs", query=name) == f"Defined in src/boiler.go:{line}: func {name}()"


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("docs__search_docs", {"query": "zzzqqq"}, "code__grep"),
        ("docs__search_docs", {"query": " "}, "the query is empty"),
        ("docs__search_docs", {"query": "pot", "category": "guids"}, "Did you mean one of: Guides"),
        ("docs__search_docs", {"query": "pot", "category": "guides"}, "fewer filters"),
        ("docs__search_docs", {"query": "pot", "path": "mny"}, "Did you mean one of: many"),
        ("docs__search_docs", {"query": "HeatQuickly", "path": "mny"}, "Did you mean one of: many"),
        ("docs__search_docs", {"query": "pot", "path": "{many"}, "without its }"),
        ("docs__search_docs", {"query": "usage", "path": "docs/**/wing.md"}, "no document has the path"),
        ("docs__list_docs", {"tag": "coffee"}, "Basics, tea"),
        ("docs__list_docs", {"tag": "tea", "category": "many"}, "Leave one out"),
        ("docs__list_docs", {"offset": 999}, "past the end"),
        ("docs__get_doc", {"id": "brew"}, 'no document with id "brew". Did you mean one of: brewing'),
        ("docs__get_doc", {"id": "brewing#timers"}, "Did you mean one of: timer"),
        ("docs__get_doc", {"id": "brewing", "offset": 26}, "ends at line 25"),
        ("docs__get_doc", {"id": "src/boiler.go"}, "code__read"),
        ("docs__get_doc", {"id": ""}, "docs__search_docs"),
    ],
)
def test_a_refusal_gives_the_next_move(server, tool, arguments, advice):
    reply = server.call(tool, **arguments)
    assert reply.startswith("Error: ")
    assert advice in reply


@pytest.mark.parametrize(
    ("id", "text"),
    [
        ("brewing", GUIDE),
        ("docs/brewing.md", GUIDE),
        ("brewing.md", GUIDE),
        ("brewing#own-id", "## Steep {#own-id}\n\nSteep the oolong.\n\n### Timer\n\nUse a timer."),
        ("docs/brewing.md#usage", "## Usage\n\nFirst usage."),
        ("brewing#usage-1", "## Usage\n\nSecond usage."),
        ("brewing#Timer", "### Timer\n\nUse a timer."),
        ("languages/c#", FILES["docs/languages/c#.md"]),
        ("languages/c##linking", "## Linking\n\nLink it."),
        ("labels#old-name", "New name\n--------\n\nRenamed."),
    ],
)
def test_get_is_verbatim(server, id, text):
    assert body(server.call("docs__get_doc", id=id)).rstrip() == text.rstrip()


def test_a_cut_document_has_an_outline_and_continues(server):
    replies = list(follow(server, "docs__get_doc", id="long"))
    assert "  - #part-59 (line 2540) — Part 59" in replies[0]
    assert "\n".join(map(body, replies)) + "\n" == LONG


def test_a_huge_line_continues_by_column(server):
    pieces = [body(reply) for reply in follow(server, "docs__get_doc", id="huge")]
    assert len(pieces) > 5
    assert "".join(pieces).replace("\n", "") == HUGE.replace("\n", "")


def test_max_lines(server):
    reply = server.call("docs__get_doc", id="brewing", offset=11, max_lines=3)
    assert body(reply) == "## Steep {#own-id}\n\nSteep the oolong."
    assert reply.endswith("[Showing lines 11-13 of 25. Use offset=14 to continue.]")


@pytest.mark.parametrize("id", ["spread", "packed"])
def test_a_hits_line_and_anchor_open_it_when_rows_share_lines(server, id):
    hit = re.match(r"1\. (\S+) \(line (\d+)\)", server.call("docs__search_docs", query="matcha", path=id))
    assert body(server.call("docs__get_doc", id=hit[1], offset=hit[2])).startswith("# Matcha")
    assert "# Matcha" in server.call("docs__get_doc", id=id, offset=hit[2], max_lines=1)


def test_a_long_list_opens_with_counts_and_has_each_document_once(server):
    replies = list(follow(server, "docs__list_docs"))
    assert len(replies) > 1
    assert replies[0].startswith("Categories: many (120), general (6)")
    listed = re.findall(r"^- (\S+) — ", "\n".join(replies), re.MULTILINE)
    assert len(listed) == len(set(listed)) == 128
    assert server.call("docs__list_docs", tag="tea") == "## Guides\n- brewing — Brewing: How to brew."


def test_projects_are_searched_together_with_scores_that_compare(make_bundle):
    # A word on every page of one project is worth little there, though that project is the one about it.
    about = {f"docs/{n}.md": f"# Kiln {n}\n\nFire the kiln.\n" for n in range(6)}
    passing = {f"docs/{n}.md": f"# Cup {n}\n\nA cup{' from a kiln' * (n == 0)}.\n" for n in range(30)}
    bundles = make_bundle(about, name="pottery"), make_bundle(passing, name="cups")
    indexes = [argument for bundle in bundles for argument in ("--index", bundle)]
    found = sourcebook("search", "kiln", "-n", 7, *indexes).stdout
    assert re.findall(r"^\d\. \[(\S+)\]", found, re.MULTILINE) == ["pottery@dev"] * 6 + ["cups@dev"]


def test_a_project_without_documents(make_bundle):
    index = "--index", make_bundle({"src/boiler.go": FILES["src/boiler.go"]})
    assert "src/boiler.go:3" in sourcebook("search", "HeatQuickly", *index).stdout
    assert "has no documents" in sourcebook("search", "warm water", *index, status=1).stderr


@needs_symlinks
def test_a_document_is_found_by_the_name_of_a_link_to_it(tmp_path):
    tree = write_tree(tmp_path / "teapot", {"docs/index.md": "# Tea\n\n## Pot\n\nWarm it.\n"})
    (tree / "README.md").symlink_to("docs/index.md")
    build(tree, tmp_path / "bundle")
    for name in "README.md#pot", "index#pot":
        assert body(sourcebook("get", name, "--index", tmp_path / "bundle").stdout) == "## Pot\n\nWarm it.\n"


def test_commands(bundle):
    index = "--index", bundle
    assert body(sourcebook("get", "long", *index).stdout) == LONG
    assert sourcebook("docs", *index).stdout.count("\n- ") == 128
    hits = json.loads(sourcebook("search", "--no-such-flag", "oolong", "--json", *index).stdout)["hits"]
    assert (hits[0]["id"], hits[0]["line"]) == ("brewing", 11)


@pytest.mark.parametrize("flag", ["-Wno-oolong", "-Xpoolong-oolong", "--oolong"])
def test_another_programs_flag_is_a_word(bundle, flag):
    assert "1. brewing#own-id" in sourcebook("search", flag, "-n1", "--index", bundle).stdout


@not_on_windows("the test reads from a POSIX pseudo-terminal")
def test_a_terminal_gets_highlights_and_no_escapes_from_a_document(bundle):
    reader, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": ""}
    subprocess.run(
        [SOURCEBOOK, "search", "sencha", "--index", bundle], stdout=terminal, env=environment, check=True
    )
    shown = os.read(reader, 4096).decode()
    os.close(reader)
    os.close(terminal)
    assert "\x1b[1msencha\x1b[0m \\x1b[31m is red" in shown
