"""Fills the pages that leave their content to autodoc or mkdocstrings."""

from itertools import accumulate

from msgspec.structs import replace

from sourcebook_indexer.apidocs import autodoc, mkdocstrings
from sourcebook_indexer.apidocs.docstrings import Row
from sourcebook_indexer.apidocs.namespace import Namespace
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.readers import read_document


def fill_stubs(page: Document, namespace: Namespace, shown: set[int]) -> Document:
    """Writes each stub out in the page's own markup and reads the page again. Adds to what is `shown`."""
    has_autodoc = page.markup in ("rst", "markdown") and ".. auto" in page.text
    has_mkdocstrings = page.markup == "markdown" and "::: " in page.text
    # A page with `lines` was converted from a notebook or from HTML, and cannot be read again.
    if page.kind != "page" or page.lines or not (has_autodoc or has_mkdocstrings):
        return page
    rows = [Row(text, line) for line, text in enumerate(page.text.split("\n"), 1)]
    if has_autodoc:
        rows = autodoc.expand(rows, namespace, shown, in_markdown=page.markup == "markdown")
    # Once its stubs are gone, nothing else may show that the page's anchors are MkDocs's.
    dialect = ""
    if has_mkdocstrings and (expanded := mkdocstrings.expand(rows, namespace, shown)) != rows:
        rows, dialect = expanded, "mkdocs"
    if (text := "\n".join(row.text for row in rows)) == page.text:
        return page
    lines = list(accumulate((row.line for row in rows), max))
    return replace(read_document(page.path, text, dialect), id=page.id, category=page.category, lines=lines)
