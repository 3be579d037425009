"""Colours a file a piece at a time. A lexer's state depends on all that came before, so it is kept."""

import time
from functools import lru_cache
from itertools import islice

from sourcebook_service.web.render.highlight import SECONDS, coloured_lines, completed, lexer_for_file, take
from sourcebook_service.web.render.model import PIECE_LINES, shown_lines

TURN_SECONDS = 0.2
HTML_CHARACTERS = 600_000
"""Coloured, a piece of dense data would be more elements than a browser lays out without a pause."""


class _File:
    def __init__(self, path: str, text: str) -> None:
        self.lines = shown_lines(text)
        self.coloured: list[str] = []
        self._rest = coloured_lines(self.lines, lexer_for_file(path))

    def colour_next_piece(self) -> bool:
        """False once the lexer has ended or been stopped."""
        before = len(self.coloured)
        take(self.coloured, islice(self._rest, PIECE_LINES), SECONDS)
        if len(self.coloured) < before + PIECE_LINES:
            self._rest = iter(())
        return len(self.coloured) > before


_file = lru_cache(8)(_File)


def piece_html(path: str, text: str, number: int) -> str | None:
    """None if this turn did not get as far as the piece."""
    file, wanted = _file(path, text), slice(number * PIECE_LINES, (number + 1) * PIECE_LINES)
    turn_ends = time.process_time() + TURN_SECONDS
    while len(file.coloured) < wanted.stop:
        if time.process_time() > turn_ends:
            return None
        if not file.colour_next_piece():
            break
    coloured = file.coloured[wanted]
    return completed(coloured if sum(map(len, coloured)) <= HTML_CHARACTERS else [], file.lines[wanted])
