"""Picks the reader for a file. Readers are imported on use, so that this module stays light."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_indexer.formats.blocks import Page
    from sourcebook_indexer.formats.document import Document, Markup

_MARKUPS: "dict[str, Markup]" = {
    ".rst.txt": "rst",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "mdx",
    ".rst": "rst",
    ".rest": "rst",
    ".adoc": "asciidoc",
    ".asciidoc": "asciidoc",
}
HTML_EXTENSIONS = ".html", ".htm"
DOCUMENT_EXTENSIONS = (*_MARKUPS, ".txt", *HTML_EXTENSIONS, ".ipynb")

MAX_SCANNED_ROWS = 200_000

# What gives a `.txt` file's markup away, surest first.
_SIGNS: "list[tuple[Markup, str]]" = [
    (
        "rst",
        r"(?m)^\.\. (?:(?:\|[^|\n]{1,80}\| )?[\w:-]{1,40}::|_.{1,100}:$)|:(?:ref|doc|class|func|meth|mod):`",
    ),
    (
        "asciidoc",
        r"(?m)\A==? \w[^=\n]*+$|^(?:include|ifn?def|image)::.*\]$|^\[(?:source,.*|verse|NOTE|TIP|WARNING)\]$"
        r"|^\[\[[\w-]++\]\]\n(?![\w-]++ ?=)|^(?:-.*|\S+)::\n[ \t]++\S|^\+\n\w"
        r"|\b(?:link\w{0,9}|xref):[^\s\[]{1,200}+\[",
    ),
    ("rst", r"::\n\n  |\s``\w"),
]


def strip_extension(path: str) -> str:
    return path[: len(path) - len(_extension(path))]


def read_document(path: str, text: str, site: str = "") -> "Document":
    """`site` is the generator that publishes the project, if known; else the page speaks for itself."""
    from sourcebook_indexer.formats.document import has_only_carriage_returns, on_first_line

    if has_only_carriage_returns(text):
        return on_first_line(read_document(path, text.replace("\r", "\n"), site))
    extension = _extension(path)
    try:
        if extension in HTML_EXTENSIONS:
            from sourcebook_indexer.formats.html.reader import read_html

            return read_html(path, text)
        if extension == ".ipynb":
            from sourcebook_indexer.formats.notebook import read_notebook

            return read_notebook(path, text)
        return _read_verbatim(path, text, _MARKUPS.get(extension) or markup_of_text(text, site), site)
    except ValueError:
        # Python refuses a number of thousands of digits, as in `&#111…;`, wherever a parser meets it.
        return _read_verbatim(path, text, "plain", site)


def _read_verbatim(path: str, text: str, markup: "Markup", site: str) -> "Document":
    from sourcebook_indexer.formats.anchors import style_for
    from sourcebook_indexer.formats.outline import outline

    return outline(path, text, markup, scan(markup, text), style_for(markup, text, site))


def markup_of_text(text: str, site: str = "") -> "Markup":
    if site == "sphinx":
        return "rst"
    return next((markup for markup, sign in _SIGNS if re.search(sign, text)), "plain")


def scan(markup: "Markup", text: str) -> "Page":
    from sourcebook_indexer.formats.blocks import Code

    if text.count("\n") <= MAX_SCANNED_ROWS:
        return _scan(markup, text)
    rest = text.split("\n", MAX_SCANNED_ROWS)[-1]
    page = _scan(markup, text.removesuffix(rest))
    page.blocks.append(Code(MAX_SCANNED_ROWS, rest))
    return page


def _scan(markup: "Markup", text: str) -> "Page":
    if markup in ("markdown", "mdx"):
        from sourcebook_indexer.formats.markdown.scanner import scan_markdown

        return scan_markdown(text, is_mdx=markup == "mdx")
    if markup == "rst":
        from sourcebook_indexer.formats.rst.scanner import scan_rst

        return scan_rst(text)
    if markup == "asciidoc":
        from sourcebook_indexer.formats.asciidoc.scanner import scan_asciidoc

        return scan_asciidoc(text)
    from sourcebook_indexer.formats.plain import scan_plain

    return scan_plain(text)


def _extension(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    return next((each for each in DOCUMENT_EXTENSIONS if name.endswith(each) and name != each), "")
