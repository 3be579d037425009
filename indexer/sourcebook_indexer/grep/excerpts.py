"""Turns a scan's spans into numbered lines with their context, cutting those that are too long."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile

import msgspec
import numpy as np

from sourcebook_indexer.grep.pattern import Pattern, Span
from sourcebook_indexer.grep.signatures import signatures_of
from sourcebook_indexer.snapshot.files import TEXT, Snapshot

MIN_WIDTH, MAX_WIDTH = 80, 400
"""The bytes shown of one line."""
FAR_BYTES = 3000
"""From here on, numpy counts lines faster than `bytes.count` does."""
MARGIN = 20
"""The most that a line's number, its separators and two ellipses add."""


class Excerpt(msgspec.Struct, gc=False):
    path: str
    line: int
    text: str
    is_match: bool = True
    highlights: tuple[Span, ...] = ()
    """Where the matches are in `text`, in characters, if that was asked for."""


class Excerpts:
    """Takes matching lines in order. A context line goes with one match only, so none is given twice."""

    def __init__(
        self, snapshot: Snapshot, pattern: Pattern, *, context: int, room: int, highlight: bool
    ) -> None:
        """One match and its context take at most `room` bytes."""
        self._snapshot, self._pattern, self._highlight = snapshot, pattern, highlight
        self._wanted_context, self._room = context, room
        self._text, self._signatures = snapshot.parts[TEXT].unverified, signatures_of(snapshot)
        self._array = np.frombuffer(self._text, np.uint8)
        self._path, self._width, self._context = "", MAX_WIDTH, context
        self._file_end = self._chunk_end = 0
        self._counted, self._line = 0, 1
        """A position in the text, and its line."""
        self._given = 0
        """Where the lines given so far end."""

    def around(self, start: int, end: int) -> list[Excerpt]:
        if start >= self._file_end:
            self._enter_file(start)
        if start >= self._chunk_end:
            self._enter_chunk(start)
        if start - self._counted < FAR_BYTES:
            self._line += self._text[self._counted : start].count(b"\n")
        else:
            self._line += int(np.count_nonzero(self._array[self._counted : start] == ord("\n")))
        self._counted = start
        if end - start > self._width or self._highlight:
            match = self._marked(self._text[start:end])
        else:
            match = Excerpt(self._path, self._line, self._text[start:end].decode("utf-8", "replace"))
        if not self._context:
            return [match]
        before, after = self._before(start), self._after(end)
        return [*self._plain(before, match.line - len(before)), match, *self._plain(after, match.line + 1)]

    def _enter_file(self, position: int) -> None:
        snapshot = self._snapshot
        number = snapshot.file_at(position)
        self._path, self._file_end = snapshot.names[number], snapshot.starts[number + 1]
        self._counted = self._given = snapshot.starts[number]
        self._line = 1
        if self._wanted_context:
            snapshot.parts[TEXT].verify(self._given, self._file_end)
            margin = len(self._path.encode()) + MARGIN
            self._context = min(self._wanted_context, (self._room // (margin + MIN_WIDTH) - 1) // 2)
            self._width = min(MAX_WIDTH, self._room // (2 * self._context + 1) - margin)

    def _enter_chunk(self, position: int) -> None:
        starts = self._signatures.starts
        chunk = bisect_right(starts, position) - 1
        self._chunk_end = starts[chunk + 1]
        if starts[chunk] > self._counted:
            self._counted, self._line = starts[chunk], self._signatures.lines_before[chunk] + 1

    def _before(self, start: int) -> list[bytes]:
        first = start
        for _ in range(self._context):
            if first <= self._given:
                break
            first = self._text.rfind(b"\n", self._given, first - 1) + 1 or self._given
        return self._text[first:start].split(b"\n")[:-1]

    def _after(self, end: int) -> list[bytes]:
        lines: list[bytes] = []
        self._given = end + 1
        while len(lines) < self._context and self._given < self._file_end:
            line = self._text[self._given : self._text.find(b"\n", self._given)]
            if self._pattern.first_span(line):
                break
            lines.append(line)
            self._given += len(line) + 1
        return lines

    def _plain(self, lines: list[bytes], first: int) -> list[Excerpt]:
        return [
            Excerpt(self._path, number, self._cut(line, 0), False) for number, line in enumerate(lines, first)
        ]

    def _marked(self, line: bytes) -> Excerpt:
        left = 0
        if len(line) > self._width:
            start, end = self._pattern.first_span(line) or (0, 0)
            lead = max(self._width - (end - start), 0) // 2
            left = max(min(start - lead, len(line) - self._width), 0)
        highlights = tuple(self._highlights(line, left)) if self._highlight else ()
        return Excerpt(self._path, self._line, self._cut(line, left), True, highlights)

    def _highlights(self, line: bytes, left: int) -> Iterator[Span]:
        right = left + self._width

        def column(byte: int) -> int:
            return bool(left) + len(line[left : min(byte, right)].decode(errors="ignore"))

        spans = takewhile(lambda span: span[0] < right, self._pattern.spans(line))
        return ((column(start), column(end)) for start, end in spans if start < end)

    def _cut(self, line: bytes, left: int) -> str:
        right = left + self._width
        return "…" * bool(left) + line[left:right].decode(errors="ignore") + "…" * (right < len(line))
