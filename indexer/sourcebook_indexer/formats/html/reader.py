"""Turns a page's article into Markdown whose rows know their lines in the HTML file."""

from itertools import accumulate

from sourcebook_indexer.formats.blocks import Close, Heading, Inline, Page, Table
from sourcebook_indexer.formats.html.article import article, metadata
from sourcebook_indexer.formats.html.scanner import scan_article
from sourcebook_indexer.formats.html.tree import parse_html
from sourcebook_indexer.formats.rendition import Rendition


def convert_html(text: str, inline: Inline) -> tuple[Page, str, list[int]]:
    """The blocks, the Markdown that their rows count in, and the line of each of those rows."""
    root = parse_html(text)
    head = metadata(root)
    page = Page(scan_article(article(root, head.title)), inline, head)
    if _opens_with_its_title(page):
        # `<title>` adds the site's name on every page.
        head.title = ""
    rendition = Rendition(inline)
    for block in page.blocks:
        row = rendition.add(block)
        if not isinstance(block, Close):
            block.row = row
        if isinstance(block, Table):
            block.rows = []
    return page, "\n".join(rendition.lines), _lines(rendition.source_rows or [0], text.count("\n"))


def _lines(source_rows: list[int], last_row: int) -> list[int]:
    """Rows within a block are estimates, so none may be later than the exact start of the next."""
    backwards = accumulate((min(row, last_row) for row in reversed(source_rows)), min)
    return [row + 1 for row in backwards][::-1]


def _opens_with_its_title(page: Page) -> bool:
    """Some pages give each of their chapters an `<h1>`, and none to the whole."""
    headings = [block for block in page.blocks if isinstance(block, Heading) and block.text]
    if not headings:
        return False
    is_only_top = headings[0].level == 1 and all(heading.level > 1 for heading in headings[1:])
    return is_only_top or page.inline.plain(headings[0].text) in page.metadata.title
