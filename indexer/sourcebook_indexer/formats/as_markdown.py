"""Writes a document of any markup as Markdown, for the Help page."""

from sourcebook_indexer.formats.asciidoc.inline import AsciidocInline
from sourcebook_indexer.formats.blocks import Inline
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.plain import PlainInline
from sourcebook_indexer.formats.rendition import Rendition
from sourcebook_indexer.formats.rst.inline import RstInline


def sections_as_markdown(document: Document) -> list[str]:
    """Each section's body as CommonMark with GitHub's tables and alerts, and no raw HTML."""
    inlines: dict[str, type[Inline]] = {"rst": RstInline, "asciidoc": AsciidocInline, "plain": PlainInline}
    rendition = Rendition(inlines.get(document.markup, MarkdownInline)(document.declarations))
    return list(map(rendition.body, document.sections))
