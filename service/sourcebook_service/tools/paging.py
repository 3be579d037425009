"""Cuts a long answer to fit a reply, so that following the notices yields everything once."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, TypeVar

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.tools.tool import Notice

Entry = TypeVar("Entry")

Offset = Annotated[int, msgspec.Meta(ge=1, description="First entry, from 1")]
LineOffset = Annotated[int, msgspec.Meta(ge=1, description="First line, from 1")]
Column = Annotated[int, msgspec.Meta(ge=1, description="Only to continue a cut line")]


class Line(msgspec.Struct, frozen=True, gc=False):
    number: int
    text: str


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def clip(text: str, room: int) -> str:
    """The longest start of `text` that fits `room` bytes."""
    return text[:room].encode()[:room].decode(errors="ignore")


def page_entries(
    entries: Sequence[Entry], noun: str, *, offset: int, limit: int, room: int, size: Callable[[Entry], int]
) -> tuple[list[Entry], Notice | None]:
    """Up to `limit` entries from `offset`; `size` gives the bytes of one as rendered, with its line end."""
    if offset > max(len(entries), 1):
        raise SourcebookError(f"offset {offset} is past the end: there are {len(entries)} {noun}.")
    page: list[Entry] = []
    for entry in entries[offset - 1 : offset - 1 + limit]:
        room -= size(entry)
        if room < 0 and page:
            break
        page.append(entry)
    last = offset - 1 + len(page)
    if last == len(entries):
        return page, None
    return page, Notice(f"Showing {noun} {offset}-{last} of {len(entries)}", {"offset": last + 1})


def page_lines(
    lines: Iterable[Line], *, last_line: int, column: int, limit: int, room: int, margin: int
) -> tuple[list[Line], Notice | None]:
    """The first of `lines` that fit, each taking `margin` bytes more than its text.

    The first starts at `column`, and is cut if it alone overflows the reply.
    """
    page: list[Line] = []
    for line in lines:
        text = line.text if page else line.text[column - 1 :]
        size = byte_length(text) + margin
        if page and (size > room or len(page) >= limit):
            summary = f"Showing lines {page[0].number}-{line.number - 1} of {last_line}"
            return page, Notice(summary, {"offset": line.number})
        if size > room:
            text = clip(text, room - margin)
            end = column + len(text)
            summary = f"Showing characters {column}-{end - 1} of {len(line.text)} in line {line.number}"
            return [Line(line.number, text)], Notice(summary, {"offset": line.number, "column": end})
        room -= size
        page.append(Line(line.number, text))
    return page, None
