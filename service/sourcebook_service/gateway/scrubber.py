"""Takes an entry's own values out of what an upstream or a library says about a failure.

Nothing marks a value as secret, so every one counts, apart from flags and paths that exist.
"""

import json
import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from sourcebook_indexer.base.secrets import mask_secrets
from sourcebook_service.gateway.entries import Entry

SEPARATORS = re.compile(r"""[\s=:@&?#,;/"'{}\[\]]+""")
ASSIGNED = re.compile(r"[\s=:](?=([^\s&@]{1,4096}))")
FLAG = re.compile(r"--?[a-z][a-z-]*")
SHORTEST = 4
SHORTEST_INSIDE_A_WORD = 8
SYNTAX = {"true", "false", "http", "https", "Bearer", "Basic", "localhost", "127.0.0.1"}


class Scrubber:
    def __init__(self, entry: Entry) -> None:
        arguments = [argument for argument in entry.args if not FLAG.fullmatch(argument)]
        # People also put a whole command line in `command`.
        _, _, line = entry.command.partition(" ")
        values = [*entry.env.values(), *entry.headers.values(), *arguments, line, entry.url]
        values = [value for value in values if not (os.path.isabs(value) and os.path.exists(value))]
        pieces = {piece for value in values for piece in _pieces(value) if len(piece) >= SHORTEST} - SYNTAX
        spellings = {spelling for piece in pieces for spelling in _spellings(piece)}
        patterns = (
            re.escape(spelling)
            if len(spelling) >= SHORTEST_INSIDE_A_WORD
            else rf"(?<!\w){re.escape(spelling)}(?!\w)"
            for spelling in sorted(spellings, key=len, reverse=True)
        )
        self._values = re.compile("|".join(patterns) or "(?!)")

    def __call__(self, text: str) -> str:
        return mask_secrets(self._values.sub("[REDACTED]", text).encode(errors="replace")).decode()


def _pieces(value: str) -> list[str]:
    """A secret may be only part of a value, as in `Bearer …`, `--key=…` or a URL."""
    return [value, *ASSIGNED.findall(value), *SEPARATORS.split(value)]


def _spellings(piece: str) -> Iterator[str]:
    for text in (piece, unquote(piece)):
        yield from (text, quote(text, safe="", errors="replace"), json.dumps(text)[1:-1])
