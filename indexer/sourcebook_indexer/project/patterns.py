"""Patterns in gitignore's syntax, matched bytewise as git does, all of a file's in one RE2 call.

Glob libraries let a pattern match everything beneath a folder, so that `!docs/` brings back files which git
keeps out; and their backtracking lets one line of a stranger's `.gitignore` stall a build.
"""

import os
import re
from collections.abc import Iterable

from sourcebook_indexer.base.regex import lazy_regex

_PIECE = lazy_regex(
    rb"(?P<deep>(?<![^/])\*\*+(?:/|\Z))|\*+|\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]\\])*\]|\\.|.", re.S
)
_MEMBER = lazy_regex(rb"(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?", re.S)
_NOTHING = rb"[^\x00-\xff]"


class Patterns:
    def __init__(self, lines: Iterable[bytes], *, ignore_case: bool = False) -> None:
        import re2

        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.case_sensitive, options.dot_nl, options.log_errors = not ignore_case, True, False
        options.max_mem = 256 * 1024 * 1024
        self._set = re2.Set.SearchSet(options)
        self._selects: list[bool] = []
        for line in lines:
            if not line or line.startswith(b"#"):
                continue
            try:
                self._set.Add(_as_regex(line.removeprefix(b"!")))
            except re2.error:
                continue  # git, too, lets a malformed pattern match nothing
            self._selects.append(not line.startswith(b"!"))
        self._set.Compile()

    def verdict(self, path: str) -> bool | None:
        """What the last matching pattern says, False being a `!` one. A folder's path ends in `/`."""
        matches = self._set.Match(os.fsencode(f"/{path[:-1]}d" if path[-1] == "/" else f"/{path}f"))
        return self._selects[max(matches)] if matches else None

    def cover(self, path: str) -> bool:
        """Whether a file is selected, by its own path or else by the nearest folder that has a verdict."""
        while path:
            if (verdict := self.verdict(path)) is not None:
                return verdict
            path = path[: path.rfind("/", 0, -1) + 1]
        return False


def _as_regex(line: bytes) -> bytes:
    """To search for in a path with `/` before it, and after it `d` if it is a folder's, else `f`."""
    pattern = line.rstrip(b" ")
    if (len(pattern) - len(pattern.rstrip(b"\\"))) % 2:
        pattern = line[: len(pattern) + 1]  # a backslash keeps the space after it
    body = pattern.removesuffix(b"/")
    kind = b"d" if pattern.endswith(b"/") else b"[df]"
    if b"/" in body:
        start, body = b"^/", body.removeprefix(b"/")
    elif body.startswith(b"*"):
        # The search itself skips ahead, once for all. A loop for each pattern is far slower.
        start, body = b"", body.lstrip(b"*")
    else:
        start = b"/"
    return start + _PIECE.sub(_piece_as_regex, body) + kind + b"$"


def _piece_as_regex(found: re.Match[bytes]) -> bytes:
    piece = found[0]
    if found["deep"]:
        return b"(?:.*/)?" if piece.endswith(b"/") else b".*"
    if piece in (b"[", b"\\"):
        return _NOTHING  # the bracket is never closed, or the backslash comes last
    if piece.startswith(b"*"):
        return b"[^/]*"
    if piece.startswith(b"["):
        negated = piece[1:2] in b"!^"
        members = _MEMBER.sub(_member_as_regex, piece[1 + negated : -1])
        return b"[^/%b]" % members if negated else b"[%b]" % members
    return b"[^/]" if piece == b"?" else b"\\x%02x" % piece[-1]


def _member_as_regex(member: re.Match[bytes]) -> bytes:
    named, low, high = member.groups()
    return named or b"\\x%02x-\\x%02x" % (ord(low), ord(max(low, high or low)))
