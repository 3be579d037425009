"""Scans a `.proto` file, with a section for each message, enum, service and method, under its comment."""

import re
import textwrap

from sourcebook_indexer.formats.blocks import Block, Code, Heading, Metadata, Page, Paragraph
from sourcebook_indexer.formats.commonmark import code_span, escape, one_paragraph
from sourcebook_indexer.formats.markdown.inline import MarkdownInline

_DECLARATION = re.compile(r"(\s*+)(?:(?:message|enum|service)\s++(\w++)\s*+(?:\{|$)|rpc\s++(\w++)\s*+\()")
_COMMENT = re.compile(r"\s*+(?://++|/\*++|\*++/?)(.*)")
_PACKAGE = re.compile(r"package\s++[\w.]++")


def scan_protobuf(text: str) -> Page:
    lines = text.split("\n")
    blocks: list[Block] = []
    # What stands above the package is a licence.
    start = next((row for row, line in enumerate(lines) if _PACKAGE.match(line)), 0)

    def add_code(end: int) -> None:
        if code := textwrap.dedent("\n".join(lines[start:end])).strip("\n"):
            blocks.append(Code(start, code, "protobuf"))

    for row, line in enumerate(lines):
        if found := _DECLARATION.match(line):
            top, comment, start = row, [], min(start, row)
            while top > start and (above := _COMMENT.match(lines[top - 1])):
                top -= 1
                comment.append(above[1].removesuffix("*/").strip())
            add_code(top)
            name, start = found[2] or found[3], row
            blocks.append(Heading(top, 3 if found[1] else 2, code_span(name), name))
            paragraphs = "\n".join(reversed(comment)).split("\n\n")
            blocks += [Paragraph(top, one_paragraph(escape(each))) for each in paragraphs if each.strip()]
    add_code(len(lines))
    return Page(blocks, MarkdownInline(), Metadata())
