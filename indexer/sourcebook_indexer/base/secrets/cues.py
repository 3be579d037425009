"""Picks, with RE2, the few lines of a file that could hold a secret.

No cue counts far, since each character that is counted multiplies the states that RE2 must build.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import re2

from sourcebook_indexer.base.secrets import commands, owners, shapes

_LONGEST_LINE = 1000
"""A longer one is minified code or data, and is read only around a shape or a plainly labelled string."""
_BYTES_AROUND, _BYTES_ABOVE = 200, 1000

# Without captures RE2 stays on its fastest engine, whose states must all fit in memory.
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20


class _Cue:
    def __init__(self, *patterns: str) -> None:
        # To find where a match starts, RE2 would run a second and far larger machine backwards.
        self._pattern = re2.compile(f"(?s:.*?)(?:{'|'.join(patterns)})".encode(), _OPTIONS)

    def end(self, data: bytes, start: int = 0, limit: int | None = None) -> int:
        """Where the first match ends, or 0."""
        found = self._pattern.match(data, start, limit)
        return found.end() if found else 0


_QUOTE = r"""["'`]"""
# Neighbours that a name seldom has.
_ODD = r"(?:\d[A-Za-wyz]|[a-wyz][A-Z][A-Z\d]|[A-Z][a-z][A-Z]|[jqz][b-dfgj-nqvwxz])"
_RANDOM = rf"[\w+/-]*{_ODD}[\w+/-]*{_ODD}"
_DECORATED = rf"(?:[a-z][!@#$]\d\d|[a-z][a-z][-.]?\d\d\d+(?:{_QUOTE}| \|)|[a-z]\d\d+[!@#$])"
_PARAMETER = rf"[?&]\w+={_RANDOM}"
_SHAPES = shapes.CUE, commands.CUE
_NAMES = f"(?i:{owners.TELLING})", _PARAMETER

# These words are rare in code, so each line that has one gets a second look.
_RARE_WORD = (
    r"passw|passph|passcode|pass *[]:=>\x22\x27]|[a-z_-]pass(?: |_prod|_dev)|pwd[^a-z]"
    r"|[_bd$ \n]pw\W|[^bq]psk\W|secret|credential|creds|secure.?string"
    r"|community|login|logon|log in |sign.?in\W"
    r"|admin(?:[:\x22\x27`]| /)|(?:smtp|ftp|ldap|keystore|wifi\.)[\w.]*\("
    r"|(?:connect(?:ion)?|auth(?:ent\w*)?|(?:add|create).?user|pdo|sequelize|mysqli)[ =]*\("
    r"|(?:hmac\w*|fernet|\.sign)\("
)
_COMMON_WORD = r"key|token|auth[^o]|authoriz|bearer|cookie|salt|pepper|otp|pat\W"
_SUSPECT = _Cue(
    *_SHAPES,
    f"(?i:{_RARE_WORD})",
    rf"(?i:{_COMMON_WORD})[^\n]*?(?:{_RANDOM}|{_QUOTE}[\w+/-]*{_ODD}|\w[!@#$%^&*]+[^\W_])",
    # The rest may be named from another line.
    rf"{_QUOTE}(?:{_RANDOM}[\w+/-]|\w+[!@#$^&]\w*{_ODD})|{_DECORATED}|{_PARAMETER}",
    rf"(?:\n *|[-:=|] |[=>])(?:{_RANDOM}[\w+/=-]*|[A-Z][a-z]\w*\d\d)(?:\r?\n| +\||</)",
    rf"\n *(?:<value>|value:|default +=|{_QUOTE}[\w.-]*[a-z]\d+{_QUOTE}\)?;?\r?\n)",
)
# The second look: a passphrase, or eight characters that are neither code nor a plain word.
_LITERAL = re.compile(
    rb"""
    ["'] [a-z]+\ [a-z]+\ [a-z]+\ [a-z ]+ ["']
    | (?: ["'`] | (?:^|[\s=:>])
      (?! [&*(]*[a-z]\w*(?:[(\[]|->|\.[a-z]+\b) | 0x\w{1,16}\b | [A-Z\d]+_[A-Z_]+\b ) )
      (?=[^\s"'`]{8}) [^\s"'`]*? (?: \d | \w[!@#$%^&*] | -\w+- | [A-Za-z]{12} | [a-z][A-Z]\w*[A-Z] )
    """,
    re.VERBOSE,
)
_SHAPE, _NAME, _NAME_OR_SHAPE = _Cue(*_SHAPES), _Cue(*_NAMES), _Cue(*_NAMES, *_SHAPES)
_ASSIGNED = rf"(?i:pass|pwd|secret|token|key|auth)\w*(?:\\?{_QUOTE})?(?: ?[=:] ?\\?{_QUOTE}|=)"
_IN_A_LONG_LINE = _Cue(*_SHAPES, rf"{_ASSIGNED}(?:{_RANDOM}|\w*{_DECORATED}|\w+[!@#$^&*]\w)")
_REST_OF_WORD = re.compile(rb"""[^\s"'`]*""")
_BLOCK_OF_DATA = re.compile(rb"(?:\n?[ \t]*+[\w+/=]{40,}+\r?(?=\n|\Z))++")


class Suspect(NamedTuple):
    start: int
    line: str
    above: str | None
    """The text over it. None if no secret is named in or over it."""
    has_shape: bool


def suspects(data: bytes) -> Iterator[Suspect]:
    position = 0
    while cue := _SUSPECT.end(data, position):
        start = data.rfind(b"\n", 0, cue - 1) + 1
        position = data.find(b"\n", cue - 1) % (len(data) + 1)
        window = max(start - _BYTES_ABOVE, 0)
        if position - start > _LONGEST_LINE:
            yield from _pieces(data, start, position)
        elif not _LITERAL.search(data[start:position]):
            if _SHAPE.end(data, start, position):
                yield _suspect(data, start, position, None)
        elif _NAME.end(data, window, position):
            yield _suspect(data, start, position, data[window:start].decode("latin-1"))
            # Only the first line of a wrapped literal has a name.
            if _BLOCK_OF_DATA.fullmatch(data, start, position):
                position = _end_of(_BLOCK_OF_DATA, data, position)
        elif not (following := _NAME_OR_SHAPE.end(data, start)):
            return
        elif following <= position:
            yield _suspect(data, start, position, None)
        else:
            # In a table of digests every line looks random, so go on to the next name.
            position = max(position, data.rfind(b"\n", 0, following - 1))


def _pieces(data: bytes, start: int, end: int) -> Iterator[Suspect]:
    while cue := _IN_A_LONG_LINE.end(data, start, end):
        word = max(data.rfind(mark, start, cue - 1) for mark in b" \"'`")
        last = min(_end_of(_REST_OF_WORD, data, min(cue + _BYTES_AROUND, end)) + 1, end)
        yield _suspect(data, max(word - _BYTES_AROUND, start), last, "")
        start = max(cue, last - _BYTES_AROUND // 2)


def _suspect(data: bytes, start: int, end: int, above: str | None) -> Suspect:
    return Suspect(start, data[start:end].decode("latin-1"), above, bool(_SHAPE.end(data, start, end)))


def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start
