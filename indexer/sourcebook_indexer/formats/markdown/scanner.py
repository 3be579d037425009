"""Turns markdown-it's block tokens into blocks."""

import re

from markdown_it import MarkdownIt

from sourcebook_indexer.formats.blocks import Block, Code, Heading, Page, Paragraph
from sourcebook_indexer.formats.document import Link
from sourcebook_indexer.formats.front_matter import read_front_matter

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")


class _Inline:
    def __init__(self) -> None:
        self.links: list[Link] = []

    def plain(self, text: str) -> str:
        return re.sub(r"\]\([^()]*\)|[`*\[\]]", "", text)

    def markdown(self, text: str) -> str:
        return text


def scan_markdown(text: str) -> Page:
    metadata, start = read_front_matter(text)
    first_row = text.count("\n", 0, start)
    blocks: list[Block] = []
    tokens = _PARSER.parse("\n" * first_row + text[start:].replace("\r", " "))
    for before, token in zip([None, *tokens], tokens, strict=False):
        row = token.map[0] if token.map else 0
        if before and before.type == "heading_open":
            blocks.append(Heading(row, int(before.tag[1]), token.content))
        elif token.type == "inline":
            blocks.append(Paragraph(row, token.content))
        elif token.type in ("fence", "code_block"):
            blocks.append(Code(row, token.content))
    return Page(blocks, _Inline(), metadata, first_row)
