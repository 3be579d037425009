"""Reads the cells of reStructuredText's drawn tables, and of its list and CSV tables."""

import csv
import re
import unicodedata
from bisect import bisect_left

from sourcebook_indexer.formats.blocks import (
    Block,
    Caption,
    Close,
    Code,
    Description,
    Heading,
    Item,
    Paragraph,
    Quote,
    Table,
)

GRID_BORDER = re.compile(r"\+[-=][-=+]*\+$")
SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++$")

_WIDE_FILLER = "\0"
_DIRECTIVE_IN_CELL = re.compile(r"^\.\. [\w:-]{1,40}:: (\S+)")
_RULE = re.compile(r"[-=+| ]*+$")


def grid_table(row: int, drawing: str) -> Table:
    lines = _in_columns(drawing)
    borders = sorted(
        {column for line in lines if GRID_BORDER.match(line) for column in _columns(r"\+", line)}
    )
    rows: list[dict[int, list[str]]] = [{}]
    for line in lines:
        if line.startswith("+") and _RULE.match(line):
            rows.append({})
            continue
        cuts = [column for column in borders[: bisect_left(borders, len(line))] if line[column] in "|+"]
        for start, end in zip([-1, *cuts], [*cuts, len(line)], strict=True):
            if end > start + 1:
                piece = line[start + 1 : end]
                rows[-1].setdefault(start, []).append("" if re.fullmatch("[-=]{3,}", piece) else piece)
    cells = [[_joined(cell) for _, cell in sorted(cells.items())] for cells in rows if cells]
    return Table(row, cells, has_header=any(line.startswith("+=") for line in lines))


def simple_table(row: int, drawing: str) -> Table:
    lines = _in_columns(drawing)
    starts = _columns("=+", lines[0])
    rows: list[list[list[str]]] = []
    for line in lines:
        if not line.strip("=- "):
            continue
        # A cell that spans columns has no gap where the next column would start.
        cuts = [0, *(start for start in starts[1 : bisect_left(starts, len(line))] if line[start - 1] == " ")]
        pieces = [line[start:end] for start, end in zip(cuts, [*cuts[1:], len(line)], strict=True)]
        if pieces[0].strip() or not rows:
            rows.append([])
        rows[-1] += [[] for _ in pieces[len(rows[-1]) :]]
        for cell, piece in zip(rows[-1], pieces, strict=False):
            cell.append(piece)
    borders = sum(bool(SIMPLE_BORDER.match(line)) for line in lines)
    return Table(
        row, [[_joined(cell) for cell in cells] for cells in rows], borders > 2, end=row + len(lines)
    )


def list_table(row: int, end: int, blocks: list[Block], has_header: bool) -> Table:
    """From the blocks of a list of lists."""
    rows: list[list[list[str]]] = [[[]]]
    depth = 0
    for block in blocks:
        if isinstance(block, Item | Quote | Description):
            depth += 1
            if depth == 1:
                rows.append([[]])
            elif depth == 2:
                rows[-1].append([])
        depth -= isinstance(block, Close)
        rows[-1][-1] += _words(block)
    cells = [[" ".join(cell) for cell in (cells if cells[0] else cells[1:])] for cells in rows]
    return Table(row, [each for each in cells if each], has_header, end=end)


def csv_table(row: int, end: int, header: str, body: str, has_header: bool) -> Table:
    lines = f"{header}\n{body}".split("\n")
    try:
        cells = [
            cells for cells in csv.reader((f"{line}\n" for line in lines), skipinitialspace=True) if cells
        ]
    except csv.Error:
        cells = [[line] for line in lines]
    return Table(row, cells, has_header or bool(header), end=end)


def _words(block: Block) -> list[str]:
    if isinstance(block, Paragraph | Caption | Heading):
        return [re.sub(r":[cr]span:`\d+`", "", block.text)]
    if isinstance(block, Code):
        return [f"``{block.text}``"]
    if isinstance(block, Table):
        return [cell for cells in block.cells for cell in cells]
    return block.signatures if isinstance(block, Description) else []


def _columns(pattern: str, line: str) -> list[int]:
    return [found.start() for found in re.finditer(pattern, line)]


def _in_columns(drawing: str) -> list[str]:
    """Lines in which each character is one column wide."""
    if not drawing.isascii():
        drawing = "".join(
            each + _WIDE_FILLER * (unicodedata.east_asian_width(each) in "WF") for each in drawing
        )
    return drawing.split("\n")


def _joined(pieces: list[str]) -> str:
    cell = " ".join(" ".join(pieces).replace(_WIDE_FILLER, "").split())
    return _DIRECTIVE_IN_CELL.sub(r"``\1``", cell)
