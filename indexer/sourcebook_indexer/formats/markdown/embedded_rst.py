"""The fences of MyST that hold reStructuredText, or one of its directives."""

import re
import textwrap

from sourcebook_indexer.formats.blocks import Block, Caption, Close, Heading, Item, Paragraph, Table
from sourcebook_indexer.formats.rst.scanner import scan_rst

# Their bodies are not Markdown, so they read alike in both markups.
_DIRECTIVE = re.compile(
    r"\{(autosummary|contents|image|include|index|literalinclude|test(?:setup|cleanup)|toctree)\}(.*)"
)


def embedded_rst(info: str, content: str, row: int) -> list[Block] | None:
    """None for any other fence."""
    if info in ("{eval-rst}", "eval_rst"):
        return _blocks(content, row + 1)
    if directive := _DIRECTIVE.match(info):
        return _blocks(f".. {directive[1]}:: {directive[2]}\n{textwrap.indent(content, '   ')}", row)
    return None


def _blocks(text: str, first_row: int) -> list[Block]:
    """With Markdown for their inline markup."""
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
