"""Cuts out the top-level items around a line, so that one definition does not cost a whole file's parse."""

import re

from sourcebook_indexer.languages.registry import Language

Span = tuple[int, int]

LOOK_BACK_BYTES = 2048
DEFINE = re.compile(rb"[ \t]*#[ \t]*define\b(?:[^\n/\\]+|\\\n?|/\*[\s\S]{0,2000}?\*/|/)*\n?")


def region_around(language: Language, source: bytes, line_start: int, known_code: int) -> Span:
    """The whole file when the cut falls inside a comment or a string, as `known_code`, earlier, does not."""
    if language.rules == "c" and (macro := DEFINE.match(source, line_start)):
        start, end = macro.span()
    elif language.cut:
        following = language.cut.search(source, line_start)
        start, end = (
            _last_cut(language.cut, source, line_start),
            following.end() if following else len(source),
        )
    else:
        return 0, len(source)
    tokens = language.whole_tokens.match(source, min(known_code, start), start)
    return (start, end) if tokens and tokens.end() == start else (0, len(source))


def _last_cut(cut: re.Pattern[bytes], source: bytes, position: int) -> int:
    reach, line_end = LOOK_BACK_BYTES, source.find(b"\n", position) + 1 or len(source)
    while True:
        ends = [found.end() for found in cut.finditer(source, max(position - reach, 0), line_end)]
        if (last := max((end for end in ends if end <= position), default=0)) or reach >= position:
            return last
        reach *= 8
