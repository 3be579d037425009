"""Writes blocks as CommonMark with GitHub's tables and alerts."""

import re
from itertools import accumulate

from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    Block,
    Caption,
    Close,
    Code,
    Description,
    Heading,
    Include,
    Inline,
    Item,
    Leaf,
    Ornament,
    Page,
    Paragraph,
    Quote,
    Scope,
    Table,
)
from sourcebook_indexer.formats.commonmark import code_span, emphasised, fenced, inclusion
from sourcebook_indexer.formats.document import Section


class Rendition:
    def __init__(self, inline: Inline) -> None:
        self.lines: list[str] = []
        self.source_rows: list[int] = []
        """For each line, about where it came from; exact for the first line of a block."""
        self._inline = inline
        self._margins: list[str] = []
        self._unwritten_markers: dict[int, str] = {}
        self._margins_in_use = 0
        self._item_depth = 0
        """The depth of the item whose first paragraph was the last thing written, if it was."""
        self._joins_next = False

    def add(self, block: Block) -> int:
        """Writes a block, and returns the index of its first line."""
        if isinstance(block, Close):
            self._margins.pop()
            self._unwritten_markers.pop(len(self._margins), None)
            self._margins_in_use = min(self._margins_in_use, len(self._margins))
            self._joins_next = False
        elif isinstance(block, Item):
            self._open_item(block)
        elif isinstance(block, Quote):
            self._open_quote(block)
        elif isinstance(block, Scope):
            self._inline.scope = block
        elif isinstance(block, Leaf):
            first = self._write(self._spell(block), block)
            if isinstance(block, Description):
                self._margins.append("")
            return first
        return len(self.lines)

    def body(self, section: Section) -> str:
        """The next section, without its heading. Open lists end with it; open quotes go on."""
        for block in section.blocks:
            if not (isinstance(block, Heading | Description) and block.row == section.row):
                self.add(block)
            elif isinstance(block, Description):
                self._write("\\\n".join(map(code_span, block.signatures[1:])), block)
                self._margins.append("")
        text = "\n".join(self.lines)
        self.lines, self.source_rows = [], []
        self._margins = [margin if margin.strip() else "" for margin in self._margins]
        self._unwritten_markers.clear()
        return text

    def _open_item(self, item: Item) -> None:
        is_sibling = len(self._margins) < self._item_depth
        self._joins_next = is_sibling or (self._item_depth > 0 and item.marker in ("-", "1."))
        self._unwritten_markers[len(self._margins)] = f"{item.marker} "
        self._margins.append(" " * (len(item.marker) + 1))

    def _open_quote(self, quote: Quote) -> None:
        self._margins.append("> ")
        self._joins_next = self._joins_next and bool(self._unwritten_markers)
        if alert := ADMONITIONS.get(quote.admonition):
            self._write(f"[!{alert}]", quote)
            self._joins_next = True

    def _spell(self, block: Leaf) -> str:
        match block:
            case Paragraph():
                return self._inline.markdown(block.text).strip()
            case Code():
                return fenced(block.text, block.language) if block.text.strip() else ""
            case Caption():
                caption = self._one_line(block.text)
                return caption if "**" in caption else emphasised(caption, "**")
            case Heading():
                heading = self._one_line(block.text)
                return heading and f"{'#' * min(block.level, 6)} {heading}"
            case Description():
                return "\n\n".join(f"#### {code_span(signature)}" for signature in block.signatures)
            case Table():
                return self._table(block)
            case Ornament():
                return block.markdown
            case Include():
                return inclusion(block.target)

    def _one_line(self, text: str) -> str:
        return " ".join(self._inline.markdown(text).replace("\\\n", " ").split())

    def _table(self, table: Table) -> str:
        rows = [[re.sub(r"\\?\|", r"\\|", self._one_line(cell)) for cell in row] for row in table.cells]
        width = max(map(len, rows), default=0)
        header = rows.pop(0) if table.has_header and rows else []
        rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows) if width else ""

    def _write(self, markdown: str, block: Leaf | Quote) -> int:
        if not markdown:
            return len(self.lines)
        if self.lines and not self._joins_next:
            self.lines.append("".join(self._margins[: self._margins_in_use]).rstrip())
            self.source_rows.append(min(self.source_rows[-1], block.row))
        first, *rest = markdown.split("\n")
        markers, margin = self._unwritten_markers, "".join(self._margins)
        start = len(self.lines)
        self.lines.append(
            "".join(markers.get(depth, each) for depth, each in enumerate(self._margins)) + first
        )
        self.lines += [margin + line if line else margin.rstrip() for line in rest]
        self.source_rows += _source_rows(block, len(rest) + 1)
        opens_item = len(self._margins) - 1 in markers and isinstance(block, Paragraph)
        self._item_depth = len(self._margins) if opens_item else 0
        self._margins_in_use = len(self._margins)
        self._joins_next = False
        markers.clear()
        return start


def convert(page: Page, text: str) -> tuple[str, list[int]]:
    """Markdown for a file that is not fit to read, and each row's line. Blocks then count in those rows."""
    rendition = Rendition(page.inline)
    for block in page.blocks:
        row = rendition.add(block)
        if not isinstance(block, Close):
            block.row = row
        if isinstance(block, Table):
            block.rows = []
    return "\n".join(rendition.lines), _lines(rendition.source_rows or [0], text.count("\n"))


def _lines(source_rows: list[int], last_row: int) -> list[int]:
    """Rows within a block are estimates, so none may be later than the exact start of the next."""
    backwards = accumulate((min(row, last_row) for row in reversed(source_rows)), min)
    return [row + 1 for row in backwards][::-1]


def _source_rows(block: Leaf | Quote, count: int) -> list[int]:
    if isinstance(block, Code):
        return [block.row, *range(block.row, block.row + count - 2), block.row + count - 3]
    # A table's lines end with those of its rows.
    rows = (block.rows if isinstance(block, Table) else []) or [block.row]
    return (rows[:1] * count + rows)[-count:]
