"""The reStructuredText in MyST's `{eval-rst}` fences, where such pages describe their API."""

from sourcebook_indexer.formats.blocks import Block, Caption, Close, Heading, Item, Paragraph, Table
from sourcebook_indexer.formats.rst.scanner import scan_rst


def embedded_rst(text: str, first_row: int) -> list[Block]:
    """Its blocks, with Markdown for their inline markup."""
    page = scan_rst(text)
    markdown = page.inline.markdown
    for block in page.blocks:
        if isinstance(block, Paragraph | Caption | Heading):
            block.text = markdown(block.text)
        elif isinstance(block, Table):
            block.cells = [list(map(markdown, cells)) for cells in block.cells]
        elif isinstance(block, Item):
            block.term = markdown(block.term)
        if not isinstance(block, Close):
            block.row += first_row
    return page.blocks
