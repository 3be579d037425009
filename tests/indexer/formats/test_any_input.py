"""Whatever the text, a reader ends, and gives a document that keeps its promises."""

import json
import re
import subprocess
import sys
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.example_config import read_example_config
from sourcebook_indexer.formats.outline import MAX_SECTIONS
from sourcebook_indexer.formats.readers import MAX_SCANNED_ROWS, read_document

LARGEST_FILE = 4 * 1024 * 1024
EXTENSIONS = ["md", "mdx", "rst", "adoc", "html", "ipynb", "txt"]
# What makes a file of these formats known as one.
OPENINGS = {
    "1": ".TH A 1\n",
    "Rd": "\\name{a}\n\\details{",
    "org": "* a\n",
    "pod": "=pod\n\n",
    "rdoc": "",
    "tex": "\\section{a}\n",
    "texi": "@node a\n",
    "proto": "",
    "pdf": "--- Page 1 ---\n",
}
FRAGMENTS = [
    *"[]()<>{}`*_\\|#=-+:!\"'&/.~^ \t\r\f\0\u2028é茶a1",
    *["\n", "\n\n", "\n   ", "\n    ", "# ", "> ", "- ", "1. ", "```", "---\n", "+++\n", "====\n", "----\n"],
    *["[a](", "[a]: b\n", "[^a]: ", ": ", "|a|\n|-|\n", "!!! note\n", '=== "a"\n', ":::tip\n", ":::\n"],
    *[
        "```{note}\n",
        "```{eval-rst}\n",
        "```{toctree}\n",
        "```{option} -a\n",
        "{#a}",
        "import a from 'a'\n",
        "export const a\n",
        "{{< a >}}",
        "$$\n",
        "{{< highlight c >}}",
        "{{< /highlight >}}",
        "{{< /a >}}",
    ],
    *["<Note>", "</Note>", "<!--", "-->", "<div>", "</div>", "<h1>", "</h1>", "<table><tr><td>", "</table>"],
    *[
        "<dl><dt id=a>",
        "</dl>",
        "<ul><li>",
        "</ul>",
        "<pre>",
        "</pre>",
        "<br>",
        "<a href=a>",
        "<b>",
        "a: b\n",
    ],
    *[".. ", ".. _a:\n", "::\n", ":a: ", ":a:`", "== ==\n", "+--+\n", ">>> ", "| ", "-a  ", ".. [1] ", "|a|"],
    *[
        f".. {name}:: "
        for name in ("class", "option", "note", "glossary", "list-table", "csv-table", "a", "c:type")
    ],
    *[
        ".. |a| replace:: |a|",
        ".. deprecated::",
        "= ",
        "|===\n",
        "a:: ",
        "[[a]]\n",
        "<<a>>",
        "--\n",
        "[source]\n",
    ],
]
OTHER_FRAGMENTS = [
    *"{}<>[]\\@%~=+*|\"' \t\n\0é",
    *[
        f"\n.{macro} "
        for macro in ("SH", "TP", "IP", "BR", "nf", "RS", "TS", "TE", "ie", "el", "de", "ds", "OP", "MR")
    ],
    *[f"\n.{macro} " for macro in ("Dt", "Bl -enum", "It", "El", "Bd", "Dl", "Fo", "Sm", "UR", "UE", "SY")],
    *[
        "a",
        "-a",
        "n ",
        "Fl ",
        "Op ",
        "Xr ",
        "Nm ",
        "Xo",
        "Pf ",
        ".\n",
        "T{\n",
        "T}",
        r"\fB",
        r"\c",
        r"\[u",
        r"\*(",
    ],
    *[
        r"\item",
        r"\item{a}{",
        r"\code{",
        r"\section{",
        r"\itemize{",
        r"\subsection{a}{",
        r"\usage{",
        "@code{",
    ],
    *[
        "\n\n",
        "\n=head1 ",
        "\n=item ",
        "C<",
        "C<< ",
        " >>",
        "E<",
        "\n@example\n",
        "\n@item",
        "\n#+begin_src",
        "\n- ",
    ],
    *["\n: ", "\n= ", "\n// ", "\nmessage A {", "\npackage a", "\n--- Page 1 ---\n", "NAME"],
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def read(extension, text):
    if extension == "ipynb":
        text = json.dumps({"cells": [{"cell_type": "markdown", "source": text.splitlines(True)}]}, indent=1)
    document = read_document(f"a.{extension}", text)
    check(document, text)
    assert document.markup != "plain" or extension in ("txt", "pdf")
    return document


def check(document, source):
    rows = [section.row for section in document.sections]
    anchors = [section.anchor for section in document.sections]
    assert document.title and len(document.summary) <= 200
    assert 0 <= rows[0] <= rows[-1] <= document.text.count("\n")
    assert all(above < below for above, below in pairwise(rows))
    assert len(set(anchors)) == len(anchors)
    assert all(bool(section.anchor) == bool(section.heading) for section in document.sections)
    if document.lines:
        assert len(document.lines) == document.text.count("\n") + 1
        assert document.lines == sorted(document.lines)
        assert 1 <= document.lines[0] <= document.lines[-1] <= source.count("\n") + 1
    else:
        assert document.text == source
    assert len(sections_as_markdown(document)) == len(rows)
    assert msgspec.msgpack.encode(document)


def words(document):
    return set(re.findall(r"w\d+", " ".join(f"{s.heading} {s.prose} {s.code}" for s in document.sections)))


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=200)
@given(text=TEXTS)
def test_any_text_is_read(extension, text):
    read(extension, text)


