import pytest

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.readers import read_document

PAGE = """:product: Kettle
= The {product} Guide
Ada Lovelace <ada@example.org>
:description: All about {product}.
:keywords: tea, water

// a comment
Use *{product}* with `+{braces}+`, <<own,lids>> and xref:cups.adoc#size[cups].

== First Steps

.Boiling
[source,python]
----
== not a heading
----

NOTE: Mind the steam.

[WARNING]
====
Hot.
====

////
== Hidden
////

[#own]
=== Lids

`--tight`:: Seals it.

* one
** two
+
More.
* three

[cols="1,2",options="header"]
|===
|Key |Use
|`ttl`
|A while
|===

== First Steps
"""


def test_sections_have_asciidoctors_anchors():
    document = read_document("guide.adoc", PAGE)
    assert (document.title, document.summary) == ("The Kettle Guide", "All about Kettle.")
    assert document.tags == ["tea", "water"]
    assert [(s.level, s.anchor, document.line(s.row), s.defines) for s in document.sections] == [
        (1, "_the_kettle_guide", 2, []),
        (2, "_first_steps", 10, []),
        (3, "own", 30, ["--tight", "ttl"]),
        (2, "_first_steps_2", 47, []),
    ]
    assert document.sections[0].prose == "Use Kettle with {braces}, lids and cups."
    assert [link.target for link in document.links] == ["ref:id///own", "ref:xref///cups.adoc#size"]


def test_a_page_may_choose_how_anchors_are_spelt():
    document = read_document(
        "a.adoc", ":idprefix:\n:idseparator: -\n\n== Tea & v1.2\n\nOld style\n---------\n"
    )
    assert [section.anchor for section in document.sections] == ["tea-v1-2", "old-style"]


def test_display():
    assert sections_as_markdown(read_document("guide.adoc", PAGE)) == [
        "Use **Kettle** with `{braces}`, [lids](ref:id///own) and [cups](ref:xref///cups.adoc#size).",
        "**Boiling**\n\n```python\n== not a heading\n```\n\n> [!NOTE]\n> Mind the steam.\n\n"
        "> [!WARNING]\n> Hot.",
        "- **`--tight`**\n\n  Seals it.\n\n  - one\n    - two\n\n      More.\n\n  - three\n\n"
        "| Key | Use |\n| --- | --- |\n| `ttl` | A while |",
        "",
    ]


def test_an_underlined_title_may_open_with_markup():
    text = '"Tea" notes\n-----------\n\n`boil`\n~~~~~~\n\n* a\n+\nRun:\n----\nx\n----\n\n== A -- b{caret}2\n'
    sections = read_document("a.adoc", text).sections
    assert [(s.heading, s.anchor, s.code) for s in sections] == [
        ('"Tea" notes', "_tea_notes", ""),
        ("boil", "_boil", "x"),
        ("A -- b^2", "_ab2", ""),
    ]


def test_a_flag_that_can_be_negated_defines_both_forms():
    (section,) = read_document("a.adoc", "-l::\n--[no-]lid=<size>::\n\tCovers it.\n").sections
    assert section.defines == ["-l", "--lid", "--no-lid"]


@pytest.mark.parametrize(
    ("text", "site", "markup"),
    [
        ("= Tea\n\nHot.", "", "asciidoc"),
        ("Tea\n===\n\n[verse]\n'tea' ``hot''", "", "asciidoc"),
        ("--lid::\n\tCovers it.", "", "asciidoc"),
        ("[[tea]]\nTea\n---", "", "asciidoc"),
        ("See link:cups.html[cups].", "", "asciidoc"),
        ("include::cups.txt[]", "", "asciidoc"),
        ("== Tea\n\nHot.", "", "asciidoc"),
        ("== Tea ==\n\nHot.", "", "plain"),
        (".. note::\n   Hot.", "", "rst"),
        (".. |deg| unicode:: U+00B0", "", "rst"),
        ("Tea\n===\n\nIt is *hot*.", "sphinx", "rst"),
        ('[[bin]]\nname = "tea"\n\nRequired properties::\n  lid', "", "plain"),
    ],
)
def test_the_markup_of_a_text_file(text, site, markup):
    assert read_document("a.txt", text, site).markup == markup
