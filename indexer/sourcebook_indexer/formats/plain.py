"""Scans plain text, where an underlined line is a heading."""

import re

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import Block, Heading, Inline, Metadata, Page, Paragraph

_UNDERLINE = re.compile(r"([=~*^#+-])\1{2,}+")
_LAID_OUT = re.compile(r"^[ \t]|\S(?:   |\t)|^(?:[-*+]|\d+[.)]) ", re.M)


class PlainInline(Inline):
    def plain(self, text: str) -> str:
        return text

    def markdown(self, text: str) -> str:
        if _LAID_OUT.search(text):
            return commonmark.fenced(text, "text")
        return commonmark.one_paragraph(commonmark.escape(text))


def scan_plain(text: str) -> Page:
    lines = [line.rstrip() for line in text.split("\n")]
    rules = [bool(_UNDERLINE.fullmatch(line.lstrip())) for line in lines]
    blocks: list[Block] = []
    levels: dict[str, int] = {}
    start = 0
    for row, line in enumerate([*lines, ""]):
        if line and not rules[row]:
            continue
        if line and row == start + 1 and 2 * len(line) >= len(lines[start]):
            level = levels.setdefault(line[-1], len(levels) + 1)
            blocks.append(Heading(start, level, lines[start].strip()))
        elif row > start:
            blocks.append(Paragraph(start, "\n".join(lines[start:row])))
        start = row + 1
    return Page(blocks, PlainInline(), Metadata())
