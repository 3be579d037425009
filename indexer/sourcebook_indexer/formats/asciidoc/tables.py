"""Reads the cells of an AsciiDoc table."""

import re

from sourcebook_indexer.formats.blocks import Table

# A cell may open with its span, alignment and style, as in `2+^a|`.
_CELL = re.compile(r"(?:(?<!\S)(?:[\d.]{1,5}[+*])?(?:\.?[<^>]){0,2}[adehlms]?(?<!\s[a-z](?=\|\s))|(?<!\\))\|")
_COLUMNS = re.compile(r"""cols=["']?((?:[\d<^>.~%*a-z]{0,8}[,;] ?)*[\d<^>.~%*a-z]{1,8})(?![\w=])""")


def read_table(row: int, lines: list[str], separator: str, attributes: str) -> Table:
    has_header = "noheader" not in attributes and ("header" in attributes or lines[1:2] == [""])
    if separator != "|":
        return Table(row, [line.split(separator) for line in lines if line], has_header)
    before, *cells = (cell.strip().replace("\\|", "|") for cell in _CELL.split("\n".join(lines)))
    first_line = next(filter(None, lines), "")
    width = _declared_width(attributes) or len(_CELL.findall(first_line)) or 1
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    return Table(row, [[before], *rows] if before else rows, has_header)


def _declared_width(attributes: str) -> int:
    if not (declared := _COLUMNS.search(attributes[:500])):
        return 0
    columns = re.split("[,;]", declared[1])
    if len(columns) == 1 and columns[0].isdecimal():
        return int(columns[0])
    return sum(int(repeat[1]) if (repeat := re.match(r" ?(\d+)\*", column)) else 1 for column in columns)
