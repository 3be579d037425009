"""Finds the comment that belongs to a definition, in the lines around it. Rows count from 0."""

import re
from textwrap import dedent

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.model import Symbol

Comment = tuple[str, int]
"""Its text, and the line on which that starts."""

NO_COMMENT: Comment = ("", 0)
MAX_BLOCK_ROWS = 3000
FOR_TOOLS = lazy_regex(
    rb"(?://|#|/\*)(?:go:|pragma |export |line |!| ?(?:nolint|NOLINT|eslint|@ts-|[@#]__|prettier-|biome-|"
    rb"istanbul |clang-format|#(?:end)?region\b|"
    rb"rubocop:|frozen_string_literal|phpcs:|SPDX-|[=*/#-]{6}[ */]*$))"
)
TRAILING = lazy_regex(rb"[ \t,;]*(?:(?://|#)[/!<]*(.*)|/\*[*!<]*(.*))")
MARGIN = lazy_regex(r"^[ \t]*\*+(?![^\s@])", re.MULTILINE)
OPENING = lazy_regex(rb"/\*+!?")
DEPRECATION = lazy_regex(r"(?m)(?:^|\s)[@\\]deprecated\b|^(?:\.\. deprecated::|Deprecated[:.]|DEPRECATED)")


def attach(symbol: Symbol, comment: Comment) -> None:
    symbol.doc, symbol.doc_line = comment
    if ("eprecated" in symbol.doc or "EPRECATED" in symbol.doc) and DEPRECATION.search(symbol.doc):
        symbol.deprecated = True


def above(lines: list[bytes], row: int, marker: bytes) -> Comment:
    """The comment that ends just above `row`: a block, or the lines that start with `marker`."""
    nearest = lines[row - 1] or lines[row - 2] if row > 1 else marker
    if marker[0] not in nearest and b"#" not in nearest:
        return NO_COMMENT
    while row and FOR_TOOLS.match(lines[row - 1].lstrip()):
        row -= 1
    last = lines[row - 1].strip() if row else b""
    if last.startswith(marker):
        # Where three slashes mark documentation, a plain comment above them is something else.
        return _line_comments(lines, row, b"///" if last.startswith(b"///") else marker)
    if last.endswith(b"*/"):
        return _block(lines, row)
    if not last and row > 1 and lines[row - 2].endswith(b"*/"):
        return _block(lines, row - 1, parted=True)
    return NO_COMMENT


def after(lines: list[bytes], row: int, column: int) -> Comment:
    """The comment that follows a column, with nothing but punctuation between."""
    if not (found := TRAILING.match(lines[row], column)) or FOR_TOOLS.search(found[0]):
        return NO_COMMENT
    if found[1] is not None:
        return cleaned(found[1].decode(errors="replace"), row)
    last = row
    while b"*/" not in lines[last] and last + 1 < min(len(lines), row + MAX_BLOCK_ROWS):
        last += 1
    return _inside_block(b"\n".join([found[2], *lines[row + 1 : last + 1]]).partition(b"*/")[0], row)


def starting_at(lines: list[bytes], row: int) -> Comment:
    """The block that opens on `row`."""
    return after(lines, row, 0)


def cleaned(text: str, row: int) -> Comment:
    """Dedented, without the blank rows at its ends."""
    if not (stripped := text.strip()):
        return NO_COMMENT
    if "\n" not in stripped:
        return stripped, row + 1 + text.count("\n", 0, text.index(stripped))
    return dedent(text).strip(), row + 1 + text.count("\n", 0, len(text) - len(text.lstrip()))


def _line_comments(lines: list[bytes], row: int, marker: bytes) -> Comment:
    rows = []
    while row and (line := lines[row - 1].lstrip()).startswith(marker) and not line.startswith(b"#!"):
        rows.append(b"" if FOR_TOOLS.match(line) else line.lstrip(marker))
        row -= 1
    text = b"\n".join(reversed(rows)).decode(errors="replace")
    return NO_COMMENT if text.startswith("<") and not text[1:2].isalpha() else cleaned(text, row)


def _block(lines: list[bytes], end: int, parted: bool = False) -> Comment:
    """Only a documentation block may be `parted` from its definition by a blank line, and no file header."""
    for row in range(end - 1, max(end - MAX_BLOCK_ROWS, -1), -1):
        line = lines[row].lstrip()
        # Kotlin's and Rust's comments nest, so an example in one may have comments of its own.
        if row < end - 1 and b"*/" in line and not (line.startswith(b"* ") and b"/*" in line):
            break
        if opening := OPENING.match(line):
            text = b"\n".join([line[opening.end() :], *lines[row + 1 : end]])
            is_alone = lines[end - 1].count(b"*/") == 1
            if not is_alone or text.startswith(b"<") or (parted and (opening[0] != b"/**" or not row)):
                break
            return _inside_block(text.rpartition(b"*/")[0], row)
        if row == end - 1 and b"/*" in line:
            break
    return NO_COMMENT


def _inside_block(text: bytes, row: int) -> Comment:
    first, newline, rest = text.rstrip(b"*").decode(errors="replace").partition("\n")
    rest = MARGIN.sub("", rest)
    return cleaned(
        f"{first.lstrip()}\n{dedent(rest)}" if newline and first.strip() else first + newline + rest, row
    )
