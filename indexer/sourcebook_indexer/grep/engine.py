"""RE2, set up for lines of UTF-8."""

from typing import TypeAlias

# The public wrapper doubles the cost of a short search, and caches up to 1 GiB of automata.
from re2 import _re2

Regex: TypeAlias = _re2.RE2
ANYWHERE = Regex.Anchor.UNANCHORED


def compile_regex(source: str, *, ignore_case: bool = False) -> Regex:
    """It never matches a line end, and releases the GIL while it searches. The caller checks `ok()`."""
    options = Regex.Options()
    options.log_errors, options.never_nl, options.case_sensitive = False, True, not ignore_case
    return Regex(source.encode(), options)


def is_found(regex: Regex, text: bytes) -> bool:
    return bool(regex.Match(ANYWHERE, text, 0, len(text))[0][0] >= 0)
