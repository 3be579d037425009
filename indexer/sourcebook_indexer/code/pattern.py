"""A compiled pattern, and the search for its matching lines in a text of many."""

import mmap
import re
from collections.abc import Iterator

from sourcebook_indexer.code.engine import ANYWHERE, Regex, compile_regex, is_found
from sourcebook_indexer.code.planner import plan
from sourcebook_indexer.code.syntax import TOKEN, escape, parse
from sourcebook_indexer.errors import SourcebookError, quoted

Text = bytes | mmap.mmap
Span = tuple[int, int]

NOT_IN_WORD = r"[^\pL\pM\p{Nd}\p{Pc}]"
WORTHWHILE_SKIP = 2048
"""Bytes that RE2 reads in the time of one return to Python."""
MISSING_FEATURES = {
    r"invalid perl operator: \(\?[=!]": "look-ahead",
    r"invalid [a-z ]+: \(\?<[=!]": "look-behind",
    r"invalid escape sequence: \\[1-9gk]|invalid [a-z ]+: \(\?P(=|$)": "back-references",
}
"""By RE2's own message."""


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
        self.program_size: int = self._regex.ProgramSize()
        self.alternatives = plan(tree)

    def matches(self, line: bytes) -> bool:
        return is_found(self._regex, line)

    def spans(self, line: bytes) -> Iterator[Span]:
        position = 0
        while position <= len(line):
            span: Span = self._regex.Match(ANYWHERE, line, position, len(line))[-1]
            if span[0] < 0:
                return
            yield span
            position = max(span[1], span[0] + 1)

    def lines(self, text: Text, start: int, end: int, needle: Regex | None = None) -> Iterator[Span]:
        """The matching lines, without their line ends, in a range of whole lines.

        With a needle, a line that does not hold it may be passed over.
        """
        search, find, find_last = self._regex.Match, text.find, text.rfind
        last = stop = end - 1
        reach = 0
        while start < end:
            if needle:
                found = needle.Match(ANYWHERE, text, start, last)[0][0]
                if found < 0:
                    return
                if found - start > WORTHWHILE_SKIP:
                    reach = 0
                start = find_last(b"\n", start, found) + 1 or start
                stop = find(b"\n", min(found + reach, last), end)
            found = search(ANYWHERE, text, start, stop)[0][0]
            if found < 0:
                # A needle that keeps raising false alarms is consulted ever less.
                start, reach = stop + 1, 2 * reach + 256
                continue
            line_end = stop if needle and not reach else find(b"\n", found, end)
            yield find_last(b"\n", start, found) + 1 or start, line_end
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