@pytest.mark.parametrize("extension", OPENINGS)
@settings(max_examples=100)
@given(text=st.lists(st.sampled_from(OTHER_FRAGMENTS), max_size=40).map("".join))
def test_any_text_is_read_in_the_other_formats(extension, text):
    read(extension, OPENINGS[extension] + text + "}")


API_KEYS = st.sampled_from(
    re.findall(
        r"\S+",
        """paths /a get parameters name in schema $ref properties items allOf enum responses content
    components schemas definitions securityDefinitions scopes tags security servers
    description required type""",
    )
)
API_VALUES = st.recursive(
    st.sampled_from([None, True, 1, "", "a", "# a\n\n- b", "#/paths/~1a", "#/definitions/a", "#/", "🍵"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(API_KEYS, inner, max_size=4),
)


@settings(max_examples=100)
@given(part=API_VALUES, other=API_VALUES, indent=st.sampled_from([None, 1, "\t"]))
def test_any_api_description_is_read(part, other, indent):
    operation = {"parameters": [part], "requestBody": other, "responses": {"200": part}}
    paths = {"/a": {"get": operation, "put": other}, "/b": part}
    text = json.dumps(
        {"swagger": "2.0", "info": {}, "definitions": {"a": part}, "paths": paths}, indent=indent
    )
    read("json", text)


@pytest.mark.parametrize("extension", ["yaml", "toml", "json"])
@settings(max_examples=100)
@given(
    text=st.lists(st.sampled_from([*'#/ \n\n{}[]"', "a: 1", "b:", "a = 1", '"a":', "[b]", "// "])).map(
        "".join
    )
)
def test_any_example_configuration_is_read(extension, text):
    for document in read_example_config(f"a.{extension}", text):
        check(document, text)


# `@` stands for a word, and `%` for the blocks inside, indented as far as it is.
SHAPES = {
    "md": [
        "@ *@* [@](a.md)",
        "## @",
        "```\n@\n```",
        "|@|\n|-|\n|@|@|",
        "- @\n\n  %",
        "!!! tip\n\n    %",
        ":::tip @\n%\n:::",
        "<Note>\n\n%\n\n</Note>",
        "@\n:   @\n\n    %",
    ],
    "rst": [
        "@ ``@`` :ref:`@ <a>`",
        "@\n======",
        "@::\n\n  @",
        "* @\n\n  %",
        ".. note:: @\n\n   %",
        ".. class:: @\n\n   %",
        "@\n   @\n\n   %",
        ".. list-table::\n\n   * - @\n\n       %",
    ],
    "adoc": [
        "@ *@* <<a,@>>",
        "== @",
        "....\n@\n....",
        "|===\n|@ |@\n|@\n|===",
        "* @\n** @\n+\n%",
        "@:: @\n\n%",
    ],
    "html": [
        "@ <b>@</b>",
        "<h2>@</h2>",
        "<pre>@</pre>",
        "<ul><li>@ %</ul>",
        "<table><tr><td>@ %</table>",
        "<dl><dt id=a>@<dd>%</dl>",
        "<span>@ %</span>",
    ],
}


@pytest.mark.parametrize("extension", SHAPES)
@settings(max_examples=60)
@given(data=st.data())
def test_no_word_is_lost_at_any_depth(extension, data):
    text = "@"
    for shape in data.draw(st.lists(st.sampled_from(SHAPES[extension]), min_size=1, max_size=150)):
        above, hole, below = shape.partition("%")
        margin = re.search(" *$", above)[0] if extension != "html" else ""
        text = above + text.replace("\n", "\n" + margin) + below if hole else f"{shape}\n\n{text}"
    numbers = iter(range(text.count("@")))
    text = re.sub("@", lambda _: f"w{next(numbers)}", text)
    document = read(extension, text)
    assert words(document) == set(re.findall(r"w\d+", text))


def repeated(unit, size):
    return unit * (size // len(unit))


# Each is large enough that a reader which took quadratic time over it would seem to hang.
PATHOLOGICAL = [
    *[(extension, repeated("tea ", LARGEST_FILE - 10)) for extension in EXTENSIONS],
    *[
        ("md", repeated(unit, 200_000))
        for unit in ("[", "[a](", "<a ", "<!-- ", "*a ", "_a ", "{{< ", "> ", "- ")
    ],
    *[("md", repeated(unit, 80_000)) for unit in ("# a\n", "> # a\nb\n", ":::tip\n", "<table>\n")],
    *[("rst", repeated(unit, 200_000)) for unit in (":a", "``a ", "*a ", "|a ", "* ", ".. note:: ")],
    *[("rst", repeated(unit, 100_000)) for unit in ("a\n===\n\n", ".. class:: a\n")],
    *[("adoc", repeated(unit, 200_000)) for unit in ("<<a ", "link:a[", "*a ", "== a title\n")],
    *[("html", repeated(unit, 100_000)) for unit in ("<a ", "<div>", '<a b="', "<h1>a</h1>")],
    *[
        (extension, OPENINGS[extension] + repeated(unit, 40_000) + ending)
        for extension, units, ending in [
            ("1", (r"\[", r"\h'", ".if n ", ".Op ", "a\\\n", ".Op Op "), "\n"),
            ("Rd", ("{", r"\code{", "\\item{a}"), "}" * 40_000 + "\\note{w1}"),
            ("org", (" =a", "[[a", "- a "), "\n"),
            ("pod", ("C<", "L<a|", "C<< ", " "), "\n"),
            ("rdoc", (" +a", "<tt>", "{a}["), "\n"),
            ("tex", (r"\a[", r"\code{"), "\n"),
            ("proto", ("// a\n", "message A {\n"), "\n"),
        ]
        for unit in units
    ],
    ("rst", f".. _a: {'b ' * 50_000}_\n\n{'`a`_ ' * 20_000}"),
    ("rst", "".join(f"{' ' * depth}a\n\n" for depth in range(1500))),
]


@pytest.mark.parametrize(("extension", "text"), PATHOLOGICAL, ids=lambda value: repr(value[:12]))
def test_pathological_text_is_read(extension, text):
    assert "w1" in words(read(extension, f"{text} w1\n"))


def test_an_unfinished_string_in_an_example_configuration():
    assert read_example_config("a.json", "{" + '"\\' * 100_000) == []


def test_picking_a_reader_imports_no_parser():
    script = "import sys, sourcebook_indexer.formats.readers; print({'markdown_it', 'yaml'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("extension", ["md", "html"])
def test_a_number_that_python_refuses_leaves_plain_text(extension):
    assert words(read_document(f"a.{extension}", f"w1 <p id='&#{'1' * 5000};'>")) == {"w1"}


def test_rows_past_the_limit_are_searchable_but_not_cut_into_sections():
    document = read("rst", "w1\n==" + "\n" * MAX_SCANNED_ROWS + "w2\n==\n")
    assert (len(document.sections), words(document)) == (1, {"w1", "w2"})


def test_headings_past_the_limit_are_searchable_in_the_last_section():
    document = read("txt", "a\n===\n" * MAX_SECTIONS + "w1\n===\n")
    assert (len(document.sections), document.sections[-1].prose) == (MAX_SECTIONS, "w1")
