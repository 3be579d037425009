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
    ".txt": "plain",
}
DOCUMENT_EXTENSIONS = (*_MARKUPS, ".html", ".htm", ".ipynb")

_SPHINX_MARKUP = (
    r"(?m)^\.\. (?:[\w:-]{1,40}::|_.{1,100}:$)|:(?:ref|doc|class|func|meth|mod):`|::\n\n  |\s``\w"
)


def strip_extension(path: str) -> str:
    return path[: len(path) - len(_extension(path))]


def read_document(path: str, text: str, site: str = "") -> "Document":
    """`site` is what `anchors.guess_site` made of the whole project; else the page speaks for itself."""
    from sourcebook_indexer.formats.anchors import style_for
    from sourcebook_indexer.formats.document import has_only_carriage_returns, on_first_line
    from sourcebook_indexer.formats.outline import outline

    if has_only_carriage_returns(text):
        return on_first_line(read_document(path, text.replace("\r", "\n"), site))
    extension = _extension(path)
    if extension in (".html", ".htm"):
        from sourcebook_indexer.formats.html.reader import read_html

        return read_html(path, text)
    if extension == ".ipynb":
        from sourcebook_indexer.formats.notebook import read_notebook

        return read_notebook(path, text)
    markup = _MARKUPS.get(extension, "plain")
    if markup == "plain" and re.search(_SPHINX_MARKUP, text):
        markup = "rst"
    return outline(path, text, markup, scan(markup, text), style_for(markup, text, site))


def scan(markup: "Markup", text: str) -> "Page":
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
