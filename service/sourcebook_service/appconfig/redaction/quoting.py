"""Finds where a value inside a text ends, by the shell's rules and forgiving an unbalanced quote."""

import re

Span = tuple[int, int]

QUOTES = ('\\"', '"', "'")
SHELL_WORD = re.compile(
    r"""
    (?: \\".*?(?:\\"|\Z) | "(?:[^"\\]|\\.)*"? | '[^']*+'? | \$\([^)]{0,500}+\)? )?
    # Further on, a quote that stands alone closes whatever encloses the word.
    (?: "[^"\s]*+" | '[^'\s]*+' | \\[^\n] | ["'](?=\w) | [^\s"'\\] )*
    """,
    re.VERBOSE | re.DOTALL,
)


def value_at(text: str, start: int, extent: re.Pattern[str] = SHELL_WORD) -> Span:
    """The span of the value that begins at `start`, inside its quotes if it has any."""
    found = extent.match(text, start)
    word = found[0] if found else ""
    for quote in QUOTES:
        close = re.match(
            rf"{re.escape(quote)}(.*?)(?<!\\){re.escape(quote)}(?:[,;&)\]}}]|$)", word, re.DOTALL
        )
        if close:
            return start + close.start(1), start + close.end(1)
    return start, start + len(word)
