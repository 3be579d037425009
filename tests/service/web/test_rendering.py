"""The rendering process: its pieces, its limits and what it lets through."""

import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from sourcebook_indexer.formats.readers import read_document
from sourcebook_service.web.render import process
from sourcebook_service.web.render.markdown import blocks, blocks_html
from sourcebook_service.web.render.model import PIECE_CHARACTERS, PIECE_LINES


@pytest.fixture(scope="module")
def renderer():
    return process.Renderer()


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def pieces_of(renderer, text):
    layout = renderer.layout(read_document("a.md", text))
    return [renderer.document_piece(layout, number, lambda _: None) for number in range(len(layout.pieces))]


def repeated(template):
    return "".join(template.format(f"w{number} {'tea ' * 20}") for number in range(1200))


LONG = {
    "sections": repeated("## {}\n\n"),
    "listing": "```\n" + repeated("{}\n") + "```\n",
    "paragraph": repeated("{}\n"),
    "line": repeated("{}"),
    "table": "| a |\n|---|\n" + repeated("| {} |\n"),
    "nested list": "- top\n" + repeated("  - {}\n"),
    "quotation": repeated("> {}\n>\n"),
}


@pytest.mark.parametrize("body", LONG.values(), ids=LONG)
def test_any_long_block_is_cut_into_whole_pieces_that_lose_nothing(renderer, body):
    pieces = pieces_of(renderer, f"# Title\n\n{body}")
    assert len(pieces) > 1
    assert re.findall(r"w\d+", " ".join(parsed(piece).text for piece in pieces)) == re.findall(r"w\d+", body)
    for piece in pieces:
        assert len(parsed(piece).text) < 2.1 * PIECE_CHARACTERS
        assert sorted(re.findall(r"<(\w+)", piece)) == sorted(re.findall(r"</(\w+)", piece))


@pytest.mark.parametrize(
    ("head", "row", "selector"),
    [("|a|b|c|\n|-|-|-|\n", "|{}|1|2|\n", "td em"), ("", "- {}\n", "li em"), ("", "{}\n\n", "p em")],
)
def test_a_huge_section_is_parsed_only_where_it_is_shown(head, row, selector):
    """The tokens of all of it would be more than the process may hold."""
    tokens = blocks(head + "".join(row.format(f"*w{number}* of the tea") for number in range(30_000)), {})
    assert len(tokens) < 200
    assert parsed(blocks_html(tokens[:1], {})).select_one(selector).text == "w0"
    assert len(re.findall(r"w\d+", " ".join(token.content for token in tokens))) == 30_000


def test_a_numbered_list_counts_on_across_pieces(renderer):
    items = [
        item
        for piece in pieces_of(renderer, repeated("1. {}\n"))
        for item in parsed(piece).select("li[value]")
    ]
    assert [int(item["value"]) for item in items] == list(range(1, 1201))


@pytest.mark.parametrize(
    ("markdown", "selector", "text"),
    [
        ("> [!WARNING]\n> **`Hot`**\n>\n> Mind it.", ".warning[data-title=Hot] p + p", "Mind it."),
        ('```py title="a.py"\npass\n```', "figcaption", "a.py"),
        ("| a |\n|--:|\n| 1 |", "td.right", "1"),
        ("- [x] done", "li:has(input[checked])", " done"),
        ("See https://example.com/a, not setup.py.", "a", "https://example.com/a"),
        ("![A kettle](https://example.com/a.png)", ".image", "A kettle"),
        ("[a](b&amp;c.md#d)", 'a[href="/b&c.md#d"]', "a"),
    ],
)
def test_markdown(renderer, markdown, selector, text):
    (found,) = parsed(renderer.markdown(markdown, "/{}".format)).select(selector)
    assert found.text == text


FRAGMENTS = [
    *(
        "[",
        "]",
        "(",
        ")",
        "<",
        ">",
        "!",
        '"',
        "'",
        "`",
        "\n",
        " ",
        "\0",
        "&#0;",
        "\\",
        "|",
        "|-:|",
        "\n```",
        "\n> [!NOTE] ",
    ),
    *(
        "<script>",
        "<img src=x onerror=y>",
        "](javascript:x)",
        "](https://a/",
        " onclick=",
        "title=",
        "//a",
        "&quot;",
    ),
]
TAGS = "a blockquote br code div em figcaption figure p pre span table tbody td th thead tr"


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_only_known_tags_attributes_and_schemes_come_out(renderer, markdown):
    html = renderer.markdown(markdown, lambda target: None)
    assert "\0" not in html
    for tag in parsed(html).find_all():
        assert tag.name in TAGS.split()
        assert set(tag.attrs) <= {"class", "href", "rel", "data-title"}
        assert tag.get("href", "https://").startswith("https://")


def test_a_late_piece_is_coloured_in_the_light_of_what_came_before(renderer):
    text = '"""\n' + "import os\n" * PIECE_LINES + '"""\nimport os\n'
    piece = parsed(renderer.source_piece("a.py", text, 1))
    assert piece.text == 'import os\n"""\nimport os'
    assert [span["class"] for span in piece.find_all("span")][:3] == [["string"], ["string"], ["keyword"]]


@pytest.mark.parametrize("path", ["a.py", "a.c", "a.md", "a.sh-session", "a.robot", "unknown"])
def test_lines_are_those_of_the_file_whatever_the_lexer_does(renderer, path):
    piece = renderer.source_piece(path, "\n\na\rb\n\f\n\t<c>\u2028d\n" + "x" * 2500, 0)
    cut = "x" * 2000 + " … [500 more characters: see Raw]"
    assert parsed(f"<pre>{piece}</pre>").text.split("\n") == ["", "", "a␍b", "␌", "\t<c>\u2028d", cut]


def test_text_that_a_lexer_cannot_finish_is_shown_without_colour(renderer):
    # The lexer looks for the end of each comment all the way to the end of the file.
    lines = ["let first;", *["/* " * 600] * 450, "let last;"]
    piece = parsed(f"<pre>{renderer.source_piece('a.js', chr(10).join(lines), 0)}</pre>")
    assert piece.text.split("\n") == lines
    assert [keyword.text for keyword in piece.select(".keyword")] == ["let"]
    assert len(piece.select("span")) < 10_000


def test_a_job_that_overruns_is_stopped_and_the_next_one_works(renderer, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(process.RenderingFailed, match="took more than"):
        patch.setattr(process, "JOB_SECONDS", 0.05)
        renderer.markdown("*a* " * 500_000, str)
    assert renderer.markdown("*a*", str) == "<p><em>a</em></p>\n"
