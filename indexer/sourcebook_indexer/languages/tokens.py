"""Patterns that run over code, and stop at a comment or a string that does not end where the text does.

They tell whether a point in a file is code at a small part of the cost of parsing up to it.
"""

import re

# A quote with no partner on its line is passed over: it may be part of a regular expression or a lifetime.
QUOTED = rb""" "(?:[^"\\\n]++|\\[\s\S])*+" | '(?:[^'\\\n]++|\\[\s\S])*+' | ["'] """
SLASHED = rb"//.*+ | /\*(?:[^*]++|\*(?!/))*+\*/ | /(?!\*)"


def _run_of(*tokens: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(?:%s)*+" % b"|".join(tokens), re.VERBOSE)


def _triple_quoted(quote: bytes) -> bytes:
    return rb"QQQ(?:[^Q\\]++|\\[\s\S]|Q(?!QQ))*+QQQ".replace(b"Q", quote)


C_TOKENS = _run_of(rb"""[^"'/]++""", QUOTED, SLASHED)
GO_TOKENS = _run_of(rb"""[^"'/`]++""", QUOTED, SLASHED, rb"`[^`]*+`")
JAVASCRIPT_TOKENS = _run_of(rb"""[^"'/`\\]++ | \\[\s\S]""", QUOTED, SLASHED, rb"`(?:[^`\\]++|\\[\s\S])*+`")
PYTHON_TOKENS = _run_of(
    rb"""[^"'\#]++ | \#.*+""",
    _triple_quoted(b'"'),
    _triple_quoted(b"'"),
    rb"""(?!"{3}|'{3})(?:%s)""" % QUOTED,
)
RUST_TOKENS = _run_of(
    rb"""[^"'/\#]++ | '(?:[^'\\]|\\.)' | '""",
    rb'(?<=r)\#+"[\s\S]*?"\#+ | (?<!r)\# | \#(?!\#*")',  # raw strings
    rb'(?<=\br)"[^"]*+" | "(?:[^"\\]++|\\[\s\S])*+"',
    SLASHED,
)
