"""Picks the reader for a file. Readers are imported on use, so that this module stays light."""

import posixpath
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_indexer.formats.blocks import Inline, Page
    from sourcebook_indexer.formats.document import Document, Markup, Splice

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
    try:
        document = _read(path, text, _extension(path), site)
    except ValueError:
        # Python refuses a number of thousands of digits, as in `&#111…;`, wherever a parser meets it.
        document = _read_as(path, text, "plain", site)
    folder, name = posixpath.split(strip_extension(path))
    file_title = posixpath.basename(folder) if folder and name in ("index", "_index") else name
    document.metadata.heading = document.metadata.heading or file_title
    document.title = document.title or file_title
    return document


def _read(path: str, text: str, extension: str, site: str) -> "Document":
    if extension in HTML_EXTENSIONS:
        from sourcebook_indexer.formats.anchors import GITHUB
        from sourcebook_indexer.formats.html.reader import convert_html
        from sourcebook_indexer.formats.markdown.inline import MarkdownInline
        from sourcebook_indexer.formats.outline import outline

        page, markdown, lines = convert_html(text, MarkdownInline())
        document = outline(path, markdown, "markdown", page, GITHUB)
    elif extension == ".ipynb":
        from sourcebook_indexer.formats.notebook import convert_notebook

        markdown, lines = convert_notebook(text)
        document = _read_as(path, markdown, "markdown", "jupyter")
    else:
        return _read_as(path, text, _MARKUPS.get(extension) or markup_of_text(text, site), site)
    document.lines = lines
    return document


def _read_as(path: str, text: str, markup: "Markup", site: str) -> "Document":
    from sourcebook_indexer.formats.anchors import style_for
    from sourcebook_indexer.formats.outline import outline

    return outline(path, text, markup, scan(markup, text), style_for(markup, text, site))


def rewrite(document: "Document", splices: "list[Splice]", site: str = "") -> "Document":
    """The page with its stubs filled. New rows have the line of the row that they replace or follow."""
    rows = document.text.split("\n")
    lines = list(map(document.line, range(len(rows))))
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        rows[start:end], lines[start:end] = new, [lines[max(min(start, end - 1), 0)]] * len(new)
    filled = _read_as(document.path, "\n".join(rows), document.markup, site)
    filled.id, filled.category, filled.lines = document.id, document.category, lines
    filled.title, filled.unfilled = filled.title or document.title, document.unfilled or document
    return filled


def sections_as_markdown(document: "Document") -> list[str]:
    """Each section's body as CommonMark with GitHub's tables and alerts, and no raw HTML."""
    from sourcebook_indexer.formats.asciidoc.inline import AsciidocInline
    from sourcebook_indexer.formats.markdown.inline import MarkdownInline
    from sourcebook_indexer.formats.plain import PlainInline
    from sourcebook_indexer.formats.rendition import Rendition
    from sourcebook_indexer.formats.rst.inline import RstInline

    inlines: dict[str, type[Inline]] = {"rst": RstInline, "asciidoc": AsciidocInline, "plain": PlainInline}
    rendition = Rendition(inlines.get(document.markup, MarkdownInline)(document.declarations))
    return list(map(rendition.body, document.sections))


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
        from sourcebook_indexer.formats.rst.directives import scan_rst

        return scan_rst(text)
    if markup == "asciidoc":
        from sourcebook_indexer.formats.asciidoc.scanner import scan_asciidoc

        return scan_asciidoc(text)
    from sourcebook_indexer.formats.plain import scan_plain

    return scan_plain(text)


def _extension(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    return next((each for each in DOCUMENT_EXTENSIONS if name.endswith(each) and name != each), "")
