"""Reads an HTML page's article and its title. It stands above `html` and `markdown`, since it needs both."""

from sourcebook_indexer.formats.blocks import Heading, Page
from sourcebook_indexer.formats.html.article import article, metadata
from sourcebook_indexer.formats.html.scanner import scan_article
from sourcebook_indexer.formats.html.tree import parse_html
from sourcebook_indexer.formats.markdown.inline import MarkdownInline


def scan_html(text: str) -> Page:
    root = parse_html(text)
    head = metadata(root)
    page = Page(scan_article(article(root, head.title)), MarkdownInline(), head)
    if _opens_with_its_title(page):
        # `<title>` adds the site's name on every page.
        head.title = ""
    return page


def _opens_with_its_title(page: Page) -> bool:
    """Some pages give each of their chapters an `<h1>`, and none to the whole."""
    headings = [block for block in page.blocks if isinstance(block, Heading) and block.text]
    if not headings:
        return False
    is_only_top = headings[0].level == 1 and all(heading.level > 1 for heading in headings[1:])
    return is_only_top or page.inline.plain(headings[0].text) in page.metadata.title
