"""Masks credentials, and leaves names and documentation's placeholders be.

Nearly every file holds none, so one RE2 pass picks the few lines that the rules then read.
"""

import re
from collections.abc import Iterator
from typing import Any

import re2

from sourcebook_indexer.base.secrets import commands, literals, owners, shapes
from sourcebook_indexer.base.secrets.known import KnownSecrets
from sourcebook_indexer.base.secrets.values import Span, is_password, is_random, replaced

# Without captures RE2 stays on its fastest engine, whose states must all fit in memory.
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20


def _any_of(*patterns: str) -> Any:
    return re2.compile("|".join(patterns).encode(), _OPTIONS)


_SUSPECT = _any_of(shapes.CUE, commands.CUE, literals.AFTER_A_NAME, literals.MIXED_WORD)
_SUSPECT_AMID_DATA = _any_of(shapes.CUE, commands.CUE, f"(?i:{owners.TELLING})")
_SHAPE_OR_COMMAND = _any_of(shapes.CUE, commands.CUE)
_TELLING = re.compile(owners.TELLING)
_WRAPPED_LINE = re.compile(r"""(?:\\n)?["' +.\\]*\n[ \t+]*["']?([A-Za-z0-9+/_-]{16,}+=*)(?=[\n"'`\\]|$)""")
_MOST_WRAPPED_LINES = 64
_BYTES_ABOVE = 1500


def mask_secrets(data: bytes) -> bytes:
    """`data` with `[REDACTED]` for each secret and each copy of one. Line ends are never masked."""
    spans = [*_spans(data)]
    if not spans and b"PRIVATE KEY" not in data:
        return data
    # One character for each byte, so that positions agree.
    text = data.decode("latin-1")
    if spans:
        spans += [line for _, end in spans for line in _continuation(text, end)]
        secrets = {text[start:end] for start, end in spans}
        spans += KnownSecrets(filter(is_random, secrets)).copies(text)
    spans += shapes.private_key_spans(text)
    return replaced(text, spans).encode("latin-1") if spans else data


def mask_text(text: str, known: KnownSecrets) -> str:
    """For a message that may repeat the `known` secrets, or hold others."""
    return mask_secrets(replaced(text, [*known.copies(text)]).encode(errors="replace")).decode()


def _spans(data: bytes) -> Iterator[Span]:
    position, suspect = 0, _SUSPECT
    while cue := suspect.search(data, position):
        # A cue may start with a line break, or run on into the next line.
        start = max(data.rfind(b"\n", position, cue.start() + 1) + 1, position)
        while start < cue.end():
            position = data.find(b"\n", start)
            position = len(data) if position < 0 else position
            line = data[start:position].decode("latin-1")
            above = owners.lines_above(line, data[max(start - _BYTES_ABOVE, 0) : start].decode("latin-1"))
            is_named = _TELLING.search(" ".join([*above, line, ""]).lower())
            spans = [*literals.literal_spans(line, above)] if is_named else []
            if _SHAPE_OR_COMMAND.search(data, start, position):
                spans += _shaped_spans(line)
            yield from ((start + first, start + last) for first, last in spans)
            # In a table of digests every line looks random, so go on to the next name.
            suspect = _SUSPECT if is_named else _SUSPECT_AMID_DATA
            start = position + 1


def _continuation(text: str, position: int) -> Iterator[Span]:
    """The further lines of a long literal that is wrapped."""
    for _ in range(_MOST_WRAPPED_LINES):
        line = _WRAPPED_LINE.match(text, position)
        if not line or not is_random(line[1]):
            return
        yield line.span(1)
        position = line.end(1)


def _shaped_spans(line: str) -> list[Span]:
    """Documentation fills the places of secrets with stand-ins, so what stands there must look real."""
    placed = [*shapes.place_spans(line), *commands.spans_in_command(line)]
    return [*shapes.token_spans(line), *(span for span in placed if is_password(line[slice(*span)]))]
