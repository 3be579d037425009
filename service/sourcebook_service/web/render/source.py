"""Colours a file a piece at a time. A lexer's state depends on all that came before, so it is kept."""

import time
import zlib
from functools import lru_cache
from itertools import islice

from sourcebook_service.web.render.highlight import SECONDS, coloured_lines, completed, lexer_for_file, take
from sourcebook_service.web.render.model import PIECE_LINES, shown_lines

FILES = 4
TURN_SECONDS = 0.2
HTML_CHARACTERS = 600_000
"""Coloured, a piece of dense data would be more elements than a browser lays out without a pause."""


class _File:
    def __init__(self, path: str, text: str) -> None:
        self._lines = shown_lines(text)
        self._rest = coloured_lines(self._lines, lexer_for_file(path))
        self._pieces: list[bytes] = []
        """Compressed, since the HTML can be twenty times the size of the text."""
        self._has_ended = False

    def html(self, number: int) -> str | None:
        turn_ends = time.process_time() + TURN_SECONDS
        while len(self._pieces) <= number and not self._has_ended:
            if time.process_time() > turn_ends:
                return None
            self._colour_next_piece()
        packed = self._pieces[number] if number < len(self._pieces) else None
        return zlib.decompress(packed).decode() if packed else self._completed([], number)

    def _colour_next_piece(self) -> None:
        coloured: list[str] = []
        take(coloured, islice(self._rest, PIECE_LINES), SECONDS)
        self._has_ended = len(coloured) < PIECE_LINES
        fits = sum(map(len, coloured)) <= HTML_CHARACTERS
        html = self._completed(coloured if fits else [], len(self._pieces))
        self._pieces.append(zlib.compress(html.encode(), 1))

    def _completed(self, coloured: list[str], number: int) -> str:
        return completed(coloured, self._lines[number * PIECE_LINES : (number + 1) * PIECE_LINES])


_file = lru_cache(FILES)(_File)


def piece_html(path: str, text: str, number: int) -> str | None:
    """None if this turn did not get as far as the piece."""
    return _file(path, text).html(number)
