"""Picks the reader for a file. Readers are imported on use, so that this module stays light."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_indexer.formats.document import Document

_FORMATS = {
    ".rst.txt": "rst",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "mdx",
    ".rst": "rst",
    ".rest": "rst",
    ".adoc": "asciidoc",
    ".asciidoc": "asciidoc",
    ".html": "html",
    ".htm": "html",
    ".ipynb": "notebook",
    ".txt": "text",
}
DOCUMENT_EXTENSIONS = tuple(_FORMATS)


def strip_extension(path: str) -> str:
    return path[: len(path) - len(_extension(path))]


def read_document(path: str, text: str) -> "Document":
    from sourcebook_indexer.formats.anchors import GITHUB
    from sourcebook_indexer.formats.markdown.scanner import scan_markdown
    from sourcebook_indexer.formats.outline import outline

    return outline(path, text, "markdown", scan_markdown(text), GITHUB)


def _extension(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    return next((extension for extension in _FORMATS if name.endswith(extension) and name != extension), "")
