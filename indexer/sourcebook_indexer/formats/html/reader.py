"""Reads a page's article into Markdown whose rows know their lines in the HTML file."""

from itertools import accumulate

from sourcebook_indexer.formats.anchors import GITHUB
from sourcebook_indexer.formats.blocks import Close, Heading, Page
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.html.article import article, metadata
from sourcebook_indexer.formats.html.scanner import scan_article
from sourcebook_indexer.formats.html.tree import parse_html
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.outline import outline
from sourcebook_indexer.formats.rendition import Rendition


def read_html(path: str, text: str) -> Document:
    root = parse_html(text)
    head = metadata(root)
    page = Page(scan_article(article(root, head.title)), MarkdownInline({}, set()), head)
    if _opens_with_its_title(page):
        # `<title>` adds the site's name on every page.
        head.title = ""
    rendition = Rendition(page.inline)
    for block in page.blocks:
        row = rendition.add(block)
        if not isinstance(block, Close):
            block.row = row
    document = outline(path, "\n".join(rendition.lines), "markdown", page, GITHUB)
    # Rows within a block are estimates, and give way to the exact start of the next.
    rows = accumulate(reversed(rendition.source_rows or [0]), min, initial=text.count("\n"))
    document.lines = [row + 1 for row in rows][:0:-1]
    return document


def _opens_with_its_title(page: Page) -> bool:
    """Some pages give each of their chapters an `<h1>`, and none to the whole."""
    headings = [block for block in page.blocks if isinstance(block, Heading) and block.text]
    if not headings:
        return False
    is_only_top = headings[0].level == 1 and all(heading.level > 1 for heading in headings[1:])
    return is_only_top or page.inline.plain(headings[0].text) in page.metadata.title
