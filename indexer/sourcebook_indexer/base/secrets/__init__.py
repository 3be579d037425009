"""Masks credentials, and leaves names and documentation's placeholders be.

Nearly every file holds none, so one RE2 pass picks the few lines that the rules then read.
"""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.secrets import commands, cues, literals, shapes
from sourcebook_indexer.base.secrets.known import KnownSecrets
from sourcebook_indexer.base.secrets.values import Span, is_password, is_random, replaced

_WRAPPED_LINE = re.compile(r"""(?:\\n)?["' +.\\]*\n[ \t+]*["']?([A-Za-z0-9+/_-]{16,}+=*)(?=[\n"'`\\]|$)""")
_MOST_WRAPPED_LINES = 64


def mask_secrets(data: bytes) -> bytes:
    """`data` with `[REDACTED]` for each secret and each copy of one. Line ends are never masked."""
    spans: list[Span] = []
    has_key = False
    for start, line, above, has_shape in cues.suspects(data):
        has_key = has_key or "PRIVATE KEY" in line
        found = [*_shaped_spans(line)] if has_shape else []
        found += literals.literal_spans(line, above) if above is not None else ()
        spans += ((start + first, start + last) for first, last in found)
    if not spans and not has_key:
        return data
    # One character for each byte, so that positions agree.
    text = data.decode("latin-1")
    spans += [line for _, end in spans for line in _continuation(text, end)]
    spans += KnownSecrets(filter(is_random, {text[start:end] for start, end in spans})).copies(text)
    spans += shapes.private_key_spans(text)
    return replaced(text, spans).encode("latin-1") if spans else data


def mask_text(text: str, known: KnownSecrets) -> str:
    """For a message that may repeat the `known` secrets, or hold others."""
    return mask_secrets(replaced(text, [*known.copies(text)]).encode(errors="replace")).decode()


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
