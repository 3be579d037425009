"""Turns a scan's spans into numbered lines with their context, cutting those that are too long."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import takewhile

import msgspec

from sourcebook_indexer.grep.pattern import Pattern, Span
from sourcebook_indexer.grep.signatures import signatures_of
from sourcebook_indexer.snapshot.files import TEXT, Snapshot

MIN_WIDTH, MAX_WIDTH = 80, 400
"""The bytes shown of one line."""
SEPARATOR_BYTES = len(":1234567: \n")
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
        self,
        snapshot: Snapshot,
        pattern: Pattern,
        *,
        context: int,
        room: int,
        highlight: bool,
        paths_only: bool = False,
    ) -> None:
        """All that is given takes at most `room` bytes to show, with only its paths if `paths_only`."""
        self._snapshot, self._pattern, self._highlight = snapshot, pattern, highlight
        self._wanted_context, self._room, self._paths_only = context, room, paths_only
        self._text, self._signatures = snapshot.parts[TEXT].unverified, signatures_of(snapshot)
        self._width, self._context = MAX_WIDTH, context
        self._given = 0
        """Where the lines given so far end."""
        self._file_end, self._used = 0, 0
        self.matches, self.is_full = 0, False

    def skip(self, span: Span) -> None:
        """Passes over a match, and the context that it had on the page before."""
        self.take([span])
        self.matches = self._used = 0

    def take(self, spans: Iterable[Span]) -> list[Excerpt]:
        """Stops at the first match that does not fit, and sets `is_full`."""
        # This loop is a good part of a search's time, so its common case makes no call of ours.
        text, table, block_bytes = self._text, self._signatures.table, self._signatures.block_bytes
        file_starts, name = self._snapshot.starts, self._snapshot.name
        plain_width = -1 if self._wanted_context or self._highlight or self._paths_only else MAX_WIDTH
        excerpts: list[Excerpt] = []
        matches, used, room, file_end = self.matches, self._used, self._room, 0
        for start, end in spans:
            if start >= file_end:
                file = bisect_right(file_starts, start) - 1
                path, file_start, file_end = name(file), file_starts[file], file_starts[file + 1]
                margin = len(path.encode()) + SEPARATOR_BYTES
            block = start // block_bytes
            if (block_start := block * block_bytes + table[2 * block]) >= file_start:
                line = table[2 * block + 1] + text[block_start:start].count(10) + 1
            else:
                line = text[file_start:start].count(10) + 1
            if end - start <= plain_width:
                lines = [Excerpt(path, line, text[start:end].decode("utf-8", "replace"))]
                used += margin + end - start
            else:
                lines = self._around(file, line, start, end)
                used += sum(margin + (0 if self._paths_only else len(each.text.encode())) for each in lines)
            if used > room and matches:
                self.is_full = True
                break
            matches += 1
            excerpts += lines
        self.matches, self._used = matches, used
        return excerpts

    def _around(self, file: int, line: int, start: int, end: int) -> list[Excerpt]:
        if self._wanted_context and start >= self._file_end:
            self._enter_file(file)
        match = self._marked(self._snapshot.name(file), line, self._text[start:end])
        if not self._context:
            return [match]
        before, after = self._before(start), self._after(end)
        return [
            *self._plain(match.path, before, line - len(before)),
            match,
            *self._plain(match.path, after, line + 1),
        ]

    def _enter_file(self, file: int) -> None:
        """One match and its context must fit the room."""
        snapshot = self._snapshot
        self._given, self._file_end = snapshot.starts[file], snapshot.starts[file + 1]
        snapshot.parts[TEXT].verify(self._given, self._file_end)
        margin = len(snapshot.name(file).encode()) + MARGIN
        self._context = min(self._wanted_context, (self._room // (margin + MIN_WIDTH) - 1) // 2)
        self._width = min(MAX_WIDTH, self._room // (2 * self._context + 1) - margin)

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

    def _plain(self, path: str, lines: list[bytes], first: int) -> list[Excerpt]:
        return [Excerpt(path, number, self._cut(line, 0), False) for number, line in enumerate(lines, first)]

    def _marked(self, path: str, number: int, line: bytes) -> Excerpt:
        left = 0
        if len(line) > self._width:
            start, end = self._pattern.first_span(line) or (0, 0)
            lead = max(self._width - (end - start), 0) // 2
            left = max(min(start - lead, len(line) - self._width), 0)
        highlights = tuple(self._highlights(line, left)) if self._highlight else ()
        return Excerpt(path, number, self._cut(line, left), True, highlights)

    def _highlights(self, line: bytes, left: int) -> Iterator[Span]:
        right = left + self._width

        def column(byte: int) -> int:
            return bool(left) + len(line[left : min(byte, right)].decode(errors="ignore"))

        spans = takewhile(lambda span: span[0] < right, self._pattern.spans(line))
        return ((column(start), column(end)) for start, end in spans if start < end)

    def _cut(self, line: bytes, left: int) -> str:
        right = left + self._width
        return "…" * bool(left) + line[left:right].decode(errors="ignore") + "…" * (right < len(line))
