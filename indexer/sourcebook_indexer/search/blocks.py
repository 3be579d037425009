"""Cuts a section's rows into the blocks that passages are made of. No row is lost or changed."""

import re

from sourcebook_indexer.formats.document import Markup, Section

TEXT, CODE, MARKUP = "t", "c", "m"
"""A paragraph; an example; what no snippet shows."""

_FENCE = re.compile(r"[ \t>]*(`{3,}+(?!.*`)|~{3,})")
_ASCIIDOC_FENCE = re.compile(r"(-{4,}|\.{4,})\s*$")
_RST_CODE = re.compile(r"\s*\.\. +(?:code|code-block|sourcecode|doctest|testcode|parsed-literal)::")
_RULE = re.compile(r"\s*([^\w\s])\1+\s*$")
_NOT_PROSE = re.compile(
    r"""\s*+(?:
        \.\.\ +(?:_|(?:index|toctree|highlight|contents|include|image|figure|raw|only|tabularcolumns
            |(?:current)?module|\w+author)::|[^:]*$|SPDX)
        | [-=*_]{3,}\s*\Z | <!-- | \{/\* | (?:import|export)\ .*(?:['"];?|\{)\s*$ | \[[^\]]+\]:\ +\S+\s*$
        | (?:(?:</?\w[^<>]*>|\{\{[<%][^{}]*\}\}|&nbsp;|:::+\w*|\[?!\[[^\]]*\]\S*)\s*)++\Z
    )""",
    re.VERBOSE,
)


def split_blocks(rows: list[str], section: Section, heading_at: int, markup: Markup) -> tuple[list[str], str]:
    """The blocks, each with the blank rows that follow it, and a letter for each."""
    blocks, kinds = [], ""
    start, end = 0, min(_heading_end(rows, section, heading_at, markup), len(rows))
    kind = MARKUP
    while start < len(rows):
        while end < len(rows) and not rows[end].strip():
            end += 1
        if end > start:
            blocks.append("\n".join(rows[start:end]))
            is_noise = kind == TEXT and _NOT_PROSE.match(blocks[-1][:2000])
            kinds += MARKUP if is_noise else kind
        if (start := end) < len(rows):
            end, kind = _next_block(rows, start, markup, blocks[-1] if blocks else "")
    return blocks, kinds


def _is_directive(block: str) -> bool:
    return block.lstrip().startswith(".. ")


def _heading_end(rows: list[str], section: Section, start: int, markup: Markup) -> int:
    """The row after the heading, which a hit shows apart from its snippet."""
    if not section.heading or markup == "yaml":
        return start
    for row in range(start, min(start + 6, len(rows))):
        if rows[row].lstrip().startswith(("#", "=")) and not _RULE.match(rows[row]):
            return row + 1
        if row > start and _RULE.match(rows[row]) and rows[row - 1].strip():
            return row + 1
        if markup != "rst" and row > start:
            break
        if _is_directive(rows[row]) and "::" in rows[row]:
            break
    return start


def _next_block(rows: list[str], start: int, markup: Markup, previous: str) -> tuple[int, str]:
    fence = _ASCIIDOC_FENCE if markup == "asciidoc" else _FENCE
    if markup == "rst":
        return _next_rst_block(rows, start, previous)
    if opened := fence.match(rows[start]):
        closing = (
            row for row in range(start + 1, len(rows)) if rows[row].lstrip(" \t>").startswith(opened[1])
        )
        return next(closing, len(rows) - 1) + 1, CODE
    end = start + 1
    while end < len(rows) and rows[end].strip() and not fence.match(rows[end]):
        end += 1
    return end, TEXT


def _next_rst_block(rows: list[str], start: int, previous: str) -> tuple[int, str]:
    first = rows[start]
    if _RST_CODE.match(first):
        return _indented_end(rows, start + 1, _indent(first) + 1), CODE
    introduction = previous.rstrip().rpartition("\n")[2]
    if (
        introduction.endswith("::")
        and not _is_directive(introduction)
        and _indent(first) > _indent(introduction)
    ):
        return _indented_end(rows, start + 1, _indent(introduction) + 1), CODE
    end = start + 1
    while end < len(rows) and rows[end].strip():
        end += 1
    return end, CODE if first.lstrip().startswith(">>>") else TEXT


def _indented_end(rows: list[str], row: int, indent: int) -> int:
    while row < len(rows) and not rows[row][:indent].strip():
        row += 1
    return row


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())
