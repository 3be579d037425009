"""Reads a Jupyter notebook's cells, without their outputs, into Markdown."""

import json
import json.decoder
import json.scanner
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from sourcebook_indexer.formats.commonmark import backticks, escape, language_name

_EMBEDDED_FILE = re.compile(r"data:[\w/+.-]{1,80};base64,[A-Za-z0-9+/=]++")
_FENCE = re.compile(r" {0,3}(`{3,}+|~{3,}+)([^`]*)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class _Located(str):
    line: int


class _LocatingDecoder(json.JSONDecoder):
    """Gives every string value the line that it stands on."""

    def __init__(self) -> None:
        super().__init__(strict=False)
        self._line, self._counted = 1, 0
        self.parse_string = self._parse_string
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]

    def _parse_string(self, source: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = json.decoder.scanstring(source, start, strict)  # type: ignore[attr-defined]
        self._line += source.count("\n", self._counted, start)
        self._counted = start
        located = _Located(_LONE_SURROGATE.sub("\ufffd", value))
        located.line = self._line
        return located, end


def convert_notebook(text: str) -> tuple[str, list[int]]:
    """The Markdown, and the line of each of its rows."""
    try:
        rows = _rows(_LocatingDecoder().decode(text))
    except (ValueError, RecursionError) as error:
        rows = [(getattr(error, "lineno", 1), escape(f"This notebook is not valid JSON: {error}."))]
    return "\n".join(row for _, row in rows), list(accumulate((line for line, _ in rows), max)) or [1]


def _rows(notebook: object) -> list[tuple[int, str]]:
    """Each row of the Markdown, with its line in the file."""
    metadata = _field(notebook, "metadata", dict)
    language = _field(_field(metadata, "language_info", dict), "name", str)
    language = language or _field(_field(metadata, "kernelspec", dict), "language", str)
    # Before version 4 of the format, cells stood in worksheets.
    sheets = _field(notebook, "worksheets", list) or [notebook]
    rows: list[tuple[int, str]] = []
    for cell in (cell for sheet in sheets for cell in _field(sheet, "cells", list)):
        if cell_rows := _cell_rows(cell, language_name(language)):
            rows += [(rows[-1][0], ""), *cell_rows] if rows else cell_rows
    return rows


def _cell_rows(cell: object, language: str) -> list[tuple[int, str]]:
    source = _field(cell, "source", list | str) or _field(cell, "input", list | str)
    rows: list[tuple[int, str]] = []
    for piece in source if isinstance(source, list) else [source]:
        if isinstance(piece, _Located) and piece:
            first, *rest = _EMBEDDED_FILE.sub("data:", piece).replace("\r\n", "\n").split("\n")
            unfinished = rows.pop()[1] if rows else ""
            rows += [(piece.line, row) for row in (unfinished + first, *rest)]
    while rows and not rows[-1][1].strip():
        rows.pop()
    kind = _field(cell, "cell_type", str)
    if rows and kind == "code":
        fence = backticks("\n".join(row for _, row in rows), 3)
        return [(rows[0][0], fence + language), *rows, (rows[-1][0], fence)]
    if rows and kind == "heading":
        return [(rows[0][0], f"{'#' * min(_field(cell, 'level', int) or 1, 6)} {rows[0][1]}"), *rows[1:]]
    return rows + [(rows[-1][0], fence) for fence in _unclosed_fence(row for _, row in rows)]


def _unclosed_fence(rows: Iterable[str]) -> list[str]:
    """A fence that is left open ends with its cell."""
    opened: list[str] = []
    for fence in filter(None, map(_FENCE.fullmatch, rows)):
        if not opened:
            opened = [fence[1]]
        elif fence[1].startswith(opened[0]) and not fence[2].strip():
            opened = []
    return opened


def _field(holder: object, key: str, kind: Any) -> Any:
    """The value if it has the expected type, and else something empty."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else ""
