"""A compiled pattern, and the search for its matching lines in a text of many."""

import heapq
import mmap
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.grep.engine import ANYWHERE, Regex, compile_regex
from sourcebook_indexer.grep.planner import Alternative, needle_of, plan
from sourcebook_indexer.grep.syntax import TOKEN, Literal, escape, parse

Text = bytes | mmap.mmap
Span = tuple[int, int]

NOT_IN_WORD = r"[^\pL\pM\p{Nd}\p{Pc}]"
MAX_NEEDLES = 4
"""Beyond this many passes over one range, a single pass of the whole pattern is quicker."""
WORTHWHILE_SKIP = 2048
"""Bytes that RE2 reads in the time of one return to Python."""
MISSING_FEATURES = {
    r"invalid perl operator: \(\?[=!]": "look-ahead",
    r"invalid [a-z ]+: \(\?<[=!]": "look-behind",
    r"invalid escape sequence: \\[1-9gk]|invalid [a-z ]+: \(\?P(=|$)": "back-references",
}
"""By RE2's own message."""


class Needle(NamedTuple):
    regex: Regex
    is_all: bool


class Pattern:
    """Matches each line by itself. Safe to share between threads."""

    def __init__(
        self, text: str, *, ignore_case: bool = False, literal: bool = False, whole_word: bool = False
    ) -> None:
        if literal:
            text = escape(text)
        else:
            _check(text, ignore_case)
        tree = parse(text, ignore_case=ignore_case)
        source = tree.source
        if whole_word:
            source = f"(?:(?m:^)|{NOT_IN_WORD})({source})(?:(?m:$)|{NOT_IN_WORD})"
        self._regex = compile_regex(source)
        if not self._regex.ok():
            raise _refusal(text, self._regex)
        self._tree, self._whole_word = tree, whole_word
        self.folds_twins = "(?i:" in source
        """Whether a line with one of `ASCII_TWINS` may match without meeting any requirement."""
        self.has_prefix = not whole_word and [type(nodes[0]) for nodes in tree.branches if nodes] == [Literal]
        """RE2 skips to a pattern's literal start by itself."""
        self._needles: dict[str, Regex] = {}

    @cached_property
    def alternatives(self) -> list[Alternative]:
        return plan(self._tree)

    def first_span(self, line: bytes, position: int = 0) -> Span | None:
        span: Span = self._regex.Match(ANYWHERE, line, position, len(line))[-1]
        return span if span[0] >= 0 else None

    def spans(self, line: bytes) -> Iterator[Span]:
        position = 0
        while position <= len(line) and (span := self.first_span(line, position)):
            yield span
            position = max(span[1], span[0] + 1)

    def needle(self, alternative: Alternative) -> Needle | None:
        source, is_all = needle_of(alternative.nodes)
        if not source:
            return None
        regex = self._needles[source] = self._needles.get(source) or compile_regex(source)
        return Needle(regex, is_all and not self._whole_word) if regex.ok() else None

    def lines(self, text: Text, start: int, end: int, needles: set[Needle | None]) -> Iterator[Span]:
        """The matching lines, without their line ends, in a range of whole lines.

        `needles` has one for each alternative that may occur in the range.
        """
        if len(needles) > MAX_NEEDLES or None in needles:
            return _lines(text, start, end, self._regex)
        if len(needles) == 1 and (needle := next(iter(needles))):
            return (_lines if needle.is_all else self._confirmed_lines)(text, start, end, needle.regex)
        passes = [self.lines(text, start, end, {needle}) for needle in needles]
        return (line for line, _ in groupby(heapq.merge(*passes)))

    def _confirmed_lines(self, text: Text, start: int, end: int, regex: Regex) -> Iterator[Span]:
        while start < end:
            false_alarms = 0
            for line in _lines(text, start, end, regex):
                if self._regex.Match(ANYWHERE, text, *line)[0][0] >= 0:
                    yield line
                elif (false_alarms := false_alarms + 1) > 2 + (line[1] - start) // WORTHWHILE_SKIP:
                    break
            else:
                return
            # The needle is too common around here, so the whole pattern reads the next stretch.
            start = text.find(b"\n", min(line[1] + 4 * WORTHWHILE_SKIP, end - 1), end) + 1
            yield from _lines(text, line[1] + 1, start, self._regex)


def _lines(text: Text, start: int, end: int, regex: Regex) -> Iterator[Span]:
    match, find, rfind = regex.Match, text.find, text.rfind
    while start < end and (found := match(ANYWHERE, text, start, end - 1)[0][0]) >= 0:
        if (line_end := find(b"\n", found, end)) < 0:
            return  # The text went blank under the search.
        yield rfind(b"\n", start, found) + 1 or start, line_end
        start = line_end + 1


def _check(text: str, ignore_case: bool) -> None:
    if text.isidentifier():
        return
    if not (regex := compile_regex(text, ignore_case=ignore_case)).ok():
        raise _refusal(text, regex)
    if r"\C" in text and any(token[0] == r"\C" for token in TOKEN.finditer(text)):
        raise SourcebookError(r"\C would match across lines. Use . for any character.")


class BadPattern(SourcebookError):
    """Not RE2's syntax. It may be meant literally."""


def _refusal(text: str, regex: Regex) -> SourcebookError:
    fault = regex.error().decode(errors="replace")
    for message, feature in MISSING_FEATURES.items():
        if re.match(message, fault):
            return SourcebookError(
                f"RE2 lacks {feature}, which {quoted(text)} uses. Match the surrounding text itself instead."
            )
    if "too large" in fault:
        return SourcebookError(f"the pattern {quoted(text)} is too large for RE2. Use smaller repeat counts.")
    kind, _, place = fault.partition(": ")
    where = f" at {quoted(place)}" if place and place != text else ""
    return BadPattern(f"{quoted(text)} is not a valid RE2 pattern: {kind}{where}.")
